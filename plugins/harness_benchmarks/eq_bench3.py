"""The rubric part of EQ-Bench 3 (Paech 2025): a judge grades role plays and analyses of hard conversations."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from harness import Answer, Array, Ask, Corpus, Files, Metric, Output, Procedure, Records, Row, Sample, Settings
from harness_benchmarks.sources import reading, text_of
from harness_outputs.objects import fields_of, objects_in

_TOP, _SCORED_CRITERIA, _SHORTEST_REPLY = 20, 6, 100
_DRAFTING, _ANALYSES = 208, range(401, 421)
_DEBRIEF_TEMPERATURE = 0.5


def load(files: Files) -> Corpus:
    kinds = {kind: _shared(files, kind) for kind in ("role_play", "message_drafting", "analysis")}
    rows = []
    with reading(files, "eq_bench3/scenario_prompts.txt") as text:
        for scenario in re.split(r"^######## ", text, flags=re.MULTILINE)[1:]:
            heading, *turns = re.split(r"^####### *Prompt.*$", scenario, flags=re.MULTILINE)
            number = int(heading.partition("|")[0])
            kind = "analysis" if number in _ANALYSES else "message_drafting" if number == _DRAFTING else "role_play"
            fields = {"id": number, "kind": kind, **kinds[kind]}
            wrapper = fields.pop("wrapper")
            if turns:  # one scenario's marker is malformed, and the authors never run it
                fields["turns"] = [wrapper.format(scenario_prompt=turn.strip()) for turn in turns]
                rows.append(Row(fields, f"scenario {number}"))
    return Corpus(rows=rows)


def _shared(files: Files, kind: str) -> dict[str, Any]:
    judged_as = "_analysis" * (kind == "analysis")
    wrapper = text_of(files, f"eq_bench3/scenario_master_prompt{f'_{kind}' * (kind != 'role_play')}.txt")
    return {
        "wrapper": wrapper,
        "sections": re.findall(r"^# (.+)", wrapper, re.MULTILINE),
        "debrief": "" if judged_as else text_of(files, "eq_bench3/debrief_prompt.txt").strip(),
        "rubric": text_of(files, f"eq_bench3/rubric_scoring_prompt{judged_as}.txt"),
        "criteria": text_of(files, f"eq_bench3/rubric_scoring_criteria{judged_as}.txt").split(),
    }


class RolePlay(Procedure):
    """The value is what the judge is shown: the `transcript` and the `debrief`."""

    def most_calls(self, sample: Sample) -> dict[str, int]:
        return {"model": len(sample.fields["turns"]) + bool(sample.fields["debrief"])}

    async def run(self, sample: Sample, ask: Ask) -> Any:
        messages, blocks, longest = [], [], 0
        for number, turn in enumerate(sample.fields["turns"], 1):
            messages.append({"role": "user", "content": turn})
            if (reply := await ask(messages, call=f"turn{number}")).status != "ok":
                return reply
            messages.append({"role": "assistant", "content": reply.value})
            blocks += [f"User:\n{turn}\n", f"Assistant:\n{_sections(reply.value, sample.fields['sections'])}\n"]
            longest = max(longest, len(reply.value))
        if longest < _SHORTEST_REPLY:
            return Answer("empty")
        debrief = Answer(value="")
        if sample.fields["debrief"]:
            messages.append({"role": "user", "content": sample.fields["debrief"]})
            debrief = await ask(messages, call="debrief", temperature=_DEBRIEF_TEMPERATURE)
        return {"transcript": "---\n".join(blocks), "debrief": debrief.value} if debrief.status == "ok" else debrief


def _sections(reply: str, headings: Sequence[str]) -> str:
    """What stands under each heading, up to the next `#`; under the last, up to `--`."""
    found = []
    for heading in headings:
        name = re.escape(heading).replace("'", "['’]").replace(r"\-", "[- ]")
        start = re.search(rf"#\s*+{name}[^\S\n]*+\n", reply, re.IGNORECASE)
        body = reply[start.end() :].partition("--" if heading == headings[-1] else "#")[0] if start else ""
        found.append(f"# {heading}\n{body.strip()}")
    return "\n\n".join(found) + "\n\n--" if found else reply


class Grades(Output):
    """The value has a number for each of the sample's `criteria` that the judge graded."""

    settings = Settings(max_gen_toks=8000)

    def read(self, text: str, sample: Sample) -> dict[str, float] | None:
        given, criteria = dict(pair for each in objects_in(text) for pair in fields_of(each)), sample.fields["criteria"]
        numbers = {name: re.match(r"\d+(?:\.\d+)?(?![-\d])", str(given.get(name))) for name in criteria}
        grades = {name: float(found[0]) for name, found in numbers.items() if found and float(found[0]) <= _TOP}
        return grades if grades.keys() & criteria[:_SCORED_CRITERIA] else None


def _criteria(records: Records) -> list[str]:
    return list(dict.fromkeys(name for sample in records.samples for name in sample.fields["criteria"]))


def _scores(records: Records) -> Array:
    """Out of 100, and NaN for a failure."""

    def score(index: int, grades: Mapping[str, float] | None) -> float:
        scored = records.samples[index].fields["criteria"][:_SCORED_CRITERIA]
        return 100 / _TOP * fmean(grades[name] for name in scored if name in grades) if grades else np.nan

    return np.array(list(map(score, records.sample, records.value)))


def _counts(records: Records) -> Array:
    names = _criteria(records)
    grades = [[(each or {}).get(name, np.nan) for name in names] for each in records.value]
    table = np.column_stack([_scores(records), grades])
    return records.total(np.nan_to_num(table), np.isfinite(table))


def _means(sums: Array, records: Records) -> dict[str, Array]:
    return dict(zip(["", *_criteria(records)], np.divide(*np.split(sums, 2, axis=1)).T, strict=True))


published = Metric(_counts, _means, needs=(), reads="eq_bench3")
over_all = Metric(
    lambda records: records.total(np.nan_to_num(_scores(records)), np.ones(len(records))),
    lambda sums, _: sums[:, 0] / sums[:, 1],
    needs=(),
    reads="eq_bench3",
)
