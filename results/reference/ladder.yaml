# The models of the reference runs. Sizes and seed are fixed ahead of the runs; README.md has the commands.
#   affect_quick           detects about 14 points of the profile
#   affect_medium          about 8
#   leaderboard, -L 240    about 0.04 in macro-F1
model:
  - hf:HuggingFaceTB/SmolLM2-135M-Instruct,alias=SmolLM2-135M
  - hf:HuggingFaceTB/SmolLM2-360M-Instruct,alias=SmolLM2-360M
  - hf:HuggingFaceTB/SmolLM2-1.7B-Instruct,alias=SmolLM2-1.7B
seed: 0
output_path: ../ladder
