"""Saves and loads a trained appraiser: safetensors, a versioned config and a model card."""

import json
from pathlib import Path
from typing import Any

import transformers
from safetensors.torch import load_file, save_file

from harness import HarnessError, check
from harness_appraise.network import Network
from harness_appraise.recipe import CONFIG_FILE, FORMAT, SavedConfig
from harness_hf.checkpoint import quiet_transformers

_HEADS_FILE = "heads.safetensors"
_CARD = """---
base_model: {recipe.encoder}
library_name: affect-harness
tags: [appraisal, emotion]
---
# AppraisePLM on {recipe.encoder}

Rates an English text on {dimensions} appraisal dimensions from 1 to 5 and names one of {labels} emotions.

    affect-eval appraise annotate -M appraiseplm:FOLDER_OR_HUB_NAME --text "I passed the exam."

It was trained on crowd-enVENT (Troiano, Oberländer and Klinger 2023), whose writers described and rated events from
their own lives. That corpus's licence is unclear; check it before sharing these weights. On conversation the model is
out of its domain, and its ratings are not an assessment of any person. It reads the first {recipe.max_tokens} tokens.

Scores on the validation split, and the settings:

```json
{details}
```
"""


def load_encoder(name: str, dtype: str = "float32") -> tuple[Any, Any]:
    """An encoder and its tokenizer. Of an encoder-decoder such as T5, only the encoder."""
    quiet_transformers()
    known = type(transformers.AutoConfig.from_pretrained(name)) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    kind = transformers.AutoModelForTextEncoding if known else transformers.AutoModel
    return kind.from_pretrained(name, dtype=dtype), transformers.AutoTokenizer.from_pretrained(name)


def save(network: Network, config: SavedConfig, folder: Path) -> None:
    network.encoder.save_pretrained(folder)
    network.tokenizer.save_pretrained(folder)
    save_file(network.heads.state_dict(), folder / _HEADS_FILE)
    details = json.dumps({**config.training, "recipe": config.recipe.model_dump()}, indent=2)
    sizes = {"dimensions": len(config.dimensions), "labels": len(config.labels)}
    (folder / "README.md").write_text(_CARD.format(recipe=config.recipe, details=details, **sizes), encoding="utf-8")
    (folder / CONFIG_FILE).write_text(config.model_dump_json(indent=2), encoding="utf-8")


def load(folder: Path, dtype: str = "float32") -> Network:
    values = json.loads((folder / CONFIG_FILE).read_bytes())
    if values.get("format") != FORMAT:
        raise HarnessError(f"{folder} is in format {values.get('format')}, not {FORMAT}; upgrade affect-harness")
    network = Network(*load_encoder(str(folder), dtype), check(SavedConfig, values, str(folder / CONFIG_FILE)))
    network.heads.load_state_dict(load_file(folder / _HEADS_FILE))
    return network.eval()
