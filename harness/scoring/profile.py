"""Puts unlike tasks on one scale, from 0 for the task's floor to 100 for gold, and averages them by ability."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from harness.base.errors import HarnessError, unknown
from harness.scoring.groups import PROFILE, Group
from harness.scoring.records import Records
from harness.scoring.scorer import Measured, Scorer


class ProfileScorer(Scorer):
    """Its metrics are `profile` and `profile/ABILITY`. Both ends of the scale are resampled with the model's score."""

    def __init__(self, plain: Scorer, group: Group) -> None:
        super().__init__(plain.registry, plain.resamples)
        self._plain, self._group, self._scaled = plain, group, cache(self._scale)
        self.names = [*(f"{PROFILE}/{ability}" for ability in group.profile), PROFILE]

    def columns(self, among: Sequence[Records], name: str) -> list[str]:
        if name not in self.names:
            raise HarnessError(unknown("metric", name, self.names))
        return [name]

    def higher_is_better(self, name: str) -> bool:
        return True

    def weights(self, among: Sequence[Records], name: str) -> dict[str, float]:
        """Abilities count equally, as do the entries of an ability, and the tasks of an entry."""
        shares, wanted = Counter[str](), name.partition("/")[2]
        for ability, entries in self._group.profile.items():
            for tasks in entries if wanted in ("", ability) else ():
                shares.update(dict.fromkeys(tasks, 1 / len(entries) / len(tasks)))
        return {each.task.id: shares[each.task.name] for each in among}

    def floor(self, records: Records) -> Records | None:
        """The answers of the task's floor, on the same samples."""
        found = self._group.floors.get(records.task.id)
        return found and found.where(np.isin(found.sample, records.sample))

    def measure(self, records: Records, name: str, pairing: str | None = None) -> Measured | None:
        return self._scaled(records)

    def _scale(self, records: Records) -> Measured | None:
        perfect = replace(
            records,
            predicted=records.gold,
            value=records.gold_value,
            ratings=records.gold_ratings,
            failed=np.zeros(len(records), bool),
        )
        metric = self._plain.columns([records], records.task.rank_metric)[0]
        own, low, high = (
            each and self._plain.measure(each, metric) for each in (records, self.floor(records), perfect)
        )
        if not (own and low and high):
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            return 100 * (own[0] - low[0]) / (high[0] - low[0]), own[1]


def scorer_for(scorer: Scorer, group: Group) -> Scorer:
    return ProfileScorer(scorer, group) if group.profile else scorer
