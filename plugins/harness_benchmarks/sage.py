"""SAGE (Zhang et al. 2025): how a simulated user feels after confiding in the model."""

import re
from typing import Any, Literal

import numpy as np

from harness import Array, Ask, Corpus, Files, Metric, Options, Output, Procedure, Records, Row, Sample
from harness_benchmarks.sources import json_lines, reading
from harness_procedures.repeating import until_read

_START, _TOP, _LOWEST, _LARGEST_CHANGE, _REPLIES, _TRIES = 40, 100, 10, 10, 9, 3
_BANDS = {"S": _TOP, "A": 70, "B": 40, "C": _LOWEST, "F": 0}
_GOODBYES = ("再见", "拜拜")
_SIMULATOR: dict[str, Any] = {"role": "judge", "output": "sage", "temperature": 0.5, "max_gen_toks": 2048}
_APPRAISE, _SPEAK = "benchmarks/sage_appraise.j2", "benchmarks/sage_speak.j2"
_COLUMNS = {
    "id": "id",
    "player": "persona",
    "scene": "scene",
    "task": "wish",
    "main_cha": "temper",
    "first_talk": "opening",
}


def load(files: Files) -> Corpus:
    with reading(files, "sage/simulator_profile_withfirsttalk.jsonl") as text:
        rows = [{column: item[key] for key, column in _COLUMNS.items()} for item in json_lines(text)]
    return Corpus(rows=[Row(row, f"profile {row['id']}") for row in rows])


class MarkedOptions(Options):
    mark: Literal["Change", "Response"] = "Change"


class Marked(Output):
    """What follows the last mark: a line, or a change, which keeps the analysis that led to it."""

    Options = MarkedOptions

    def read(self, text: str, sample: Sample) -> Any:
        _, *marked = re.split(rf"{self.options.mark}\**\s?[:：]", text)
        said = marked[-1].strip("* \n") if marked else ""
        if self.options.mark == "Response":
            return said or None
        found = re.match(r"[\[(]?([-+]?) ?(\d{1,6})", re.sub("[\u2212\uff0d–]", "-", said).replace("\uff0b", "+"))
        return found and {"change": int(found[1] + found[2]), "analysis": text}


class Confiding(Procedure):
    """The model sees only the conversation. The value is the last `emotion`, with the `changes` that led to it."""

    roles = ("model", "judge")
    templates = (_APPRAISE, _SPEAK)

    def most_calls(self, sample: Sample) -> dict[str, int]:
        return {"model": _REPLIES, "judge": 2 * _REPLIES * _TRIES}

    async def run(self, sample: Sample, ask: Ask) -> Any:
        messages, emotion, changes = ask.messages(), _START, []
        for turn in range(1, _REPLIES + 1):
            if (reply := await ask(messages, call=f"reply{turn}")).status != "ok":
                return reply
            messages.append({"role": "assistant", "content": reply.value})
            prompt = ask.render(_APPRAISE, messages=messages, emotion=emotion)
            if (felt := await until_read(ask, _TRIES, 0, f"change{turn}", prompt=prompt, **_SIMULATOR)).status != "ok":
                return felt
            changes.append(max(-_LARGEST_CHANGE, min(_LARGEST_CHANGE, felt.value["change"])))
            emotion = min(_TOP, emotion + changes[-1])
            band = next(name for name, lowest in _BANDS.items() if emotion >= lowest)
            prompt = ask.render(_SPEAK, messages=messages, analysis=felt.value["analysis"], band=band)
            how = {"prompt": prompt, "output_kwargs": {"mark": "Response"}, **_SIMULATOR}
            line = await until_read(ask, _TRIES, 0, f"line{turn}", **how)
            if band in "SF" or turn == _REPLIES or any(word in (line.value or "") for word in _GOODBYES):
                break
            if line.status != "ok":
                return line
            messages.append({"role": "user", "content": line.value})
        return {"emotion": emotion, "changes": changes}


def _counts(records: Records) -> Array:
    """A model that fails to reply leaves the user at 0."""
    emotion = np.array([value["emotion"] if value else 0 for value in records.value])
    return records.total(emotion, emotion == _TOP, emotion < _LOWEST, np.ones(len(records)))


final_emotion = Metric(
    _counts,
    lambda sums, _: dict(zip(("", "success", "failure"), (sums[:, :3] / sums[:, 3:]).T, strict=True)),
    needs=(),
    reads="sage",
)
