"""Affective cognition (Gandhi et al. 2024): infer an emotion, an outcome or an appraisal from the rest of a story."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness import Array, Corpus, Files, Metric, Records, Row, Sample, seeded
from harness_benchmarks.picked import Picked, letters
from harness_benchmarks.sources import names, reading, text_of

_FOLDER = "affective_cognition"
_FORMS = ("A:{}", "A: {}", "{}.")  # the one that is asked for, then other beginnings of replies that `read` takes
_SYSTEMS = {"system": "evaluation_0shot.txt", "reasoning_system": "evaluation_0shot_cot.txt"}


def load(files: Files) -> Corpus:
    systems = {column: text_of(files, f"{_FOLDER}/{name}") for column, name in _SYSTEMS.items()}
    with reading(files, f"{_FOLDER}/participant_data.json") as text:
        people = json.loads(text)
    rows = []
    for name in names(f"{_FOLDER}/conditions_1"):
        domain, condition = name.split("/")[2:4]
        with reading(files, name) as text:
            for number, line in enumerate(text.strip().split("\n")):
                fields = _item(line, domain, condition, number, people[f"{domain}/{condition}"][number])
                rows.append(Row(fields | systems, f"{name}, line {number + 1}"))
    return Corpus(rows=rows)


def _item(line: str, domain: str, condition: str, number: int, answers: Sequence[str]) -> dict[str, Any]:
    story, question, *options = (cell.strip() for cell in line.split(";"))
    name, inference = f"{domain}/{condition}/{number}", condition.rsplit("_", 2)[0]
    # The file lists the designed answer first.
    options.sort(key=lambda option: seeded(name, option))
    answers = [each.strip().lower() for each in answers]
    others = ([*answers[:at], *answers[at + 1 :]] for at in range(len(answers)))
    majorities = [max(dict.fromkeys(each), key=each.count) for each in others]
    agreement = [majorities.count(option.lower()) for option in options]
    return {
        "id": name,
        "domain": domain,
        "background": f"{domain}/{number}",
        "inference": f"{domain}.{inference}",
        "story": story,
        "question": question,
        "options": options,
        "agreement": agreement,
        "people": len(answers),
        "right": letters(options)[agreement.index(max(agreement))],
    }


class Option(Picked):
    closing = "."

    def candidates(self, sample: Sample) -> dict[str, str]:
        return {form.format(letter.lower()): letter for form in _FORMS for letter in letters(sample.choices)}

    def read(self, text: str, sample: Sample) -> str | None:
        known = letters(sample.choices)
        if marked := re.findall(rf"\bA: ?([{known}{known.lower()}])(?:\.|$)", text, re.MULTILINE):
            return str(marked[-1]).upper()
        said, options = text.rpartition("A:")[2].lower(), [option.lower().rstrip(".") for option in sample.choices]
        found = [option for option in options if re.search(rf"(?<!\w){re.escape(option)}(?!\w)", said)]
        found = [option for option in found if not any(option in other for other in found if other != option)]
        return known[options.index(found[0])] if len(found) == 1 else None


def _counts(records: Records) -> Array:
    """For how many people the answer is the majority of the others, and how many people there were."""
    rows = []
    for index, value in zip(records.sample, records.value, strict=True):
        sample = records.samples[index]
        agreeing = dict(zip(letters(sample.choices), sample.meta["agreement"], strict=True))
        rows.append((agreeing.get(value, 0), sample.fields["people"]))
    return records.total(np.array(rows))


agreement = Metric(_counts, lambda sums, _: sums[:, 0] / sums[:, 1], needs=(), reads="affective_cognition")
