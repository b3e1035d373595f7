"""The seven emotion abilities of ToMBench (Chen et al. 2024)."""

import re
from pathlib import PurePosixPath
from typing import Literal

from harness import Corpus, Files, Row, Sample
from harness_benchmarks.picked import Picked, letters
from harness_benchmarks.sources import json_lines, names, reading

_COLUMNS = {"en": ("STORY", "QUESTION", "OPTION-"), "zh": ("故事", "问题", "选项")}
_ABILITY, _ANSWER = "能力\nABILITY", "答案\nANSWER"


def load(files: Files, language: Literal["en", "zh"] = "en") -> Corpus:
    (story, question, option), rows = _COLUMNS[language], []
    for name in names("tombench"):
        with reading(files, name) as text:
            for number, item in enumerate(json_lines(text), 1):
                if item[_ABILITY].startswith("Emotion"):
                    cells = {letter: item[option + letter] for letter in "ABCD"}
                    fields = {
                        "id": f"{PurePosixPath(name).stem}/{number}",  # the file's own INDEX repeats
                        "language": language,
                        "ability": item[_ABILITY].partition(":")[2].strip().lower(),
                        "english_story": item["STORY"],
                        "story": item[story],
                        "question": item[question],
                        # A question with two options has NaN for the others.
                        "options": [
                            re.sub(rf"\A{key}\s*\.\s*", "", each)
                            for key, each in cells.items()
                            if isinstance(each, str)
                        ],
                        "right": item[_ANSWER].strip(),
                    }
                    rows.append(Row(fields, f"{name}, line {number}"))
    return Corpus(rows=rows)


class Bracketed(Picked):
    cue, closing = "[[", "]]"

    def read(self, text: str, sample: Sample) -> str | None:
        """Where several letters are in brackets, the first in the alphabet counts, as it does for the authors."""
        marked = (letter for form in ("[[{}]]", "[{}]") for letter in "ABCD" if form.format(letter) in text)
        letter = next(marked, None) or next((each for each in reversed(text) if each in "ABCD"), None)
        return letter if letter and letter in letters(sample.choices) else None
