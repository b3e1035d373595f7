"""For a paper: one table with a column per task, a paragraph on the method, and the works to cite."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

from harness.present.tables import Table
from harness.scoring.profile import scorer_for
from harness.scoring.ranking import Board
from harness.scoring.scorer import Scorer
from harness.scoring.statistics import Estimate
from harness.scoring.table import AnswerTable
from harness.store.runs import NO_JUDGE, TaskRun


def paper_table(scorer: Scorer, boards: Sequence[Board], name: Callable[[str], str] = str) -> Table:
    """A profile has a column per ability instead."""
    everyone = [each for board in boards for each in board.standings]
    entrants = list(dict.fromkeys(each.model for each in sorted(everyone, key=lambda each: not each.is_model)))
    columns, rows, bold = ["model"], [[name(each)] for each in entrants], []
    for board in boards:
        group, sign = board.group, scorer_for(scorer, board.group).higher_is_better(board.metric)
        values = {
            each.model: {key: score.value for key, score in each.by_ability.items()} or dict(each.by_task)
            for each in board.standings
        }
        for each in board.standings if group.name else ():
            values[each.model][group.name] = each.score.value
        for key in values[board.standings[0].model]:
            judges = f", by {' and '.join(group.judges)}" * (
                len({tuple(each.group.judges) for each in boards} - {()}) > 1 and bool(group.judges)
            )
            columns.append(key if group.profile else f"{key} ({board.metric}{judges})")
            cells = [Estimate(values.get(each, {}).get(key)) for each in entrants]
            ranked = {
                at: value
                for at, cell in enumerate(cells)
                if (value := cell.value) is not None
                and any(each.rank and each.model == entrants[at] for each in board.standings)
            }
            best = (max if sign else min)(ranked.values(), default=None)
            bold += [(at, len(columns) - 1) for at, value in ranked.items() if value == best]
            for row, cell in zip(rows, cells, strict=True):
                row.append(cell.shown(group.digits))
    note = "Bold is the best ranked model, which may be tied with others."
    return Table("Scores by task", columns, rows, [note], 1, bold)


def bibliography(tasks: Sequence[TaskRun]) -> str:
    return "\n\n".join(dict.fromkeys(entry for task in tasks for entry in task.citations))


def methods(table: AnswerTable, resamples: int) -> str:
    """Plain text but for its `\\cite` commands."""
    tasks, models = list(table.tasks.values()), [each for each in table.series if each.role == "model"]
    tested = dict.fromkeys(_named(each.model, each.provenance.get("model", {})) for each in models)
    judges = dict.fromkeys(
        _named(each.judge, each.provenance.get("judge", {})) for each in models if each.judge != NO_JUDGE
    )
    seeds = sorted({str(task.protocol.get("seed")) for task in tasks})
    sentences = [
        f"We evaluated {_series(list(tested))} with affect-harness {version('affect-harness')} on "
        f"{_series([_task(table, task) for task in tasks])}, with seed {_series(seeds)}.",
        *[f"Written replies were judged by {_series(list(judges))}."] * bool(judges),
        *["Conditions with hindsight draw on the target, and decide no rank."]
        * any(marks["hindsight"] for task in tasks for marks in task.conditions.values()),
        "For ranking, an answer that a model failed to give counts as its worst, and a sample that is missing for one "
        "model is left out for all.",
        f"Intervals are 95% percentile intervals from {resamples:,} resamples of whole dialogues or clusters. Models "
        "are compared by paired tests on those resamples, with Holm's correction.",
        *["Sampling stopped once ranks were settled, and tests and intervals follow Pocock's boundary."]
        * any(task.caution > 1 for task in tasks),
    ]
    return " ".join(sentences)


def _named(shown: str, facts: dict[str, Any]) -> str:
    """With what an alias hides, and what pins the model down."""
    name = ":".join(str(facts[key]) for key in ("plugin", "name") if facts.get(key))
    details = [name] * (name not in shown) + [f"revision {str(facts.get('revision'))[:7]}"] * bool(
        facts.get("revision")
    )
    details += [str(facts.get("dtype"))] * bool(facts.get("dtype"))
    return shown + f" ({', '.join(details)})" * bool(details)


def _task(table: AnswerTable, task: TaskRun) -> str:
    keys = [entry.partition("{")[2].partition(",")[0].strip() for entry in task.citations]
    stages = task.protocol.get("stages", {})
    own = {each.stage for each in table.of(task, role="model") if each.judge == NO_JUDGE} or set(task.conditions)
    settings = [stages[name]["settings"] for name in sorted(own) if "settings" in stages.get(name, {})]
    details = [
        f"{len(task.scored):,} samples" + f" of {task.available:,}" * (len(task.scored) < task.available),
        *dict.fromkeys(
            f"temperature {each['temperature']:g}, at most {each['max_gen_toks']:,} tokens" for each in settings
        ),
        *(
            f"{count} {what}"
            for key, what, least in (("repeats", "repeats", 1), ("num_fewshot", "examples", 0))
            if (count := task.protocol.get(key) or 0) > least
        ),
        f"ranked by {task.rank_metric}",
    ]
    return task.name + rf" \cite{{{','.join(keys)}}}" * bool(keys) + f" ({'; '.join(details)})"


def _series(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
