"""EmoWOZ (Feng et al. 2022), one split at a time. Only the user's turns are labelled."""

import json
from typing import Any, Literal

from harness import Corpus, Dialogue, Download, Files, Turn

_URL = "https://zenodo.org/records/6506504/files"
_SHA256 = {
    "emowoz-multiwoz.json": "b1805796d10b260ce6d5a18d9259dea7ea2ce58bf8516fa53ec00349e8e0ec58",
    "emowoz-dialmage.json": "1035f0cf408a513192a08e7e830d2aac50dc74e13c424830b6cd986328a75160",
    "data-split.json": "15a4060a7dd005585af4f64905392724e61d921e74404cc5074fca4069c05c91",
}
_LABELS = dict(enumerate(("neutral", "fearful", "dissatisfied", "apologetic", "abusive", "excited", "satisfied")))


def load(files: Files, split: Literal["train", "dev", "test"] = "test") -> Corpus:
    with files.reading(_download("data-split.json")) as path:
        parts = {part: ids for part, ids in json.loads(path.read_bytes())[split].items() if ids}
    dialogues = []
    for part, ids in parts.items():
        with files.reading(_download(f"emowoz-{part}.json")) as path:
            logs = json.loads(path.read_bytes())
            dialogues += [Dialogue(key, [_turn(*entry) for entry in enumerate(logs[key]["log"])], split) for key in ids]
    return Corpus(dialogues, list(_LABELS.values()))


def _download(name: str) -> Download:
    return Download(f"emowoz/{name}", f"{_URL}/{name}", _SHA256[name])


def _turn(index: int, entry: dict[str, Any]) -> Turn:
    if index % 2:
        return Turn("System", entry["text"].strip())
    return Turn("User", entry["text"].strip(), _LABELS[entry["emotion"][3]["emotion"]])
