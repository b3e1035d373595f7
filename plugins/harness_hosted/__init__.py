"""Hosted models, each through its provider's own SDK."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    for name, target, summary in (
        ("openai", "openai_chat:OpenAI", "OpenAI, or with base_url any compatible server (vLLM, Ollama, OpenRouter)"),
        ("anthropic", "anthropic_messages:Anthropic", "Anthropic's Messages API"),
        ("gemini", "gemini_content:Gemini", "Google's Gemini API"),
    ):
        registry.add("model", name, f"harness_hosted.{target}", summary)
