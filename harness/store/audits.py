"""Raters' labels for a sample of the judged replies, as a store keeps them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.base.hashing import digest
from harness.store.database import Store
from harness.store.runs import Series, TaskRun

_KIND = "audit"


def source_of(task: TaskRun, series: Series) -> str:
    """Names one model's replies under one condition, whatever the judge and however many samples were run."""
    return digest([task.protocol, series.model_id, series.condition])


def reply_id(source: str, sample: str, repeat: int, text: str) -> str:
    """It tells a rater nothing, and no spreadsheet takes it for a number."""
    return "r" + digest([source, sample, repeat, text])[:11]


@dataclass
class Rater:
    id: str
    name: str
    labels: dict[str, tuple[str, str, int, str]]
    """By the reply's id: its source, sample and repeat, and the label."""

    def store(self, path: Path) -> int:
        """Add these labels to the rater's earlier ones, and return how many of those they changed."""
        with Store(path, writing=True) as store, store.together(writing=True):
            earlier = dict(store.documents(_KIND)).get(self.id, {}).get("labels", {})
            store.put(_KIND, self.id, {"name": self.name, "labels": earlier | self.labels})
        return sum(name in earlier and earlier[name][-1] != each[-1] for name, each in self.labels.items())


def stored_raters(paths: Iterable[Path]) -> Mapping[str, Rater]:
    found: dict[str, Rater] = {}
    for path in paths:
        with Store(path) as store:
            for name, body in store.documents(_KIND):
                found.setdefault(name, Rater(name, body["name"], {})).labels |= body["labels"]
    return found
