"""Gives lm-eval's `hf` model the prompts of a finished run. Its task and metric layers are skipped."""

import json
import sys
from pathlib import Path

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

job = json.loads(Path(sys.argv[1]).read_text())
model = HFLM(job["model"], dtype=job["dtype"], device=job["device"], batch_size=32)
settings = {"until": [], "do_sample": False, **job.get("settings", {})}
prompts = [model.apply_chat_template(messages) for messages in job["generate"]]
asked = [Instance("generate_until", {}, (each, settings), 0) for each in prompts]
texts = model.generate_until(asked, True) if asked else []
model.batch_size_per_gpu = 4
pairs = [(model.apply_chat_template(messages), label) for messages, labels in job["score"] for label in labels]
model.loglikelihood([Instance("loglikelihood", {}, pair, 0) for pair in pairs], True)
print(json.dumps({"texts": texts}))
