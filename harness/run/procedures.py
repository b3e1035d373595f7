"""Steps a procedure through one sample, turning what it asks into queries."""

import inspect
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.base.errors import HarnessError, describe, unknown
from harness.base.hashing import digest
from harness.base.options import check
from harness.model import Messages, Settings
from harness.output import FAILURES, UNANSWERED, Answer, Output
from harness.procedure import JUDGE
from harness.run.cells import Cell, Job, Query
from harness.sample import Sample
from harness.tasks.schema import GenerationKwargs
from harness.tasks.stages import TEXT


class Running:
    """It is the `Ask` that the procedure is given."""

    def __init__(self, cell: Cell, job: Job) -> None:
        assert job.stage.procedure is not None
        self._cell, self._job, self._procedure = cell, job, job.stage.procedure
        self.inputs: Mapping[str, Any] = cell.values
        self.settings = job.stage.settings
        self.seed = job.prompter.dataset.call_seed(cell.sample, cell.repeat)
        self.unused = Counter(job.most_calls(cell.sample))
        """By role, the calls that it may still make."""
        self.queries: dict[str, Query] = {}
        self._seen: Counter[str] = Counter()
        self._coroutine = self._run(job.prompter.blinded(job.stage, cell.sample))

    def __call__(
        self,
        prompt: str | Messages | None = None,
        *,
        role: str | None = None,
        output: str | None = None,
        output_kwargs: Mapping[str, Any] | None = None,
        sample: Sample | None = None,
        call: str | None = None,
        **generation_kwargs: Any,
    ) -> Query:
        cell, job, stage = self._cell, self._job, self._job.stage
        role, part = role or job.role, call or str(len(self.queries) + 1)
        if role not in job.backends:
            raise HarnessError(unknown("role", role, job.backends))
        if part in self.queries or self.unused[role] <= 0:
            problem = f"it names two calls '{part}'" if part in self.queries else "it asks more than its most_calls"
            raise HarnessError(problem)
        if prompt is None and not stage.config.template:
            raise HarnessError("it asks with no prompt, and the stage has no `template`")
        reader = job.output if prompt is None and output is None else self._output(output or TEXT, output_kwargs or {})
        about = replace(cell.sample, fields=sample.fields, choices=tuple(sample.choices)) if sample else cell.sample
        question, *others = reader.questions(about)
        if others:
            raise HarnessError(f"the output '{reader.name}' takes several calls, and `ask` makes one")
        if prompt is None and about.choices != cell.sample.choices and not question.ending:
            shown, usual = (job.prompter.messages(stage, each, self.inputs, question) for each in (about, cell.sample))
            if shown == usual:
                raise HarnessError("it changes the options, so the stage's template must show `choices`")
        messages = None if prompt is None else _messages(prompt, question.ending)
        settings = stage.settings if reader is job.output else self._settings(reader)
        settings = check(GenerationKwargs, generation_kwargs, "ask").over(settings)
        if not job.party(role):
            # A temperature for the stage's own question is worked out from `settings`, which has the run's in it.
            own, settings = settings.temperature, job.prompter.dataset.task.overrides.over(settings)
            settings = replace(settings, temperature=own) if prompt is None else settings
        same = digest([role, messages, about.fields, about.choices])
        self.queries[part] = Query(cell, job, role, question, part, about, reader, settings, messages, self._seen[same])
        self._seen[same] += 1
        self.unused[role] -= 1
        return self.queries[part]

    def messages(self) -> Messages:
        job, sample = self._job, self._cell.sample
        if not job.stage.config.template:
            raise HarnessError("it wants the stage's messages, and the stage has no `template`")
        return job.prompter.messages(job.stage, sample, self.inputs, job.output.questions(sample)[0])

    def render(self, template: str, **names: Any) -> str:
        prompter = self._job.prompter
        if template not in self._procedure.templates:
            raise HarnessError(f"list {template} in the procedure's `templates`")
        context = prompter.context(self._job.stage, self._cell.sample, {**self.inputs, **names})
        return prompter.dataset.task.templates.render(template, context)

    def advance(self) -> tuple[list[Query], Answer | None]:
        """Run until it must wait. Return what it has newly asked and, if it has ended, its answer."""
        before, answer = len(self.queries), None
        try:
            if any(each.answer and each.answer.status == "error" for each in self.queries.values()):
                self._coroutine.close()
                answer = Answer("error")
            elif not isinstance(self._coroutine.send(None), Query):
                raise HarnessError("it may await only what `ask` returns; start several calls, then await each")
        except StopIteration as end:
            answer = self._ended(end.value)
        except Exception as error:
            raise self._failure(error) from error
        return list(self.queries.values())[before:], answer

    async def _run(self, sample: Sample) -> Any:
        if not inspect.iscoroutinefunction(self._procedure.run):
            raise HarnessError("its `run` must be an `async def`")
        return await self._procedure.run(sample, self)

    def _ended(self, value: Any) -> Answer:
        failed = [each for each in self.queries.values() if each.answer and each.answer.status != "ok"]
        if value is None:
            value = failed[-1].answer if failed else Answer("unparsed")
        answer = value if isinstance(value, Answer) else self._job.output.of(value)
        try:
            answer = Answer(*json.loads(json.dumps(answer, allow_nan=False)))
        except (TypeError, ValueError) as error:
            raise self._failure(error) from error
        if answer.status not in FAILURES or self._job.stage.judges:
            return answer
        blamed = next((each for each in failed if each.answer is value), failed[-1] if failed else None)
        if blamed and self._job.party(blamed.role):
            return Answer("skipped")
        return Answer(UNANSWERED) if JUDGE in self._job.backends else answer

    def _output(self, name: str, given: Mapping[str, Any]) -> Output:
        dataset = self._job.prompter.dataset
        made = dataset.task.registry.subclass("output", name, Output)
        return dataset.told(made(name, check(made.Options, given, "output_kwargs")))

    def _settings(self, reader: Output) -> Settings:
        config = self._job.prompter.dataset.task.config
        if reader.closed:
            return reader.settings
        return self._job.stage.config.generation_kwargs.over(config.generation_kwargs.over(reader.settings))

    def _failure(self, error: Exception) -> HarnessError:
        name, sample = self._procedure.name, self._cell.sample.id
        return HarnessError(f"the procedure '{name}' failed on sample {sample}: {describe(error)}")


def _messages(prompt: str | Messages, ending: str) -> Messages:
    """A copy, since a procedure goes on adding to its transcript."""
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else [dict(each) for each in prompt]
    if not prompt or not all(isinstance(each.get(key), str) for each in messages for key in ("role", "content")):
        raise HarnessError("a prompt is a text, or messages that each have a `role` and a `content`; it is never empty")
    messages[-1]["content"] += ending
    return messages
