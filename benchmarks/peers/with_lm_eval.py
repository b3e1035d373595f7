"""Gives lm-eval's `hf` model the prompts of a finished run. Its task and metric layers are skipped."""

import json
import sys
from pathlib import Path

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

job = json.loads(Path(sys.argv[1]).read_text())
model = HFLM(job["model"], dtype=job["dtype"], device=job["device"], batch_size=32)
settings = {"until": [], **job["settings"], "do_sample": job["settings"]["temperature"] > 0}
prompts = [model.apply_chat_template(messages) for messages in job["generate"]]
texts = model.generate_until([Instance("generate_until", {}, (each, settings), 0) for each in prompts], True)
model.batch_size_per_gpu = 4
pairs = [(model.apply_chat_template(messages), label) for messages in job["judge"] for label in job["labels"]]
model.loglikelihood([Instance("loglikelihood", {}, pair, 0) for pair in pairs], True)
print(json.dumps({"texts": texts}))
