"""Tells from a checkpoint's small files, without transformers, whether it may think or be told the date."""

import json
from pathlib import Path
from typing import Any

from harness_hf.marks import Marks

_TEMPLATE, _SETTINGS = "chat_template.jinja", "tokenizer_config.json"


def is_ordinary(source: dict[str, Any]) -> bool:
    """Its templates know of neither reasoning nor the date, so its replies are plain continuations of the prompt."""
    template, settings = (path.read_text("utf-8") if path and path.is_file() else "" for path in _paths(source))
    stated = json.loads(settings or "{}")
    template = template or str(stated.get("chat_template"))
    thinks = stated.get("response_template") or "<|channel" in template or Marks().pattern.search(template)
    return not thinks and "strftime_now" not in template


def _paths(source: dict[str, Any]) -> list[Path | None]:
    name, revision = source["pretrained_model_name_or_path"], source.get("revision")
    if revision is None:
        return [Path(name, _TEMPLATE), Path(name, _SETTINGS)]
    import huggingface_hub as hub

    # Whatever fetched the settings has fetched the template too, so only a first use goes to the Hub.
    known = hub.try_to_load_from_cache(name, _SETTINGS, revision=revision) is not None

    def find(file: str) -> Path | None:
        try:
            return Path(hub.hf_hub_download(name, file, revision=revision, local_files_only=known))
        except Exception:  # it has no such file, or loading it will say what is wrong
            return None

    return [find(_TEMPLATE), find(_SETTINGS)]
