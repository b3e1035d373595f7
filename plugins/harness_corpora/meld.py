"""MELD (Poria et al. 2019), from its three CSV files."""

from collections import defaultdict

from harness import Corpus, Dialogue, Download, Files, HarnessError, Turn
from harness_corpora.reading import csv_rows, known_label, valences, whole_number

_URL = "https://raw.githubusercontent.com/declare-lab/MELD/2d2011b409d3ca2d7e94460cd007d434b1d0a102/data/MELD"
_SHA256 = {
    "train": "d2fa2d6529cf03cac2989efec05c9b27d8fd2f4c8fc5974c7ae88aa537fa02db",
    "dev": "2e89c6f8aa182d6f62f8c6331aece905ac7273ca4999660bfb5213e1d0370c1c",
    "test": "8d37103938f7067600839fe29d5a114a6cd1bcdafb75bec101e06464c5006888",
}
VALENCE = valences("joy surprise", "anger disgust fear sadness")
# Copies from before 2020 hold Windows-1252 punctuation as control characters.
_PUNCTUATION = str.maketrans("\x85\x91\x92\x93\x94\x96\x97", "…‘’“”–—")


def load(files: Files) -> Corpus:
    dialogues = []
    for split, checksum in _SHA256.items():
        name = f"{split}_sent_emo.csv"
        turns: dict[int, dict[int, Turn]] = defaultdict(dict)
        with files.reading(Download(f"meld/{name}", f"{_URL}/{name}", checksum)) as path:
            for where, row in csv_rows(path, ("Utterance", "Speaker", "Emotion", "Dialogue_ID", "Utterance_ID")):
                dialogue, number = whole_number(row["Dialogue_ID"], where), whole_number(row["Utterance_ID"], where)
                if number in turns[dialogue]:
                    raise HarnessError(f"{where}: dialogue {dialogue} already has an utterance {number}")
                text, label = row["Utterance"].translate(_PUNCTUATION), known_label(row["Emotion"], VALENCE, where)
                turns[dialogue][number] = Turn(row["Speaker"], text.strip(), label, str(number))
            if not turns:
                raise HarnessError(f"{path}: holds no rows")
        dialogues += [
            Dialogue(f"{split}/{number}", [found[key] for key in sorted(found)], split)
            for number, found in sorted(turns.items())
        ]
    return Corpus(dialogues, list(VALENCE), VALENCE)
