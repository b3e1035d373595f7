"""What a metric reads: one series of the answer table, as columns or as a `Record` per row."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.output import NO_ANSWER
from harness.sample import Sample
from harness.store.runs import Series, TaskRun

Array = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Record:
    sample_id: str
    cluster: int
    """The dialogue's or the cluster's number. Near-duplicates share one."""
    gold: Any
    predicted: Any
    """A label where there is one, and otherwise the value that the output type read."""
    previous: str | None
    """The speaker's previous gold label."""
    text: str | None
    """The reply that was judged."""
    target: str
    """The real utterance."""
    ratings: Sequence[float] | None
    gold_ratings: Sequence[float] | None
    failed: bool = False
    """The model gave no answer, so `predicted` and `ratings` hold the worst that it could have given."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """All of the sample's columns."""
    choices: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Records:
    """Columns with one entry per answer that counts. Labels are indices into `labels`, and -1 where there is none."""

    task: TaskRun
    series: Series
    samples: Sequence[Sample]
    labels: Sequence[str]
    """The task's labels, then any other value that is gold or was predicted; last, if it occurs, `NO_ANSWER`."""
    cluster_count: int
    seed: int
    """Of the resamples. Tasks on the same clusters share it, so their scores move together as they should."""
    statuses: Counter[str]
    """How many of the series' rows are `ok`, `failed` and `missing`."""
    sample: Array
    """Indices into `samples`."""
    repeat: Array
    cluster: Array
    failed: Array
    gold: Array
    predicted: Array
    previous: Array
    value: Array
    """As `Record.predicted`."""
    gold_value: Array
    ratings: Array | None = None
    gold_ratings: Array | None = None
    """The corpus's ratings or, where it has none, the judge's ratings of the real utterance."""
    context_ratings: Array | None = None
    """The judge's ratings of the turn before."""
    scores: Array | None = None
    """Log-probabilities, a column for each of the task's labels."""
    has_labels: bool = False
    """Gold is one of a set of labels, or a list of them."""
    texts: Callable[[], Mapping[tuple[str, int], Any]] = dict
    counted: Mapping[tuple[str, int], Mapping[str, Sequence[float]]] = field(default_factory=dict)
    """Where a shared file left out the texts: what each metric that needs them counted in each."""
    audited: Array | None = None
    """Where scores are to be corrected: the raters' label, for the rows that have one."""
    imputed: Array | None = None
    """The same, with each other row given a label that the raters are likely to have given it."""
    trust: float = 1
    """The weight, from 0 to 1, that the judge's labels get in the correction."""

    def __len__(self) -> int:
        return len(self.sample)

    def __iter__(self) -> Iterator[Record]:
        names, texts = [*self.labels, None], self.text
        for at, (index, cluster, failed) in enumerate(
            zip(*map(np.ndarray.tolist, (self.sample, self.cluster, self.failed)), strict=True)
        ):
            sample = self.samples[index]
            rated = (None if each is None else each[at].tolist() for each in (self.ratings, self.gold_ratings))
            known = sample.id, cluster, self.gold_value[at], self.value[at], names[self.previous[at]], texts[at]
            yield Record(
                *known,
                sample.turn.text,
                next(rated),
                next(rated),
                failed,
                {**sample.fields, **sample.meta},
                sample.choices,
            )

    @property
    def condition(self) -> str:
        return self.series.condition or ""

    @property
    def shown_as(self) -> str:
        return self.condition + "†" * self.marked("hindsight")

    @property
    def text(self) -> Array:
        return np.fromiter(map(self.texts().get, self.names), object, len(self))

    @property
    def names(self) -> list[tuple[str, int]]:
        """Each row's sample id and repeat."""
        places = zip(self.sample.tolist(), self.repeat.tolist(), strict=True)
        return [(self.samples[index].id, repeat) for index, repeat in places]

    @property
    def row(self) -> Array:
        """A number for each pair of sample and repeat."""
        return np.asarray(self.sample * self.series.repeats + self.repeat)

    @property
    def coverage(self) -> float:
        """The share of the series' rows that hold an answer."""
        return self.statuses["ok"] / self.statuses.total()

    @property
    def failure_rate(self) -> float:
        return self.statuses["failed"] / self.statuses.total()

    @property
    def missing(self) -> float:
        """The share that is not counted, through no fault of the model's."""
        return self.statuses["missing"] / self.statuses.total()

    @property
    def choice_probability(self) -> float | None:
        """The mean probability that the model gave all the choices together, where it scored them."""
        return (
            None if self.scores is None or self.failed.all() else float(np.exp(self.scores[~self.failed]).sum(1).mean())
        )

    @property
    def no_answer(self) -> int | None:
        """The index of `NO_ANSWER` in `labels`."""
        return len(self.labels) - 1 if self.labels and self.labels[-1] == NO_ANSWER else None

    def marked(self, mark: str) -> bool:
        return self.task.conditions.get(self.condition, {}).get(mark, False)

    @property
    def columns(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def where(self, keep: Array) -> "Records":
        return self if keep.all() else self.take(keep)

    def take(self, rows: Array) -> "Records":
        return replace(self, **{name: each[rows] for name, each in self.columns.items()})

    def labelled(self, predicted: Array) -> "Records":
        """With these labels in place of its own."""
        return replace(self, predicted=predicted, value=np.array(self.labels, dtype=object)[predicted])

    def within(self, members: Array) -> "Records":
        """Those of the samples with these indices, whose clusters are then resampled among themselves."""
        names, numbers = np.unique([self.samples[index].cluster for index in members], return_inverse=True)
        cluster = np.full(len(self.samples), -1)
        cluster[members] = numbers
        return replace(self, cluster=cluster[self.sample], cluster_count=len(names)).where(cluster[self.sample] >= 0)

    def tally(self, codes: Array, size: int) -> Array:
        """Per cluster, how often each code from 0 to `size` occurs: shape (clusters, size)."""
        counts = np.bincount(self.cluster * size + codes, minlength=self.cluster_count * size)
        return counts.reshape(self.cluster_count, size)

    def total(self, *columns: Array) -> Array:
        """Per cluster, the sums of these columns or blocks of columns, side by side."""
        values = np.column_stack(columns).astype(float)
        return np.column_stack([np.bincount(self.cluster, column, self.cluster_count) for column in values.T])
