"""What a run stores besides its calls: enough to read and score them again with no model and no corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.base.hashing import digest
from harness.sample import Dialogue, Sample, Turn

NO_JUDGE = "none"
BASELINE = "baseline"
Role = Literal["model", "baseline", "reference", "context", "calibration", "check"]
"""Whose texts or answers they are. The last four are fixed texts that tell how the judge behaves."""
_SAMPLE_FIELDS = [each.name for each in fields(Sample)][1:]


@dataclass(eq=False)
class TaskRun:
    """One task as it was run. Two with the same `id` had the same data, samples, prompts, settings and seed."""

    id: str
    name: str
    protocol: dict[str, Any]
    """All that can change a score, apart from the limit."""
    samples: dict[str, Sample]
    scored: list[str]
    """Ids of the run's samples. `samples` also holds donors, and those that judges are calibrated and checked on."""
    conditions: dict[str, dict[str, bool]]
    """For each: `hindsight`, `control` and `judged`."""
    metrics: list[str]
    rank_metric: str
    labels: list[str] = field(default_factory=list)
    valence: dict[str, int] = field(default_factory=dict)
    dimensions: list[str] = field(default_factory=list)
    scale: Sequence[float] = (1, 5)
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each stage: the `name`, `options` and `terms` of its output type, and its stop strings as `until`."""
    checked: list[str] = field(default_factory=list)
    check_metrics: list[str] = field(default_factory=list)
    slices: list[str] = field(default_factory=list)
    floor: str = ""
    """The name of the baseline that is 0 in a profile."""
    breakdown: str | None = None
    digits: int = 3
    caution: float = 1
    """Where its size was chosen by looking at the scores: how many times too small a plain p-value is."""
    judge_metrics: list[str] = field(default_factory=list)
    hypotheses: dict[str, dict[str, Any]] = field(default_factory=dict)
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)
    published: list[dict[str, Any]] = field(default_factory=list)
    meanings: dict[str, list[str]] = field(default_factory=dict)
    """For each stage that has them, its title and its meaning."""
    description: str = ""
    citations: list[str] = field(default_factory=list)
    """BibTeX entries."""
    available: int = 0
    """How many samples a run with no limit has."""
    notes: list[str] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    original: str | None = None
    """The name of the task whose samples it asks in an altered form."""
    variant: str = ""
    """What tells it from other loaded runs of the same name."""

    @property
    def title(self) -> str:
        return f"{self.name} [{self.variant}]" if self.variant else self.name

    @property
    def names(self) -> set[str]:
        """Those by which a user can choose it."""
        return {self.name, self.title, *self.groups}

    def to_json(self) -> dict[str, Any]:
        dialogues = {each.dialogue.id: each.dialogue for each in self.samples.values()}
        return vars(self) | {
            "samples": [
                [each.dialogue.id, *(getattr(each, name) for name in _SAMPLE_FIELDS)] for each in self.samples.values()
            ],
            "dialogues": [
                [each.id, [(turn.speaker, turn.text) for turn in each.turns], each.split] for each in dialogues.values()
            ],
        }

    @classmethod
    def from_json(cls, body: dict[str, Any]) -> "TaskRun":
        dialogues = {
            name: Dialogue(name, [Turn(*turn) for turn in turns], split) for name, turns, split in body.pop("dialogues")
        }
        samples = [Sample(dialogues[dialogue], *rest) for dialogue, *rest in body["samples"]]
        body["samples"] = {each.id: each for each in samples}
        return cls(**body)


@dataclass(eq=False)
class Series:
    """Names one run of answers in the table: one subject's at one stage, or one judge's on one of its conditions."""

    task: str
    role: Role
    model: str
    model_id: str
    stage: str
    condition: str | None = None
    """None for a stage that only feeds others or the judge."""
    judge: str = NO_JUDGE
    judge_id: str = NO_JUDGE
    repeats: int = 1
    answerer: str = ""
    """The id of the model whose replies these are."""
    gold_history: bool = False
    self_judged: bool = False
    provenance: dict[str, Any] = field(default_factory=dict)
    store: Path | None = None
    number: int = 0
    """Its place in that store."""

    @cached_property
    def id(self) -> str:
        return digest([self.task, self.model_id, self.judge_id, self.stage, self.condition])

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[:-2]}


class Link(NamedTuple):
    """Ties an answer to one of its calls, or holds an answer that no reply can be read for."""

    series: int
    sample: str
    repeat: int
    part: str = ""
    parts: int = 1
    """How many links the whole answer has. It is 0 on a procedure's calls, which one more link with `given` ends."""
    call: int | None = None
    party: str = ""
    """Who answered: the model under test, `judge`, or another model by its label."""
    given: str | None = None
    """An `Answer` as JSON."""
