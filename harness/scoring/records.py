"""What a metric reads: the scored answers of one model, judge and condition, as rows or as columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.store.sheets import TaskSheet

Array = NDArray[Any]
PAIRINGS = ("speaker", "adjacent")


@dataclass(frozen=True, slots=True)
class Record:
    sample_id: str
    cluster: int
    """The dialogue's number. Near-duplicates share one."""
    gold: str | None
    predicted: str | None
    previous: str | None
    """The speaker's previous gold label."""
    text: str | None
    """The reply that was judged."""
    target: str
    """The real utterance."""
    ratings: Sequence[float] | None
    gold_ratings: Sequence[float] | None


@dataclass(frozen=True)
class Records:
    """Columns with one entry per scored answer. Labels are indices into `labels`, and -1 where there is none."""

    task: TaskSheet
    labels: Sequence[str]
    """The task's labels, then any other that was predicted."""
    cluster_count: int
    sample: Array
    """Indices into `task.scored`."""
    cluster: Array
    gold: Array
    predicted: Array
    previous: Array
    adjacent: Array
    text: Array
    ratings: Array | None = None
    gold_ratings: Array | None = None
    """The corpus's ratings or, where it has none, the judge's ratings of the real utterance."""
    context_ratings: Array | None = None
    """The judge's ratings of the turn before."""
    start: Array | None = None
    """For a transition metric, the gold label that the transition starts from."""

    def __len__(self) -> int:
        return len(self.sample)

    def __iter__(self) -> Iterator[Record]:
        names = [*self.labels, None]
        for index in range(len(self)):
            sample = self.task.scored[self.sample[index]]
            ratings, gold_ratings = (
                None if each is None else each[index].tolist() for each in (self.ratings, self.gold_ratings)
            )
            gold, predicted, previous = (names[each[index]] for each in (self.gold, self.predicted, self.previous))
            text, target = self.text[index], self.task.target(sample)[1]
            yield Record(
                sample, int(self.cluster[index]), gold, predicted, previous, text, target, ratings, gold_ratings
            )

    def where(self, keep: Array) -> "Records":
        if keep.all():
            return self
        columns = {each.name: getattr(self, each.name) for each in fields(self)}
        kept: dict[str, Any] = {name: value[keep] for name, value in columns.items() if isinstance(value, np.ndarray)}
        return replace(self, **kept)

    def paired(self, pairing: str) -> "Records":
        """Those that have an earlier label under this pairing, with that label as `start`."""
        start = self.previous if pairing == "speaker" else self.adjacent
        return replace(self, start=start).where(start >= 0)

    def valence(self, labels: Array) -> Array:
        return np.array([self.task.valence[label] for label in self.labels])[labels]

    def tally(self, codes: Array, size: int) -> Array:
        """Per dialogue, how often each code from 0 to `size` occurs: shape (dialogues, size)."""
        counts = np.bincount(self.cluster * size + codes, minlength=self.cluster_count * size)
        return counts.reshape(self.cluster_count, size)

    def total(self, *columns: Array) -> Array:
        """Per dialogue, the sums of these columns or blocks of columns, side by side."""
        values = np.column_stack(columns).astype(float)
        return np.column_stack([np.bincount(self.cluster, column, self.cluster_count) for column in values.T])
