"""EmoBench as its paper asked it: four orders of the options, five samples of each, and the cause in a second call."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

from harness import Ask, Corpus, Files, Procedure, Row, Sample
from harness_benchmarks.emobench import Language, Part
from harness_benchmarks.picked import Picked, letters
from harness_benchmarks.sources import reading

_ORDERS = ("data", "data_permute_1", "data_permute_2", "data_permute_3")
_SAMPLES = 5
_MARKS = ("({})", "[{}]", ": {}", "option {}", "choice {}", "选项 {}")
_PLAIN = str.maketrans("（）【】［］", "()[][]", ".")  # noqa: RUF001


def load(files: Files, part: Part, language: Language = "en") -> Corpus:
    """A row is an item in one order, and holds the question on the cause once for each emotion that it may name."""
    with reading(files, "emobench/2024/dicts.json") as text:
        given = json.loads(text)["Prompts"]
        templates = [each[language] for each in ([given["EA"]] if part == "EA" else given["EU"].values())]
        names = {"system": "System", "reasoning_system": "System_cot", "ending": "no_cot", "reasoning_ending": "cot"}
        shared = {column: given[name][language] for column, name in names.items()}
    rows: list[Row] = []
    for order, name in enumerate(_ORDERS):
        with reading(files, f"emobench/2024/{part}/{name}.json") as text:
            for number, item in enumerate(json.loads(text), 1):
                own = (_application if part == "EA" else _understanding)(item, language, *templates)
                fields = {"id": f"{number}/{order}", "scenario": item["Scenario"]["en"], **own, **shared}
                rows.append(Row(fields, f"{name}.json, item {number}"))
    return Corpus(rows=rows)


def _asked(template: str, item: Mapping[str, Any], language: str, options: Sequence[str], **more: str) -> str:
    shown = "\n".join(map("({}) {}".format, ascii_lowercase, options))
    return template.format(
        scenario=item["Scenario"][language], subject=item["Subject"][language], choices=shown, **more
    )


def _application(item: Mapping[str, Any], language: str, template: str) -> dict[str, Any]:
    options = item["Choices"][language]
    return {
        "category": f"{item['Relationship']}-{item['Problem']}",
        "prompt": _asked(template, item, language, options, q_type=item["Question"][language]),
        "options": options,
        "right": letters(options)[item["Label"]],
    }


def _understanding(item: Mapping[str, Any], language: str, emotion: str, cause: str) -> dict[str, Any]:
    emotions, causes = (item[name]["Choices"][language] for name in ("Emotion", "Cause"))
    labels = emotions.index(item["Emotion"]["Label"][language]), causes.index(item["Cause"]["Label"][language])
    return {
        "category": item["Category"],
        "prompt": _asked(emotion, item, language, emotions),
        "options": emotions,
        "cause_prompts": [_asked(cause, item, language, causes, emotions=each) for each in emotions],
        "causes": causes,
        "right": f"{letters(emotions)[labels[0]]} {letters(causes)[labels[1]]}",
    }


class Letter(Picked):
    cue, closing = "(", ")"

    def candidates(self, sample: Sample) -> dict[str, str]:
        return {letter.lower(): letter for letter in letters(sample.choices)}

    def read(self, text: str, sample: Sample) -> str | None:
        """The authors look for as many letters as the part usually has, whatever this question's options."""
        known = "abcdef" if "causes" in sample.fields else "abcd"
        lines = reversed(text.lower().translate(_PLAIN).split("\n"))
        return next(filter(None, (_in_line(line.strip(), known, sample.choices) for line in lines)), None)

    def guess(self, sample: Sample, draw: float) -> Any:
        first, rest = divmod(draw * len(sample.choices), 1)
        causes = letters(sample.fields.get("causes", ()))
        return letters(sample.choices)[int(first)] + (f" {causes[int(rest * len(causes))]}" if causes else "")


def _in_line(line: str, known: str, options: Sequence[str]) -> str | None:
    if marked := next((letter for mark in _MARKS for letter in known if mark.format(letter) in line), None):
        return marked.upper()
    for letter, option in zip(letters(options), options, strict=True):
        plain = option.lower().translate(_PLAIN)
        if any(plain.replace(" & ", joint) in line for joint in (" & ", " and ", "和")):
            return letter
    return line[0].upper() if line and line[0] in known and line[1:2] in "<[():" else None


class EmotionThenCause(Procedure):
    def most_calls(self, sample: Sample) -> dict[str, int]:
        return {"model": 2 * _SAMPLES}

    async def run(self, sample: Sample, ask: Ask) -> str | None:
        asked = [ask(call=f"emotion{number + 1}") for number in range(_SAMPLES)]
        emotions = [(await each).value for each in asked]
        if not (emotion := _majority(emotions)):
            return None
        # A sample that named no emotion of the list is asked about the one that the others chose.
        prompts = dict(zip(letters(sample.choices), sample.fields["cause_prompts"], strict=True))
        asked = []
        for number, own in enumerate(emotions):
            prompt = prompts.get(own) or prompts.get(emotion) or prompts["A"]
            about = replace(sample, fields={**sample.fields, "prompt": prompt}, choices=sample.fields["causes"])
            asked.append(ask(sample=about, call=f"cause{number + 1}"))
        cause = _majority([(await each).value for each in asked])
        return cause and f"{emotion} {cause}"


def _majority(votes: Sequence[str | None]) -> str | None:
    """A tie goes to the first seen."""
    return max(filter(None, votes), key=votes.count, default=None)
