"""Loads a checkpoint's model and tokenizer for text, whatever else it can read."""

import json
from pathlib import Path
from typing import Any

import transformers
from transformers.utils import cached_file

from harness import HarnessError

_TEKKEN = "tekken.json"


def load_model(source: dict[str, Any], dtype: str, device_map: str | None) -> Any:
    try:
        config = transformers.AutoConfig.from_pretrained(**source)
    except ValueError as error:
        if "trust_remote_code" not in str(error):
            raise
        raise HarnessError(
            "it brings its own code. If you trust that, add trust_remote_code=true to the SPEC"
        ) from None
    kind: Any = transformers.AutoModelForCausalLM
    if config.is_encoder_decoder:
        kind = transformers.AutoModelForSeq2SeqLM
    elif type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and (
        type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    ):
        kind = transformers.AutoModelForImageTextToText
    model, report = kind.from_pretrained(**source, dtype=dtype, device_map=device_map, output_loading_info=True)
    if missing := sorted(report["missing_keys"]):
        raise HarnessError(f"it is not a complete language model: it has no weights for {missing[0]}")
    return model.eval()


def load_tokenizer(source: dict[str, Any]) -> Any:
    """Always one that has a Jinja template, if any: Mistral's own kind cannot read back the prompts that it writes."""
    if not _file(source, "tokenizer.json") and (tekken := _file(source, _TEKKEN)):
        return _from_tekken(tekken, _processor_template(source))
    tokenizer = transformers.AutoTokenizer.from_pretrained(**source, mistral_format=False)
    tokenizer.chat_template = tokenizer.chat_template or _processor_template(source)
    return tokenizer


def _from_tekken(path: str, template: str | None) -> Any:
    from transformers.integrations.mistral import convert_tekken_tokenizer

    tokenizer = convert_tekken_tokenizer(path, template)
    if not tokenizer.chat_template:
        raise HarnessError(f"its chat format is in {_TEKKEN}, which needs: pip install mistral-common")
    return tokenizer


def _processor_template(source: dict[str, Any]) -> str | None:
    """A model that also reads images may keep its template with its processor, which needs libraries for images."""
    if path := _file(source, "chat_template.jinja"):
        return Path(path).read_text("utf-8")
    path = _file(source, "chat_template.json")
    return json.loads(Path(path).read_text("utf-8")).get("chat_template") if path else None


def _file(source: dict[str, Any], name: str) -> str | None:
    try:
        path: str | None = cached_file(source["pretrained_model_name_or_path"], name, revision=source.get("revision"))
    except OSError:
        return None
    return path
