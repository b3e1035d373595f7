"""The tables that `run` prints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from harness.base.errors import HarnessError
from harness.present import notes
from harness.present.comparisons import original_tables
from harness.present.profiles import ability_table, task_table
from harness.present.spending import usage_table
from harness.present.tables import Table
from harness.scoring.originals import against_originals
from harness.scoring.records import Records
from harness.scoring.scorer import Scorer
from harness.scoring.scores import Scores
from harness.scoring.statistics import Estimate
from harness.store.runs import NO_JUDGE

_ROLES = ("model", "baseline", "reference", "check")
_MOST_PARTS = 6


def overview(scores: Scores) -> list[Table]:
    table, tables, explained = scores.table, [], set[str]()
    profiled = {task for board in scores.profiles for task in board.group.tasks}
    for task in (task for task in table.tasks.values() if task not in profiled):
        records = sorted(
            (each for each in scores.records if each.task is task and each.audited is None),
            key=lambda each: _ROLES.index(each.series.role),
        )
        for judge in dict.fromkeys(each.series.judge for each in records if each.series.role == "model"):
            mine = [
                each
                for each in records
                if each.series.judge == judge or (each.series.role, each.series.judge) == ("baseline", NO_JUDGE)
            ]
            tables += [last := _scores(scores, judge, mine), *slice_tables(scores.scorer, mine)]
        models = dict.fromkeys(each.model for each in table.of(task))
        remarks = [note for model in models for note in notes.remarks(table, table.of(task, model=model))]
        glossary = [note for note in notes.glossary(scores.scorer, [task], last.columns) if note not in explained]
        explained.update(glossary)
        last.notes = [
            *glossary,
            *last.notes,
            *(each.text for each in notes.metric_remarks(scores.scorer, records)),
            *task.notes,
            *dict.fromkeys(remarks),
            *notes.losses(table, table.of(task)),
        ]
    for board in scores.profiles:
        tables += [task_table(scores.scorer, board), abilities := ability_table(board)]
        remarks = [note for each in board.standings for note in notes.remarks(table, each.own)]
        remarks += notes.warnings(scores.scorer, board.group)
        remarks += [f"{each.model} is unranked: {each.unranked}." for each in board.standings if each.unranked]
        abilities.notes = [*abilities.notes, *remarks]
    return [*tables, *original_tables(against_originals(scores.scorer, scores.records)), usage_table(table)]


def slice_tables(
    scorer: Scorer, records: Sequence[Records], metric: str | None = None, name: Callable[[str], str] = str
) -> Iterator[Table]:
    """Of one task's records: its breakdown, a row per part, and its rank metric, a row per slice."""
    shown = [each for each in records if each.series.role in ("model", "baseline")]
    task, slices = shown[0].task, scorer.slices(shown[0])
    several = len({(each.condition, each.series.judge) for each in shown if each.series.role == "model"}) > 1
    names = [
        name(each.series.model) + f" {each.shown_as}" * (several and each.series.role == "model") for each in shown
    ]

    def cells(part: str) -> list[str]:
        return [_score(scorer, each, part).shown(task.digits) for each in shown]

    if task.breakdown:
        with suppress(HarnessError):
            rows = [[part, *cells(f"{task.breakdown}/{part}")] for part in scorer.parts(shown, task.breakdown) if part]
            yield Table(f"{task.title}: {task.breakdown} by part", ["part", *names], rows)
    if slices and "=" not in (metric := _columns(scorer, shown, metric or task.rank_metric)[0]):
        rows = [[piece, f"{len(members):,}", *cells(f"{metric}/{piece}")] for piece, members in slices.items()]
        yield Table(f"{task.title}: {metric} by {' and by '.join(task.slices)}", ["slice", "samples", *names], rows)


def _scores(scores: Scores, judge: str, records: Sequence[Records]) -> Table:
    table, scorer, task = scores.table, scores.scorer, records[0].task
    shown = [each for each in records if each.series.role != "check"]
    metrics = list(
        dict.fromkeys(part for name in (task.metrics[0], task.rank_metric) for part in _columns(scorer, shown, name))
    )
    failures = ["failed"] * any(each.failure_rate for each in shown)
    rows = [
        [
            "the real utterances"
            if each.series.role == "reference"
            else notes.model_name(table, table.of(task, model_id=each.series.model_id)),
            each.shown_as if each.series.role == "model" else "",
            *(_score(scorer, each, metric).shown(task.digits) for metric in metrics),
            f"{len(each):,}",
            f"{each.coverage:.0%}",
            *(f"{each.failure_rate:.0%}" for _ in failures),
        ]
        for each in shown
    ]
    remarks = [notes.interval_note(shown), *notes.legend(cell for row in rows for cell in row[:2])]
    for each in records:
        about = {
            "reference": (task.judge_metrics, "the real utterances, the ceiling for these scores"),
            "check": (task.check_metrics, f"{len(each.samples)} plain replies"),
        }
        names, texts = about.get(each.series.role, ([], ""))
        if names and (found := _score(scorer, each, names[0])).value is not None:
            remarks.append(f"On {texts}, the judge has {names[0]} {found}.")
        remarks += notes.judge_warning(scorer, each) if each.series.role == "reference" else []
        remarks += notes.habits(each)
    title = f"{task.title}: {len(task.scored):,} samples" + ("" if judge == NO_JUDGE else f", judged by {judge}")
    return Table(title, ["model", "condition", *metrics, "n", "coverage", *failures], rows, remarks, 2)


def _columns(scorer: Scorer, records: Sequence[Records], metric: str) -> list[str]:
    with suppress(HarnessError):
        return scorer.columns(records, metric)[:_MOST_PARTS]
    return [metric]


def _score(scorer: Scorer, records: Records, metric: str) -> Estimate:
    """A metric that fails leaves a gap in the table. `Results.problems` says why."""
    with suppress(HarnessError):
        return scorer.average([records], metric)
    return Estimate()
