# At 50 samples EmoryNLP has only 8 dialogues, and intervals need 10.
model:
  - hf:HuggingFaceTB/SmolLM2-135M-Instruct
  - hf:HuggingFaceTB/SmolLM2-360M-Instruct
  - hf:google/flan-t5-base
tasks: [dailydialog, emorynlp, meld, dailydialog_blind, emorynlp_blind, meld_blind]
limit: 60
output_path: ../prediction
