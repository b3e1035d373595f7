"""What a run leaves in the store besides its calls: enough to score it again with no model and no corpus."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from harness.base.hashing import digest
from harness.model import Reply

NO_JUDGE = "none"
REFERENCE = "reference"
BASELINE = "baseline"
Role = Literal["model", "baseline", "reference", "context", "calibration"]


class SampleRow(NamedTuple):
    dialogue: str
    position: int
    cluster: str
    gold: str | None
    previous: str | None
    """The speaker's previous gold label."""
    adjacent: str | None
    """The preceding turn's gold label, where that turn is a sample of the task too."""
    ratings: Sequence[float] | None


class Outcome(NamedTuple):
    sample: str
    repeat: int
    stage: str
    condition: str | None
    """None for a stage that only feeds others, and for a donor's text."""
    keys: Sequence[str]
    status: str
    """A call's status, or `pending` (not made yet) or `skipped` (something that it needs has no answer)."""
    text: str | None = None
    label: str | None = None
    ratings: Sequence[float] | None = None
    cut: bool = False


@dataclass
class TaskSheet:
    """One task as it was run. Sheets with the same `id` had the same data, samples, prompts, settings and seed."""

    id: str
    protocol: str
    """The same, apart from the limit."""
    name: str
    labels: list[str]
    valence: dict[str, int]
    dimensions: list[str]
    conditions: dict[str, dict[str, bool]]
    """For each: `hindsight`, `control` and `judged`."""
    repeats: int
    scored: list[str]
    """Ids of the run's samples. `samples` also holds donors and calibration samples from outside the limit."""
    samples: dict[str, SampleRow]
    dialogues: dict[str, list[tuple[str, str]]]
    metrics: list[str]
    judge_metrics: list[str]
    rank_metric: str
    hypotheses: dict[str, dict[str, Any]]
    published: list[dict[str, Any]]
    notes: list[str]
    provenance: dict[str, Any]

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "TaskSheet":
        return cls(**{**body, "samples": {name: SampleRow(*row) for name, row in body["samples"].items()}})

    def target(self, sample: str) -> tuple[str, str]:
        """The speaker and the real utterance."""
        row = self.samples[sample]
        return self.dialogues[row.dialogue][row.position]

    def history(self, sample: str) -> list[tuple[str, str]]:
        row = self.samples[sample]
        return self.dialogues[row.dialogue][: row.position]


@dataclass
class Tally:
    """What a sheet's calls used, and what was unusual about them."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars; None if any call's price is unknown."""
    cut: int = 0
    shortened: int = 0
    deviations: list[str] = field(default_factory=list)
    sent: list[Mapping[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, replies: Iterable[Reply]) -> "Tally":
        tally = cls()
        for reply in replies:
            tally.calls += 1
            tally.cut += reply.cut and reply.status == "ok"
            tally.shortened += reply.dropped_turns > 0
            if reply.usage:
                tally.input_tokens += reply.usage.input_tokens
                tally.output_tokens += reply.usage.output_tokens
            if reply.status != "error" and tally.cost is not None:
                tally.cost = None if reply.cost is None else tally.cost + reply.cost
            tally.deviations += [each for each in reply.deviations if each not in tally.deviations]
            if reply.sent and reply.sent not in tally.sent:
                tally.sent.append(reply.sent)
        return tally


@dataclass
class Sheet:
    """One subject's own outputs on a task (judge `none`), or one judge's verdicts on them."""

    task: str
    role: Role
    model: str
    model_id: str
    judge: str = NO_JUDGE
    judge_id: str = NO_JUDGE
    outcomes: list[Outcome] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    gold_history: bool = False
    self_judged: bool = False
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return digest([self.task, self.model_id, self.judge_id])

    @property
    def progress(self) -> int:
        return sum(outcome.status not in ("pending", "error", "skipped") for outcome in self.outcomes)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "tally": vars(self.tally)}

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "Sheet":
        return cls(**{**body, "outcomes": [Outcome(*row) for row in body["outcomes"]], "tally": Tally(**body["tally"])})
