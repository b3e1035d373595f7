"""Decides which samples a ranking rests on, so that every entrant is scored on the same."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from harness.scoring.records import Array, Records

MAX_MISSING = 0.1


def missing_share(records: Sequence[Records]) -> float:
    """On the task that lacks most."""
    tasks = {each.task for each in records}
    return max((fmean(each.missing for each in records if each.task is task) for task in tasks), default=0.0)


def is_thin(records: Sequence[Records]) -> bool:
    return missing_share(records) > MAX_MISSING + 1e-9


def on_the_same_samples(
    entrants: Mapping[str, list[Records]], deciding: Mapping[str, list[Records]]
) -> dict[str, list[Records]]:
    """What is missing for one entrant is left out for all models. One that lacks too much does not get that say.

    `deciding` holds the records behind each model's rank. A baseline's gap takes a sample out of every condition.
    """
    rows: dict[tuple[str, str, str], list[Array]] = defaultdict(list)
    samples: dict[str, list[Array]] = defaultdict(list)
    for name, records in entrants.items():
        is_model, used = name in deciding, deciding.get(name, records)
        for each in () if is_thin(used) else records:
            if each.missing and not is_model:
                samples[each.task.id].append(each.sample)
            elif each.missing and (each in used or not is_thin([each])):
                rows[each.task.id, each.series.judge_id, each.condition].append(each.row)

    def kept(each: Records) -> Records:
        keep = [np.isin(each.row, other) for other in rows[each.task.id, each.series.judge_id, each.condition]]
        keep += [np.isin(each.sample, other) for other in samples[each.task.id]]
        return each.where(np.all(keep, axis=0)) if keep and each.series.role == "model" else each

    return {name: [kept(each) for each in records] for name, records in entrants.items()}
