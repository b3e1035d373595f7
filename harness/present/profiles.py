"""A profile as tables: the tasks behind it, and each model's abilities."""

from collections.abc import Callable
from statistics import fmean

from harness.present import notes
from harness.present.tables import Table
from harness.scoring.groups import PROFILE
from harness.scoring.profile import ProfileScorer
from harness.scoring.ranking import Board
from harness.scoring.scorer import Scorer


def ability_table(board: Board, name: Callable[[str], str] = str) -> Table:
    group, standings = board.group, board.standings
    rows = [[ability, *(each.by_ability[ability].shown(1) for each in standings)] for ability in group.profile]
    rows += [["overall", *(each.score.shown(1) for each in standings)]] * (board.metric == PROFILE)
    remarks = [
        "0 is chance or, for ratings, the best constant answer; 100 is a perfect score. Below 0 is worse than that.",
        notes.interval_note([each for model in group.models for each in group.deciding(model)]),
    ]
    return Table(f"Profile on {group.title}", ["ability", *(name(each.model) for each in standings)], rows, remarks)


def task_table(scorer: Scorer, board: Board, name: Callable[[str], str] = str) -> Table:
    group, rows, warnings = board.group, [], []
    profile, tasks = ProfileScorer(scorer, group), {task.name: task for task in group.tasks}
    order = [
        (ability, tasks[task]) for ability, entries in group.profile.items() for entry in entries for task in entry
    ]
    for ability, task in order:
        for model in group.models:
            used = [each for each in group.deciding(model) if each.task is task]
            if not used:
                continue
            metric, floor = scorer.columns(used, task.rank_metric)[0], profile.floor(used[0])
            values = (scorer.average(each, metric).value for each in (used, [floor] if floor else []))
            rows.append(
                [
                    *(ability, task.title, *[name(model)] * (len(group.models) > 1), metric),
                    *("-" if value is None else f"{value:.{task.digits}f}" for value in values),
                    profile.average(used, PROFILE).shown(1),
                    f"{fmean(each.coverage for each in used):.0%}",
                ]
            )
            habits = (note for each in used for note in notes.habits(each) if note.startswith("Warning"))
            warnings += [note.replace("Warning:", f"Warning: on {task.title},") for note in habits]
    names = ["ability", "task", *["model"] * (len(group.models) > 1), "metric"]
    remarks = [*warnings, "`leaderboard -t TASK` gives a task's published score, baselines and slices."]
    return Table(
        f"The tasks of {group.name}", [*names, "score", "floor", "scaled", "coverage"], rows, remarks, len(names)
    )
