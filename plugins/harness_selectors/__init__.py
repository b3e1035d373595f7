"""The built-in ways to choose which turns become samples."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    for name, summary in {
        "appraisal_driven": "Emotion shifts that directly follow another speaker, in the kept dialogues",
        "all_replies": "Every reply in the kept dialogues, shift or not",
        "utterances": "Every utterance, optionally of one split or speaker",
    }.items():
        registry.add("selector", name, f"harness_selectors.selectors:{name}", summary)
