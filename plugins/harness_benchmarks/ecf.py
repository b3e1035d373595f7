"""ECF in SemEval-2024 task 3, subtask 1 (Wang et al. 2024): emotional utterances, and the spans that caused them."""

import json
import random
import re
import string
from collections.abc import Mapping, Sequence
from typing import Any

from harness import Corpus, Files, Output, Question, Row, Sample
from harness_benchmarks.sources import reading
from harness_outputs.objects import objects_in

EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
_KEYS = {
    "utterance": {"type": "integer"},
    "emotion": {"type": "string", "enum": list(EMOTIONS)},
    "cause": {"type": "integer"},
    "span": {"type": "string"},
}
_PAIR = {"type": "object", "properties": _KEYS, "required": list(_KEYS), "additionalProperties": False}
_SCHEMA = {**_PAIR, "properties": {"pairs": {"type": "array", "items": _PAIR}}, "required": ["pairs"]}
Conversation = Sequence[Mapping[str, Any]]


def load(files: Files) -> Corpus:
    rows = []
    with reading(files, "ecf/Subtask_1_test.json") as text:
        for item in json.loads(text):
            turns = [
                {"number": each["utterance_ID"], "speaker": each["speaker"], "text": each["text"]}
                for each in item["conversation"]
            ]
            fields = {"id": item["conversation_ID"], "conversation": turns}
            pairs = _pairs(item["emotion-cause_pairs"], turns)
            rows.append(Row(fields | {"pairs": pairs}, f"conversation {fields['id']}"))
    return Corpus(rows=rows)


class Pairs(Output):
    """The value is in the form of a submission, such as `[["5_surprise", "2_2_5"]]`. A reply may be too."""

    wordless = True

    def questions(self, sample: Sample) -> Sequence[Question]:
        return [Question(schema=_SCHEMA)]

    def read(self, text: str, sample: Sample) -> list[list[str]] | None:
        wrapped = [each[key] for each in objects_in(text) for key in ("pairs", "emotion-cause_pairs") if key in each]
        given = next(reversed(wrapped or objects_in(text, "[")), None)
        if not isinstance(given, list):
            return None
        pairs = _pairs(given, sample.fields["conversation"])
        return pairs if pairs or not given else None

    def worst(self, sample: Sample) -> list[list[str]]:
        return []

    def guess(self, sample: Sample, draw: float) -> Any:
        """Any emotion or none for each utterance, caused by the whole of any utterance up to it."""
        chance, turns, pairs = random.Random(draw), sample.fields["conversation"], []
        for at, turn in enumerate(turns):
            emotion, cause = chance.choice([*EMOTIONS, "neutral"]), chance.choice(turns[: at + 1])
            pairs.append([f"{turn['number']}_{emotion}", f"{cause['number']}_{cause['text']}"])
        return _pairs(pairs, turns)


def _pairs(given: Sequence[Any], turns: Conversation) -> list[list[str]]:
    """Each once. What is no pair, or names no emotion of the six, is left out."""
    texts, found = {str(turn["number"]): turn["text"] for turn in turns}, dict[tuple[str, str], None]()
    for each in given:
        if isinstance(each, dict) and each.keys() >= _KEYS.keys():
            each = ["{utterance}_{emotion}".format_map(each), "{cause}_{span}".format_map(each)]
        if not isinstance(each, list) or len(each) != 2:
            continue
        emotion = re.fullmatch(rf"U?(\d+_(?:{'|'.join(EMOTIONS)}))", str(each[0]), re.IGNORECASE)
        if emotion and (cause := re.fullmatch(r"U?(\d+)_(.*)", str(each[1]), re.DOTALL)):
            span = (
                cause[2] if re.fullmatch(r"\d{1,6}_\d{1,6}", cause[2]) else _located(cause[2], texts.get(cause[1], ""))
            )
            found[emotion[1].lower(), f"{cause[1]}_{span}"] = None
    return [list(pair) for pair in found]


def _located(span: str, utterance: str) -> str:
    """The first and the end token of its first occurrence, or an empty span."""
    wanted, tokens = span.strip(string.punctuation + string.whitespace).split(), utterance.split()
    starts = (at for at in range(len(tokens)) if tokens[at : at + len(wanted)] == wanted)
    return next((f"{at}_{at + len(wanted)}" for at in starts), "0_0")
