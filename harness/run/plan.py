"""Lays out the cells of one task for every model and judge, each in its series of the answer table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness.base.errors import HarnessError, describe
from harness.base.hashing import digest
from harness.interfaces import Prediction
from harness.output import Answer
from harness.procedure import JUDGE, MODEL
from harness.run.backends import Backend
from harness.run.cells import Cell, Job
from harness.sample import Sample
from harness.store.runs import BASELINE, Role, Series
from harness.tasks.dataset import Dataset
from harness.tasks.messages import Prompter
from harness.tasks.stages import Stage


class Plan:
    def __init__(
        self,
        task_id: str,
        dataset: Dataset,
        models: Sequence[Backend],
        judges: Sequence[Backend],
        origins: Mapping[str, Backend | Mapping[str, str]],
        repeats: int,
    ) -> None:
        """`origins` play a role, or stand in for the model at a stage: backends, or ready-made texts by sample id."""
        self.dataset, self.judges, self.origins = dataset, judges, origins
        self.cells: list[Cell] = []
        self._task_id, self._prompter, self._judging = task_id, Prompter(dataset), dataset.task.judging
        self._jobs: dict[tuple[Series, str, str | None, Backend | None], tuple[Series, Job | None]] = {}
        self._latest: dict[tuple[str, str], Any] = {}
        self._made: dict[tuple[Series, str, str, int], Cell] = {}
        self._models = {
            Series(task_id, "model", each.label, each.id, "", repeats=repeats, provenance={"model": each.facts}): each
            for each in models
        }
        fixed = self._real_texts() + self._baselines()
        # Sample by sample, so that calls with a common prefix sit together in every queue.
        for position, sample in enumerate(dataset.samples):
            for subject in self._models:
                for repeat in range(repeats):
                    self._add_stages(subject, sample, repeat)
            for subject, answers in fixed:
                for repeat, answer in enumerate(answers[position :: len(dataset.samples)]):
                    self._add_fixed(subject, sample, answer, judges, repeat)
        self._add_probes("check", dataset.check_samples, judges)
        self._add_probes("calibration", dataset.calibration_samples, [each for each in judges if each.calibrates])
        self._made.clear()

    @property
    def series(self) -> list[Series]:
        return [series for series, _ in self._jobs.values()]

    def _add_stages(self, subject: Series, sample: Sample, repeat: int) -> None:
        for stage in self.dataset.task.stages.values():
            if stage.judged:
                self._add_verdicts(subject, stage.name, self._own(subject, stage, sample, repeat), self.judges)
            elif stage.scored and JUDGE in stage.roles:
                for judge in self.judges:
                    self._cell(
                        subject, stage, stage.name, judge, sample, repeat, self._inputs(subject, stage, sample, repeat)
                    )
            elif stage.scored:
                self._own(subject, stage, sample, repeat)

    def _own(self, subject: Series, stage: Stage, sample: Sample, repeat: int) -> Cell:
        if (name := (subject, stage.name, sample.id, repeat)) not in self._made:
            source = self.origins.get(stage.name)
            is_given = isinstance(source, Mapping)
            inputs = {} if is_given else self._inputs(subject, stage, sample, repeat)
            cell = self._made[name] = self._cell(
                subject, stage, stage.name if stage.scored else None, None, sample, repeat, inputs
            )
            if isinstance(source, Mapping):
                cell.answer = _text(source.get(sample.id))
        return self._made[name]

    def _inputs(self, subject: Series, stage: Stage, sample: Sample, repeat: int) -> dict[str, Cell]:
        source = self.dataset.donor(sample) if stage.config.donor else sample
        stages = self.dataset.task.stages
        return {need: self._own(subject, stages[need], source, repeat) for need in stage.config.needs}

    def _add_verdicts(self, subject: Series, condition: str, text: Cell, judges: Sequence[Backend]) -> None:
        assert self._judging is not None
        inputs = {"text": text}
        for judge in judges:
            self._cell(subject, self._judging, condition, judge, text.sample, text.repeat, inputs)

    def _add_fixed(
        self, subject: Series, sample: Sample, answer: Answer, judges: Sequence[Backend], repeat: int = 0
    ) -> None:
        """An answer that is scored as it is, if the subject names its stage, and otherwise a text for the judges."""
        if subject.stage:
            self._jobs.setdefault((subject, "", None, None), (subject, None))
        self.cells.append(cell := Cell(subject if subject.stage else None, sample, repeat=repeat, answer=answer))
        if not subject.stage:
            self._add_verdicts(subject, subject.role, cell, judges)

    def _add_probes(self, role: Role, samples: Sequence[Sample], judges: Sequence[Backend]) -> None:
        subject = Series(self._task_id, role, role, role, "", provenance={"samples": len(samples)})
        for sample in samples if judges else ():
            self._add_fixed(subject, sample, _text(sample.turn.text), judges)

    def _cell(
        self,
        subject: Series,
        stage: Stage,
        condition: str | None,
        judge: Backend | None,
        sample: Sample,
        repeat: int,
        inputs: Mapping[str, Cell],
    ) -> Cell:
        if (name := (subject, stage.name, condition, judge)) not in self._jobs:
            self._jobs[name] = self._job(subject, stage, condition, judge)
        series, job = self._jobs[name]
        cell = Cell(series, sample, job, repeat, inputs)
        for each in inputs.values():
            each.dependents = [*each.dependents, cell]
        self.cells.append(cell)
        return cell

    def _job(
        self, subject: Series, stage: Stage, condition: str | None, judge: Backend | None
    ) -> tuple[Series, Job | None]:
        model, origin, task = self._models.get(subject), self.origins.get(stage.name), self.dataset.task
        series = replace(subject, stage=stage.name, condition=condition, provenance={**subject.provenance})
        series.provenance |= {"stands_in": True} if origin is not None else {}
        if isinstance(origin, Mapping):
            return series, None
        cast: dict[str, Any] = {**self.origins, MODEL: origin or model, JUDGE: judge}
        for role in stage.roles:
            if not isinstance(cast.get(role), Backend):
                raise HarnessError(
                    f"the stage {stage.name} of {task.name} asks a {role}; name its model with --stage_from {role}=SPEC"
                )
            if not cast[role].reads_prompts and (stage.procedure or not stage.reads_text):
                raise HarnessError(
                    f"{cast[role].label} only labels texts, but the stage {stage.name} of {task.name} needs a "
                    "language model." + " Did you mean --judge?" * (role == MODEL)
                )
        series.answerer = cast[stage.roles[0]].id
        if judge:
            is_calibrated = judge.calibrates and self.dataset.calibration_samples
            series.judge, series.judge_id = judge.label, judge.id + "/calibrated" * bool(is_calibrated)
            series.provenance |= {"judge": judge.facts}
            series.self_judged = bool(
                model and (model is judge or (judge.spec.name and model.spec.name == judge.spec.name))
            )
        return series, Job(
            self._prompter, stage, {role: cast[role] for role in stage.roles}, self._latest, origin is not None
        )

    def _real_texts(self) -> list[tuple[Series, Sequence[Answer]]]:
        """The real utterances and, where a metric needs them, the turns that they answer."""
        samples, texts = self.dataset.samples, dict[Role, list[str]]()
        if self._judging and not self.dataset.task.has_rows:
            texts["reference"] = [sample.turn.text for sample in samples]
            task = self.dataset.task
            if any(
                "context" in getattr(task.registry.get("metric", name), "needs", ()) for name in task.config.metric_list
            ):
                texts["context"] = [sample.history[-1].text if sample.index else "" for sample in samples]
        return [(Series(self._task_id, role, role, role, ""), list(map(_text, found))) for role, found in texts.items()]

    def _baselines(self) -> list[tuple[Series, Sequence[Answer]]]:
        task, found = self.dataset.task, list[tuple[Series, Sequence[Answer]]]()
        for name in task.config.baselines:
            baseline = task.registry.get("baseline", name)
            try:
                predictions: Sequence[Prediction] = baseline(self.dataset)
            except Exception as error:
                raise HarnessError(f"{task.name}: the baseline '{name}' failed: {describe(error)}") from error
            subject = Series(self._task_id, "baseline", f"{BASELINE}:{name}", digest([BASELINE, name]), "")
            subject.repeats = len(predictions) // len(self.dataset.samples)
            subject.gold_history = getattr(baseline, "gold_history", False)
            if all(each.text is None for each in predictions):
                subject.stage, subject.condition = self.dataset.scoring.name, BASELINE
                found.append((subject, [_predicted(each) for each in predictions]))
            elif self._judging:
                found.append((subject, [_text(each.text) for each in predictions]))
        return found


def _text(text: str | None) -> Answer:
    return Answer("ok", text) if text else Answer("blank")


def _predicted(each: Prediction) -> Answer:
    value = each.label if each.value is None else each.value
    return Answer("ok" if value is not None or each.ratings else "blank", value, each.label, each.ratings)
