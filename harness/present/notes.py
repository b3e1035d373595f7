"""The marks and remarks that stand beside scores."""

from collections import Counter
from collections.abc import Iterable, Sequence

from harness.scoring.scorer import Scorer
from harness.scoring.series import Series
from harness.scoring.statistics import MIN_DIALOGUES
from harness.store.sheets import NO_JUDGE, Sheet

_NEAR_CHANCE = 0.1
_LEGEND = {
    "†": "† Hindsight: this condition's prompt draws on the real next utterance, so it is not a prediction.",
    "‡": "‡ Uses the gold labels of earlier turns, which no model is given.",
    "*": "* Ran off the task's protocol.",
}


def condition_name(series: Series) -> str:
    return series.condition + "†" * series.marked("hindsight")


def model_name(sheets: Sequence[Sheet]) -> str:
    """`sheets` are one model's."""
    off_protocol = any(sheet.tally.deviations for sheet in sheets if sheet.judge == NO_JUDGE)
    return sheets[0].model + "‡" * sheets[0].gold_history + "*" * off_protocol


def legend(cells: Iterable[str]) -> list[str]:
    marks = {cell[-1:] for cell in cells}
    return [note for mark, note in _LEGEND.items() if mark in marks]


def remarks(sheets: Sequence[Sheet]) -> list[str]:
    """What a reader must know before trusting these sheets' scores."""
    notes = []
    for sheet in sheets:
        who = sheet.model if sheet.judge == NO_JUDGE else f"The judge {sheet.judge}"
        if sheet.self_judged:
            notes.append(f"{sheet.model} judged its own replies.")
        notes += [f"{who} ran off the protocol: {deviation}." for deviation in sheet.tally.deviations]
    return list(dict.fromkeys(notes))


def losses(sheets: Sequence[Sheet]) -> list[str]:
    """Counts of the calls that were cut, shortened or left without an answer."""
    notes = []
    for sheet in sheets:
        counts = Counter(each.status for each in sheet.outcomes if each.status not in ("ok", "skipped"))
        counts.update(
            {"cut at the token limit": sheet.tally.cut, "with old turns dropped to fit": sheet.tally.shortened}
        )
        if parts := [f"{count:,} {what}" for what, count in counts.items() if count]:
            who = sheet.model if sheet.judge == NO_JUDGE else f"{sheet.judge} on {sheet.model}"
            notes.append(f"{who}: {', '.join(parts)} (of {len(sheet.outcomes):,}).")
    return notes


def judge_warning(scorer: Scorer, reference: Series) -> list[str]:
    if not (metrics := reference.task.judge_metrics):
        return []
    found = scorer.average([reference], metrics[0])
    if found.value is None or (found.value >= _NEAR_CHANCE and (found.low is None or found.low > 0)):
        return []
    verdict = "is near chance" if found.value < _NEAR_CHANCE else "cannot be told from chance"
    return [
        f"Warning: the judge {reference.sheet.judge} {verdict} on the real utterances of {reference.task.name} "
        f"({metrics[0]} {found}), so its scores say little."
    ]


def interval_note(dialogues: int) -> str:
    if dialogues < MIN_DIALOGUES:
        return f"No intervals: they need {MIN_DIALOGUES} dialogues, and this has {dialogues}."
    return "Brackets are 95% intervals from resampling dialogues."
