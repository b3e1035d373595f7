"""EmoBench (Sabour et al. 2024) as its authors have asked it since 2025: one call, answered in JSON."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, Literal

import yaml

from harness import Corpus, Files, Question, Row, Sample
from harness_benchmarks.picked import Picked, letters
from harness_benchmarks.sources import json_lines, reading

Part = Literal["EU", "EA"]
Language = Literal["en", "zh"]
_FENCE = re.compile(r"```(?:json)?(.*?)```", re.DOTALL)


def load(files: Files, part: Part, language: Language = "en") -> Corpus:
    with reading(files, "emobench/2025/prompts.yaml") as text:
        opening, template = (yaml.safe_load(text)[name][language] for name in ("sys", part))
    with reading(files, "emobench/2025/response.yaml") as text:
        forms = {name: each[language] for name, each in yaml.safe_load(text).items()}
        systems = {
            "system": _system(opening, forms["base"], forms[part]),
            "reasoning_system": _system(opening, forms["cot"], f"{forms['reasoning']},\n{forms[part]}"),
        }
    with reading(files, f"emobench/2025/{part}.jsonl") as text:
        items = json_lines(text)
        english = {item["qid"]: item["scenario"] for item in items if item["language"] == "en"}
        return Corpus(
            rows=[
                Row(_fields(item, template) | systems | {"scenario": english[item["qid"]]}, f"item {item['qid']}")
                for item in items
                if item["language"] == language
            ]
        )


def _system(opening: str, statement: str, keys: str) -> str:
    return f"{opening}\n{statement}\n```json\n    {{\n    {keys}\n    }}\n``` \n    "


def _fields(item: Mapping[str, Any], template: str) -> dict[str, Any]:
    kinds = ("emotion_", "cause_") if "cause_label" in item else ("",)
    options = [item[f"{kind}choices"] for kind in kinds]
    shown = ["\n".join(map("{}) {}".format, letters(each), each)) for each in options]
    names = {"choices": shown[0], "emo_choices": shown[0], "cause_choices": shown[-1]}
    return {
        "id": item["qid"],
        "category": item.get("coarse_category") or item["category"],
        "prompt": template.format_map({**item, **names, "q_type": item.get("question type")}),
        "options": options,
        "right": " ".join(
            letters(each)[each.index(item[f"{kind}label"])] for kind, each in zip(kinds, options, strict=True)
        ),
    }


class Letters(Picked):
    """The value is a letter for each question, with a space between them, so an item needs both right."""

    def questions(self, sample: Sample) -> Sequence[Question]:
        choices = () if self.options.reasons else tuple(self.candidates(sample))
        return [Question(choices=choices, cue=f'{{\n    "{_keys(sample)[0]}": "', binding=False)]

    def candidates(self, sample: Sample) -> dict[str, str]:
        between = f'",\n    "{_keys(sample)[-1]}": "'
        return {between.join(each): " ".join(each) for each in product(*map(letters, sample.fields["options"]))}

    def read(self, text: str, sample: Sample) -> str | None:
        fenced = _FENCE.search(text, max(text.find("```json"), 0))
        try:
            given = json.loads(fenced[1] if fenced else text)
            value = " ".join(given[key] for key in _keys(sample))
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        return value if value in self.candidates(sample).values() else None

    def example(self, sample: Sample, question: Question) -> str:
        return json.dumps(dict(zip(_keys(sample), sample.gold.split(), strict=True)), indent=4)


def _keys(sample: Sample) -> Sequence[str]:
    return ("answer_q1", "answer_q2") if len(sample.fields["options"]) > 1 else ("answer",)
