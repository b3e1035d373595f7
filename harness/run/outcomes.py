"""Turns a plan's cells into sheets: one outcome per answer, and a tally of the calls behind them."""

import math
from collections.abc import Iterator, Sequence

from harness.interfaces import Evaluator
from harness.run.backends import Backend
from harness.run.cells import Cell
from harness.run.plan import Entry, Plan, Subject
from harness.store.sheets import BASELINE, Outcome, Sheet, Tally
from harness.tasks.dataset import Dataset


def fill_sheets(plan: Plan, task_id: str) -> Iterator[Sheet]:
    priors = {
        judge: _prior(entries)
        for subject in plan.subjects
        if subject.role == "calibration"
        for judge, entries in subject.judged.items()
    }
    for subject in plan.subjects:
        if subject.own or subject.predictions:
            sheet = _sheet(task_id, subject, subject.own)
            sheet.outcomes = [_outcome(plan.dataset, entry, ()) for entry in subject.own] + [
                Outcome(
                    sample.id,
                    0,
                    BASELINE,
                    BASELINE,
                    (),
                    "ok" if each.label or each.ratings else "empty",
                    None,
                    each.label,
                    each.ratings,
                )
                for sample, each in zip(plan.dataset.samples, subject.predictions, strict=False)
            ]
            yield sheet
        for judge, entries in subject.judged.items():
            sheet = _sheet(task_id, subject, entries)
            sheet.judge, sheet.judge_id = judge.label, judge.id + ("/calibrated" if judge in priors else "")
            sheet.provenance["judge"] = judge.facts
            sheet.self_judged = _same_model(subject.backend, judge)
            sheet.outcomes = [_outcome(plan.dataset, entry, priors.get(judge, ())) for entry in entries]
            yield sheet


def _sheet(task_id: str, subject: Subject, entries: Sequence[Entry]) -> Sheet:
    sheet = Sheet(task_id, subject.role, subject.label, subject.id, gold_history=subject.gold_history)
    sheet.tally = Tally.of({cell.key: cell.reply for entry in entries for cell in entry.cells if cell.reply}.values())
    if subject.backend:
        sheet.provenance["model"] = subject.backend.facts
    return sheet


def _same_model(model: Backend | None, judge: Backend) -> bool:
    return model is not None and (model is judge or (bool(judge.spec.name) and model.spec.name == judge.spec.name))


def _probabilities(scores: Sequence[float]) -> list[float]:
    weights = [math.exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


def _prior(entries: Sequence[Entry]) -> Sequence[float] | None:
    """The log of each label's mean probability on the calibration texts. None until they have all been tried."""
    cells = [entry.cells[0] for entry in entries]
    rows = [_probabilities(cell.reply.scores) for cell in cells if cell.reply and cell.reply.scores]
    if not rows or any(cell.status == "pending" for cell in cells):
        return None
    return [math.log(max(sum(column) / len(rows), 1e-12)) for column in zip(*rows, strict=True)]


def _outcome(dataset: Dataset, entry: Entry, prior: Sequence[float] | None) -> Outcome:
    first = entry.cells[0]
    status = next((cell.status for cell in entry.cells if cell.status != "ok"), "ok")
    text = label = ratings = None
    if entry.condition is None:
        text = first.text
    elif status == "ok" and prior is None:
        status = "pending"
    elif status == "ok":
        label, ratings = _answer(dataset, entry.cells, prior or ())
        assert first.job is not None
        stage = first.job.stage
        # A judge's label outside the task's is the judge's failure. From the model under test it is a wrong answer.
        if not (ratings if stage.output == "ratings" else label in dataset.labels or (label and not stage.judges)):
            status, label, ratings = "unparsed", None, None
    keys = [cell.key for cell in entry.cells if cell.key]
    cut = bool(first.reply and first.reply.cut)
    return Outcome(first.sample.id, entry.repeat, entry.stage, entry.condition, keys, status, text, label, ratings, cut)


def _answer(dataset: Dataset, cells: Sequence[Cell], prior: Sequence[float]) -> tuple[str | None, list[float] | None]:
    config, label = dataset.task.config, None
    values: dict[str, float] = {}
    for cell in cells:
        job, reply = cell.job, cell.reply
        assert job is not None and reply is not None
        if job.dimension and reply.scores:
            values[job.dimension] = sum(map(math.prod, zip(_probabilities(reply.scores), config.scale, strict=True)))
        elif job.dimension:
            values[job.dimension] = float(reply.label or "nan")
        elif reply.scores:
            corrected = [
                score - shift for score, shift in zip(reply.scores, prior or [0] * len(reply.scores), strict=True)
            ]
            label = list(dataset.labels)[corrected.index(max(corrected))]
        else:
            own_labels = job.backend.reads_prompts or isinstance(job.backend.plugin, Evaluator)
            label = reply.label if own_labels else config.label_map.get(reply.label or "", reply.label)
            values |= reply.ratings or {}
    complete = bool(config.ratings) and values.keys() >= config.ratings.keys()
    return label, [round(values[name], 4) for name in config.ratings] if complete else None
