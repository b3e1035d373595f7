"""The nodes of a run's graph. A cell is one answer, and a query is one of the calls that it takes."""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from harness.base.hashing import digest, seeded
from harness.data.loading import MAX_TURN_CHARS
from harness.interfaces import Evaluator, Utterance
from harness.model import Messages, Place, Reply, Request, Settings
from harness.output import FAILURES, UNANSWERED, Answer, Output, Question
from harness.procedure import JUDGE, MODEL
from harness.run.backends import Backend
from harness.sample import Sample
from harness.store.runs import Series
from harness.tasks.messages import Prompter
from harness.tasks.prompts import History
from harness.tasks.stages import Stage

_NO_INPUTS: Mapping[str, "Cell"] = {}


@dataclass(eq=False)
class Job:
    """What the cells of one series have in common."""

    prompter: Prompter
    stage: Stage
    backends: Mapping[str, Backend]
    """By role."""
    latest: dict[tuple[str, str], tuple[str, Question, Messages]]
    """The last prompt of each stage and part, shared by all the task's jobs."""
    stands_in: bool = False
    """Another model has the place of the one under test."""

    @cached_property
    def output(self) -> Output:
        return self.prompter.dataset.outputs[self.stage.name]

    @cached_property
    def role(self) -> str:
        return self.stage.roles[0]

    def party(self, role: str) -> str:
        """Whom a call is charged to: "" for the model under test."""
        return "" if role == MODEL and not self.stands_in else JUDGE if role == JUDGE else self.backends[role].label

    def questions(self, sample: Sample) -> Sequence[Question]:
        """What is not a language model gives its whole answer at once."""
        return self.output.questions(sample) if self.backends[self.role].reads_prompts else [Question()]

    def shared_messages(self, sample: Sample, question: Question) -> Messages:
        """A prompt that reads no other stage is the same for every model and repeat, which are asked it in turn."""
        latest = self.latest.get(name := (self.stage.name, question.part))
        if latest is None or latest[:2] != (sample.id, question):
            latest = self.latest[name] = sample.id, question, self.prompter.messages(self.stage, sample, {}, question)
        return [dict(each) for each in latest[2]]

    def most_calls(self, sample: Sample) -> Mapping[str, int]:
        procedure = self.stage.procedure
        return procedure.most_calls(sample) if procedure else {self.role: len(self.questions(sample))}


@dataclass(eq=False, slots=True)
class Cell:
    series: Series | None
    """None for a fixed text that only a judge reads."""
    sample: Sample
    job: Job | None = None
    repeat: int = 0
    inputs: Mapping[str, "Cell"] = field(default_factory=lambda: _NO_INPUTS)
    """The cells whose values it reads, by the name that it knows them under."""
    answer: Answer | None = None
    """Given from the start where there is no job."""
    dependents: Sequence["Cell"] = ()
    queries: Sequence["Query"] = ()
    """While it is being answered."""

    @property
    def values(self) -> dict[str, Any]:
        return {name: cell.answer.value for name, cell in self.inputs.items() if cell.answer}

    def obstacle(self) -> Answer | None:
        """Why it cannot be asked, once all its inputs have ended."""
        failed = [
            (cell.job, cell.answer.status)
            for cell in self.inputs.values()
            if cell.answer and cell.answer.status != "ok"
        ]
        if any(status == "error" for _, status in failed):
            return Answer("error")
        if any(status == UNANSWERED or (job and not job.stands_in and status in FAILURES) for job, status in failed):
            return Answer(UNANSWERED)
        if failed:
            return Answer("skipped")
        job = self.job
        if job and job.stage.config.input and not job.prompter.own_text(job.stage, self.sample, self.values).strip():
            return Answer("blank")
        return None


@dataclass(eq=False, slots=True)
class Query:
    """A procedure awaits one for its answer."""

    cell: Cell
    job: Job
    role: str
    question: Question
    part: str
    sample: Sample
    output: Output
    settings: Settings
    messages: Messages | None = None
    """In place of the stage's template."""
    occurrence: int = 0
    """How often the cell has asked the same before."""
    reply: Reply | None = None
    answer: Answer | None = None

    @property
    def backend(self) -> Backend:
        return self.job.backends[self.role]

    def __await__(self) -> Generator["Query", None, Answer]:
        while self.answer is None:
            yield self
        return self.answer

    def request(self, dropped: int = 0, values: Mapping[str, Any] | None = None) -> Request:
        """`values` take the place of inputs that are not there yet."""
        cell, job, backend, question = self.cell, self.job, self.backend, self.question
        sample, dataset = self.sample, job.prompter.dataset
        given = cell.values if values is None else values
        if not backend.reads_prompts:
            text = str(given["text"]) if job.stage.judges else job.prompter.own_text(job.stage, sample, given)
            return self._reading(text)
        if self.messages or given or dropped or sample is not cell.sample:
            messages = self.messages or job.prompter.messages(job.stage, sample, given, question, dropped)
        else:
            messages = job.shared_messages(sample, question)
        seed, settings = dataset.call_seed(cell.sample, cell.repeat), self.settings
        seed = seeded(seed, self.occurrence) if self.occurrence else seed
        condition = cell.series.condition if cell.series else None
        place = Place(dataset.task.name, cell.sample.id, job.stage.name, condition, cell.repeat, self.part)
        knobs = (settings.temperature, settings.max_gen_toks, settings.top_p, settings.until)
        choices = question.choices if question.binding or backend.scores_choices else ()
        is_cued = backend.scores_choices and choices
        more = filter(None, (question.schema, is_cued and [question.cue], backend.reads_place and place))
        key = digest([backend.id, messages, knobs, seed, cell.repeat, choices, *more])
        group = sample.dialogue.id or sample.cluster
        request = Request(messages, settings, seed, choices, group, None, key, question.schema, question.cue, place)
        if stop := backend.stops_early and not choices and self.output.stop(sample):
            return replace(request, key=digest([key, stop.rule]), complete=stop.after_reasoning, whole_key=key)
        return request

    def _reading(self, text: str) -> Request:
        job, sample, text = self.job, self.sample, text[:MAX_TURN_CHARS]
        utterance, before = Utterance(text), '"",[],""'
        if isinstance(self.backend.plugin, Evaluator):
            history, cluster = (
                job.prompter.history(sample),
                job.prompter.dataset.corpus.clusters.get(sample.dialogue.id, sample.cluster),
            )
            utterance = Utterance(text, sample.turn.speaker, history, cluster)
            before = _context_json(utterance.speaker, history, cluster)
        key = digest(f'["{self.backend.id}",{json.dumps(text)},{before}]'.encode())
        return Request([{"role": "user", "content": text}], utterance=utterance, key=key)


@lru_cache(maxsize=4)
def _context_json(speaker: str, history: History, cluster: str) -> str:
    """Every text of a sample has the same, and it is most of what a key hashes."""
    return json.dumps([speaker, history, cluster], separators=(",", ":"))[1:-1]


def plain_queries(cell: Cell, job: Job) -> list[Query]:
    """Those of a stage that has no procedure."""
    sample, settings = cell.sample, job.stage.settings
    return [Query(cell, job, job.role, each, each.part, sample, job.output, settings) for each in job.questions(sample)]
