"""The answer table: a row per task, model, judge, condition, sample and repeat, read from the stored replies."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from harness.base.errors import HarnessError
from harness.base.options import check
from harness.model import Reply
from harness.output import FAILURES, UNANSWERED, Answer, Output, Terms, read_answer
from harness.plugin.registry import Registry
from harness.sample import Sample
from harness.store.database import THINKER, Linked, Store
from harness.store.runs import NO_JUDGE, Series, TaskRun
from harness.store.tally import Tally, tally

Rows = Mapping[tuple[str, int], Answer]
"""By sample and repeat. An answer that is absent has not been made yet."""
PENDING = Answer("pending")
UNREAD = "unread"
"""The status of an answer whose output type is missing or has failed."""


class AnswerTable:
    """Each series is read when it is first asked for."""

    def __init__(
        self, registry: Registry, tasks: Sequence[TaskRun], series: Sequence[Series], problems: Iterable[str] = ()
    ) -> None:
        self.registry, self.tasks, self.series = registry, {task.id: task for task in tasks}, list(series)
        self.problems = list(problems)
        self.counted: dict[Series, Mapping[tuple[str, int], Mapping[str, Sequence[float]]]] = {}
        """As `Records.counted`."""
        self._rows: dict[Series, Rows] = {}
        self.output = cache(self._output)
        self._tallies: dict[Series, Mapping[str, Tally]] = {}
        self._tally = cache(lambda series: tally(series, self._tallies))

    def rows(self, series: Series, links: Sequence[Linked] | None = None) -> Rows:
        if series not in self._rows:
            self._rows[series] = self._read(series, self.links(series) if links is None else links)
        return self._rows[series]

    def add(self, series: Series, rows: Rows, tallies: Mapping[str, Tally] | None = None) -> None:
        """Answers that come from no store, with what their calls used."""
        self.series.append(series)
        self._tallies[series] = tallies or {}
        self._rows[series] = rows

    def of(self, task: TaskRun, **wanted: object) -> list[Series]:
        """The task's series whose attributes have these values."""
        mine = (each for each in self.series if each.task == task.id)
        return [each for each in mine if all(getattr(each, name) == value for name, value in wanted.items())]

    def judged(self, series: Series) -> Series | None:
        """The texts that this series' verdicts are on, if a model wrote them."""
        own = self.of(self.tasks[series.task], model_id=series.model_id, stage=series.condition, condition=None)
        return own[0] if own else None

    def tally(self, series: Iterable[Series]) -> Mapping[str, Tally]:
        return self._tally(tuple(series))

    def links(self, series: Series) -> list[Linked]:
        with Store(series.store) as store:
            return store.linked(series.number)

    def thinks(self, series: Series) -> bool:
        return series.answerer in self._thinkers

    def read(self, series: Series, sample: str, replies: Mapping[str, Reply]) -> Answer:
        task = self.tasks[series.task]
        try:
            output, until = self.output(task, series.stage), task.outputs[series.stage]["until"]
            return read_answer(output, replies, task.samples[sample], until, self.thinks(series))
        except HarnessError as error:
            if not any(problem.startswith(f"{task.title}, {series.stage}:") for problem in self.problems):
                self.problems.append(f"{task.title}, {series.stage}: its replies cannot be read: {error}")
            return Answer(UNREAD)

    def gold(self, task: TaskRun, stage: str, sample: Sample) -> Answer:
        """In the form that the stage's answers have."""
        try:
            has_gold = sample.gold is not None or task.provenance.get("target")
            return self.output(task, stage).gold(sample) if has_gold else Answer()
        except (HarnessError, ValueError):  # its answers are unread too, or it has no use for this gold
            return Answer("ok", sample.gold)

    def _output(self, task: TaskRun, stage: str) -> Output:
        if (config := task.outputs.get(stage)) is None:
            return Output("", None, Terms(dict.fromkeys(task.labels, ""), dict.fromkeys(task.dimensions, "")))
        made = self.registry.subclass("output", config["name"], Output)
        return made(config["name"], check(made.Options, config["options"], config["name"]), Terms(**config["terms"]))

    @cached_property
    def _thinkers(self) -> set[str]:
        found = set()
        for path in {each.store for each in self.series if each.store}:
            with Store(path) as store:
                found |= {name for name, _ in store.documents(THINKER)}
        return found

    def _read(self, series: Series, links: Sequence[Linked]) -> Rows:
        prior, rows = self._prior(series), {}
        several: dict[tuple[str, int], dict[str, Reply]] = defaultdict(dict)
        given, known = cache(lambda text: Answer(*json.loads(text))), dict[int, Answer]()
        is_reused = self._reads_replies_alone(series)
        for sample, repeat, part, parts, value, reply in links:
            if value:
                rows[sample, repeat] = given(value)
            elif reply is None or not parts or prior is None:
                continue
            elif parts > 1:
                several[sample, repeat][part] = reply
                if len(several[sample, repeat]) == parts:
                    rows[sample, repeat] = self.read(series, sample, several.pop((sample, repeat)))
            elif is_reused and id(reply) in known:  # a judge gives the same few replies again and again
                rows[sample, repeat] = known[id(reply)]
            else:
                rows[sample, repeat] = known[id(reply)] = self.read(series, sample, {part: _corrected(reply, prior)})
        if (texts := series.condition and self.judged(series)) and self.thinks(texts):
            # That the model thinks unmarked may have come to light only after these texts were judged.
            rows |= {
                name: Answer(UNANSWERED)
                for name, each in self.rows(texts).items()
                if each.status in FAILURES and name in rows
            }
        return rows

    def _reads_replies_alone(self, series: Series) -> bool:
        with suppress(HarnessError):
            return not self.output(self.tasks[series.task], series.stage).reads_sample
        return False

    def _prior(self, series: Series) -> Sequence[float] | None:
        """The log of each label's mean probability on the calibration texts, if any. None until all have been tried."""
        task = self.tasks[series.task]
        found = self.of(task, role="calibration", judge_id=series.judge_id) if series.judge != NO_JUDGE else []
        if not found or series.role == "calibration" or not task.outputs:
            return ()
        answers = self.rows(found[0]).values()
        scored = [shares(each.scores) for each in answers if each.scores]
        if not scored or len(answers) < found[0].provenance["samples"]:
            return None
        return [math.log(max(sum(column) / len(scored), 1e-12)) for column in zip(*scored, strict=True)]


def shares(scores: Sequence[float]) -> list[float]:
    """Log-probabilities as shares of their sum."""
    top = max(scores)
    weights = [math.exp(score - top) for score in scores]
    return [weight / sum(weights) for weight in weights]


def _corrected(reply: Reply, prior: Sequence[float]) -> Reply:
    """The labels keep the probability that they have between them."""
    if not (prior and reply.scores):
        return reply
    total = max(sum(map(math.exp, reply.scores)), 1e-300)
    found = shares([score - shift for score, shift in zip(reply.scores, prior, strict=True)])
    return replace(reply, scores=[math.log(max(share * total, 1e-320)) for share in found])
