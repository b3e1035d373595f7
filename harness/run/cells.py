"""The nodes of a run's graph. A cell is one answer: one stage of one sample, from one backend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.base.hashing import digest
from harness.interfaces import Evaluator, Utterance
from harness.model import Reply, Request
from harness.run.answers import one_turn
from harness.run.backends import Backend
from harness.sample import Sample
from harness.tasks.dataset import Dataset
from harness.tasks.stages import Stage

_NO_INPUTS: Mapping[str, "Cell"] = {}


@dataclass(frozen=True, eq=False)
class Job:
    """What the cells of one stage and backend have in common."""

    dataset: Dataset
    stage: Stage
    backend: Backend
    dimension: str | None = None
    """A language model rates one dimension per call."""


@dataclass(eq=False, slots=True)
class Cell:
    job: Job | None
    """None for a text that is given, not generated."""
    sample: Sample
    repeat: int = 0
    inputs: Mapping[str, "Cell"] = field(default_factory=lambda: _NO_INPUTS)
    """The cells whose texts the template reads, by the name that it knows them under."""
    dependents: list["Cell"] = field(default_factory=list)
    status: str = "pending"
    text: str = ""
    key: str | None = None
    reply: Reply | None = None

    @classmethod
    def given(cls, sample: Sample, text: str | None) -> "Cell":
        return cls(None, sample, status="ok" if text else "empty", text=text or "")

    def request(self, dropped: int = 0, stand_in: str = "") -> Request:
        """The call that answers this cell. `stand_in` takes the place of inputs that are not there yet."""
        job, sample = self.job, self.sample
        assert job is not None
        dataset, stage = job.dataset, job.stage
        given = {name: cell.text or stand_in for name, cell in self.inputs.items()}
        if not job.backend.reads_prompts:
            return self._reading(job, given.get("text", sample.turn.text))
        choices: Sequence[str] = () if stage.output == "text" else tuple(dataset.labels)
        if stage.output == "ratings":
            given["statement"] = dataset.task.config.ratings.get(job.dimension or "", "")
            choices = [str(value) for value in dataset.task.config.scale] if job.dimension else choices
        messages = dataset.task.messages(stage, sample, dataset.labels, given, dropped)
        seed, settings = dataset.call_seed(sample, self.repeat), stage.settings
        knobs = (settings.temperature, settings.max_gen_toks, settings.top_p, settings.until)
        key = digest([job.backend.id, messages, knobs, seed, self.repeat, choices])
        return Request(messages, settings, seed, tuple(choices), sample.dialogue.id, key=key)

    def accept(self, key: str, reply: Reply) -> None:
        assert self.job is not None
        self.key, self.reply, self.status, self.text = key, reply, reply.status, reply.text
        if self.job.stage.judged and self.status == "ok":
            self.text = one_turn(reply.text, self.sample.turn.speaker, self.sample.history)
            self.status = "ok" if self.text else "empty"

    def _reading(self, job: Job, text: str) -> Request:
        sample = self.sample
        if isinstance(job.backend.plugin, Evaluator):
            history = list(job.dataset.task.history(sample))
            utterance = Utterance(text, sample.turn.speaker, history, job.dataset.cluster(sample))
        else:
            utterance = Utterance(text)
        key = digest([job.backend.id, text, utterance.speaker, utterance.history, utterance.cluster])
        return Request([{"role": "user", "content": text}], utterance=utterance, key=key)
