# The matrix of Wang et al. (2026): 8 generators x 4 judges x 4 corpora. Most of its hosted models are retired, and
# each of those stops with a message while the others go on. Qwen-7B-Chat needs its own code and has no chat template;
# add trust_remote_code=true to its line if you trust that code.
tasks: paper
output_path: results/paper
model:
  - openai:gpt-3.5-turbo
  - openai:gpt-4o
  - gemini:gemini-1.5-pro
  - gemini:gemini-2.5-pro
  - hf:deepseek-ai/deepseek-llm-7b-chat
  - hf:deepseek-ai/DeepSeek-V2-Lite-Chat
  - hf:Qwen/Qwen-7B-Chat
  - hf:Qwen/Qwen2.5-14B-Instruct
judge:
  - openai:gpt-4o-mini
  - gemini:gemini-2.5-flash
  - hf:deepseek-ai/DeepSeek-V2-Lite-Chat
  - hf:Qwen/Qwen2.5-14B-Instruct
