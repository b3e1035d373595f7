# At 50 samples EmoryNLP has only 8 dialogues, and intervals need 10.
model:
  - hf:HuggingFaceTB/SmolLM2-135M-Instruct,dtype=float32
  - hf:HuggingFaceTB/SmolLM2-360M-Instruct,dtype=float32
  - hf:google/flan-t5-base,dtype=float32
tasks: [dailydialog, emorynlp, meld, dailydialog_blind, emorynlp_blind, meld_blind]
limit: 60
output_path: ../prediction
