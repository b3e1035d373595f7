# What `affect-eval run` does when it is not told otherwise.
model: hf:HuggingFaceTB/SmolLM2-135M-Instruct
tasks: demo
