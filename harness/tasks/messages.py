"""Builds a stage's messages for a sample. This is the one place that decides what a prompt may know."""

from collections.abc import Mapping
from typing import Any

from harness.model import Messages
from harness.output import Question
from harness.sample import Dialogue, Sample, Turn
from harness.tasks.dataset import Dataset
from harness.tasks.prompts import History, Line, WideLine
from harness.tasks.samples import visible
from harness.tasks.schema import UTTERANCE
from harness.tasks.stages import Stage


class Prompter:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self._task = dataset, dataset.task
        self._latest: tuple[Sample | None, History] = None, History()
        self._shots: dict[tuple[str, str, str], Messages] = {}
        config = self._task.config
        self._with_examples = {
            name for name, stage in self._task.stages.items() if stage.scored and not stage.config.needs
        }
        if config.num_fewshot and not self._with_examples:
            problem = f"{config.task} has no stage that examples could be given for: one that is scored against gold"
            raise self._task.document.error(("num_fewshot",), problem)

    def history(self, sample: Sample) -> History:
        """A sample's calls are laid out side by side, so the latest history is kept for the next."""
        if self._latest[0] is not sample:
            lines = [self._wide(turn) if turn.fields else Line(turn.speaker, turn.text) for turn in sample.history]
            self._latest = sample, History(lines)
        return self._latest[1]

    def own_text(self, stage: Stage, sample: Sample, given: Mapping[str, Any]) -> str:
        """What a stage with `input` is about."""
        if source := stage.config.input_template:
            return self._task.templates.render(source, self._names(stage, sample, given, 0))
        if stage.config.input == UTTERANCE and sample.is_turn:
            return sample.turn.text
        value = {**sample.meta, **sample.fields}.get(stage.config.input or "")
        return "" if value is None else str(value)

    def context(self, stage: Stage, sample: Sample, given: Mapping[str, Any], dropped: int = 0) -> dict[str, Any]:
        """A template's names, with the history less its `dropped` oldest turns."""
        text = {"text": self.own_text(stage, sample, given)} if stage.config.input else {}
        return self._names(stage, sample, {**text, **given}, dropped)

    def _names(self, stage: Stage, sample: Sample, given: Mapping[str, Any], dropped: int) -> dict[str, Any]:
        config = self._task.config
        context = {"choices": sample.choices, **sample.fields, **config.vars}
        if stage.config.sees_target:
            context = {"target": sample.gold, "gold": sample.gold} | context | dict(sample.meta)
            context |= {"target": sample.turn.text} if sample.is_turn else {}
        if sample.is_turn:
            history = self.history(sample)
            context |= {"history": History(history[dropped:]) if dropped else history, "speaker": sample.turn.speaker}
        return context | {"labels": self.dataset.labels, "scale": config.scale, **given}

    def messages(
        self, stage: Stage, sample: Sample, given: Mapping[str, Any], question: Question, dropped: int = 0
    ) -> Messages:
        shots = []
        if self._task.config.num_fewshot and stage.name in self._with_examples:
            shots = [each for example in self.dataset.examples(sample) for each in self._shot(stage, example, question)]
        context = self.context(stage, sample, {**given, **question.names}, dropped)
        system = [self._message(stage, "system", context)] if stage.config.system else []
        return [*system, *shots, self._message(stage, "user", context, question.ending)]

    def blinded(self, stage: Stage, sample: Sample) -> Sample:
        """The sample as a procedure gets it: with no more than the stage's template may read."""
        if stage.config.sees_target:
            return sample
        turns = [
            Turn(each.speaker, each.text, fields=visible(self._task, each.fields or {})) for each in sample.history
        ]
        turns += [
            Turn(sample.turn.speaker, sample.turn.text if stage.config.input == UTTERANCE else "")
        ] * sample.is_turn
        dialogue = Dialogue(sample.dialogue.id, turns)
        return Sample(dialogue, sample.index, sample.id, sample.cluster, sample.fields, sample.choices)

    def _message(self, stage: Stage, role: str, context: Mapping[str, Any], ending: str = "") -> dict[str, str]:
        template = (stage.config.system if role == "system" else stage.config.template) or ""
        return {"role": role, "content": self._task.templates.render(template, context, stage.config.verbatim) + ending}

    def _shot(self, stage: Stage, example: Sample, asked: Question) -> Messages:
        if (name := (stage.name, example.id, asked.part)) not in self._shots:
            output = self.dataset.outputs[stage.name]
            question = next((each for each in output.questions(example) if each.part == asked.part), asked)
            context = self.context(stage, example, question.names)
            self._shots[name] = [
                self._message(stage, "user", context, question.ending),
                {"role": "assistant", "content": output.example(example, question)},
            ]
        return self._shots[name]

    def _wide(self, turn: Turn) -> Line:
        line = WideLine(turn.speaker, turn.text)
        vars(line).update(visible(self._task, turn.fields or {}))
        return line
