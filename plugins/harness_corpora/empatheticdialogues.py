"""EmpatheticDialogues (Rashkin et al. 2019), one split at a time."""

import csv
from collections import defaultdict
from typing import Literal

from harness import Corpus, Dialogue, Download, Files, Turn
from harness_corpora.reading import csv_rows, whole_number

_URL = "https://dl.fbaipublicfiles.com/parlai/empatheticdialogues/empatheticdialogues.tar.gz"
_SHA256 = "56f234d77b7dd1f005fd365bb17769cfe346c3c84295b69bc069c8ccb83be03d"


def load(files: Files, split: Literal["train", "valid", "test"] = "test", situations: bool = False) -> Corpus:
    """The conversations or, with `situations`, the labelled description that each one started from."""
    name = f"empatheticdialogues/{split}.csv"
    turns: dict[str, list[Turn]] = defaultdict(list)
    prompts: dict[str, Turn] = {}
    columns = ("conv_id", "utterance_idx", "context", "prompt", "utterance")
    with files.reading(Download(name, _URL, _SHA256, name)) as path:
        # The file has stray quotation marks and no quoting; the default dialect would swallow rows.
        for where, row in csv_rows(path, columns, quoting=csv.QUOTE_NONE):
            number = whole_number(row["utterance_idx"], where)
            speaker = "Speaker" if number % 2 else "Listener"
            turns[row["conv_id"]].append(Turn(speaker, _text(row["utterance"]), id=str(number)))
            prompts.setdefault(row["conv_id"], Turn("Speaker", _text(row["prompt"]), row["context"]))
    dialogues = [
        Dialogue(
            key, [prompt] if situations else sorted(turns[key], key=lambda turn: int(turn.id)), split, prompt.label
        )
        for key, prompt in prompts.items()
    ]
    return Corpus(dialogues, sorted({prompt.label for prompt in prompts.values() if prompt.label}))


def _text(field: str) -> str:
    return field.replace("_comma_", ",").strip()
