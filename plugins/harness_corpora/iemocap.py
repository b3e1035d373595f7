"""IEMOCAP (Busso et al. 2008), from the transcriptions and evaluations of the licensed release."""

import re
from pathlib import Path
from typing import Literal

from harness import Corpus, Dialogue, Files, HarnessError, LicensedDataMissing, Turn
from harness_corpora.reading import known_label, valences

VALENCE = valences("happiness excited surprise", "anger disgust fear frustration sadness")
_INVALID = ("oth", "xxx")
_CODES = {label[:3]: label for label in VALENCE}
_SUBSETS = {"authors": r"Ses\d\dF_", "improvised": r"Ses\d\d[FM]_impro", "all": r"Ses\d\d[FM]_"}
_LINE = re.compile(r"(?:(?P<id>Ses\w+_(?P<timed>[FM])\w+)\s*(?:\[.*?\])?|(?P<bare>[FM]))\s*:(?P<text>.*)")
_EVALUATION = re.compile(r"\[[\d.\s-]+\]\s+(\S+)\s+(\S+)")


def load(files: Files, subset: Literal["authors", "improvised", "all"] = "authors") -> Corpus:
    root = files.find("iemocap/IEMOCAP_full_release") or files.find("IEMOCAP_full_release") or files.find("iemocap")
    found = sorted(root.glob("Session*/dialog/transcriptions/Ses*.txt")) if root else []
    if not found:
        place = (files.data_dir or Path("DIR")) / "iemocap/IEMOCAP_full_release"
        raise LicensedDataMissing(
            "IEMOCAP is licensed on request at https://sail.usc.edu/iemocap/. Unpack it so that "
            f"{place}/Session1/dialog/ exists{'' if files.data_dir else ', then pass --data_dir DIR'}."
        )
    dialogues = [
        Dialogue(path.stem, _turns(files, path), path.parents[2].name)
        for path in found
        if re.match(_SUBSETS[subset], path.stem)
    ]
    return Corpus(dialogues, list(VALENCE), VALENCE)


def _lines(files: Files, path: Path) -> list[tuple[str, str]]:
    with files.reading(path):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    files.hashes[f"iemocap/{path.parent.name}/{path.name}"] = files.hashes.pop(path.name)
    return [(f"{path}:{number}", line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def _turns(files: Files, transcription: Path) -> list[Turn]:
    codes = {
        match[1]: known_label(match[2], (*_CODES, *_INVALID), where)
        for where, line in _lines(files, transcription.parents[1] / "EmoEvaluation" / transcription.name)
        if (match := _EVALUATION.match(line))
    }
    speakers: dict[str, str] = {}
    turns = []
    for where, line in _lines(files, transcription):
        if not (match := _LINE.fullmatch(line)):
            raise HarnessError(f"{where}: expected 'TURN_ID [start-end]: text' or 'M: text'")
        speaker = speakers.setdefault(match["timed"] or match["bare"], "B" if speakers else "A")
        code = codes.get(match["id"], "")
        invalid = code if code in _INVALID else None
        turns.append(Turn(speaker, match["text"].strip(), _CODES.get(code), invalid_label=invalid))
    return turns
