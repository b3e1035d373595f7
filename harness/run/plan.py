"""Lays out the cells of one task for every model and judge, and says which sheet each belongs on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.base.errors import HarnessError, describe
from harness.base.hashing import digest
from harness.interfaces import Prediction
from harness.run.backends import Backend
from harness.run.cells import Cell, Job
from harness.sample import Sample
from harness.store.sheets import BASELINE, REFERENCE, Role
from harness.tasks.dataset import Dataset
from harness.tasks.stages import Stage


class Entry(NamedTuple):
    """The cells behind one outcome: usually one, or one per rated dimension."""

    stage: str
    condition: str | None
    repeat: int
    cells: Sequence[Cell]


@dataclass(eq=False)
class Subject:
    """Whoever produces the texts or answers that are scored."""

    role: Role
    label: str
    id: str
    backend: Backend | None = None
    gold_history: bool = False
    own: list[Entry] = field(default_factory=list)
    judged: dict[Backend, list[Entry]] = field(default_factory=dict)
    predictions: Sequence[Prediction] = ()


class Plan:
    def __init__(
        self,
        dataset: Dataset,
        models: Sequence[Backend],
        judges: Sequence[Backend],
        origins: Mapping[str, Backend | Mapping[str, str]],
        repeats: int,
    ) -> None:
        """`origins` stand in for the model at some stages: another backend, or ready-made texts by sample id."""
        self.dataset, self.judges, self.origins, self.repeats = dataset, judges, origins, repeats
        self.cells: list[Cell] = []
        self.subjects = [Subject("model", model.label, model.id, model) for model in models]
        self._jobs: dict[tuple[str, Backend], list[Job]] = {}
        self._made: dict[tuple[str, str, str, int], Cell] = {}
        fixed = self._fixed_texts() + self._baselines()
        # Sample by sample, so that calls with a common prefix sit together in every queue.
        for position, sample in enumerate(dataset.samples):
            for subject in self.subjects:
                for repeat in range(repeats):
                    self._add_stages(subject, sample, repeat)
            for subject, condition, texts in fixed:
                if texts[position] is not None:
                    self._add_verdicts(subject, condition, 0, Cell.given(sample, texts[position]), judges)
        self.subjects += [subject for subject, *_ in fixed]
        self._add_calibration()
        self._made.clear()

    def _add_stages(self, subject: Subject, sample: Sample, repeat: int) -> None:
        for stage in self.dataset.task.stages.values():
            if stage.judged:
                self._add_verdicts(subject, stage.name, repeat, self._text(subject, stage, sample, repeat), self.judges)
            elif stage.is_condition:
                assert subject.backend is not None
                inputs = self._inputs(subject, stage, sample, repeat)
                cells = [self._cell(job, sample, repeat, inputs) for job in self._jobs_for(stage, subject.backend)]
                if stage.config.input and not sample.turn.text.strip():
                    for cell in cells:
                        cell.status = "empty"
                subject.own.append(Entry(stage.name, stage.name, repeat, cells))

    def _text(self, subject: Subject, stage: Stage, sample: Sample, repeat: int) -> Cell:
        name = (subject.id, stage.name, sample.id, repeat)
        if name not in self._made:
            origin = self.origins.get(stage.name, subject.backend)
            if isinstance(origin, Backend):
                (job,) = self._jobs_for(stage, origin)
                cell = self._cell(job, sample, repeat, self._inputs(subject, stage, sample, repeat))
            else:
                cell = Cell.given(sample, (origin or {}).get(sample.id))
            self._made[name] = cell
            subject.own.append(Entry(stage.name, None, repeat, [cell]))
        return self._made[name]

    def _inputs(self, subject: Subject, stage: Stage, sample: Sample, repeat: int) -> dict[str, Cell]:
        source = self.dataset.donor(sample) if stage.config.donor else sample
        stages = self.dataset.task.stages
        return {need: self._text(subject, stages[need], source, repeat) for need in stage.config.needs}

    def _add_verdicts(
        self, subject: Subject, condition: str, repeat: int, text: Cell, judges: Sequence[Backend]
    ) -> None:
        stage, inputs = self.dataset.task.judging, {"text": text}
        assert stage is not None
        for judge in judges:
            cells = [self._cell(job, text.sample, repeat, inputs) for job in self._jobs_for(stage, judge)]
            subject.judged.setdefault(judge, []).append(Entry(stage.name, condition, repeat, cells))

    def _cell(self, job: Job, sample: Sample, repeat: int, inputs: Mapping[str, Cell]) -> Cell:
        cell = Cell(job, sample, repeat, inputs)
        for each in inputs.values():
            each.dependents.append(cell)
        self.cells.append(cell)
        return cell

    def _jobs_for(self, stage: Stage, backend: Backend) -> list[Job]:
        if (stage.name, backend) not in self._jobs:
            dataset = self.dataset
            if not backend.reads_prompts and not stage.reads_text:
                raise HarnessError(
                    f"{backend.label} only labels texts, but the stage {stage.name} of {dataset.task.name} needs a "
                    "language model. Did you mean --judge?"
                )
            parts: list[str | None] = [None]
            if stage.output == "ratings" and backend.reads_prompts:
                parts = [*dataset.task.config.ratings, *([None] if stage.config.input and dataset.labels else [])]
            self._jobs[stage.name, backend] = [Job(dataset, stage, backend, part) for part in parts]
        return self._jobs[stage.name, backend]

    def _fixed_texts(self) -> list[tuple[Subject, str, Sequence[str | None]]]:
        """The real utterances and, where ratings are judged, the turns that they answer."""
        stage, samples = self.dataset.task.judging, self.dataset.samples
        if stage is None:
            return []
        fixed: list[tuple[Subject, str, Sequence[str | None]]] = [
            (Subject("reference", REFERENCE, REFERENCE), REFERENCE, [sample.turn.text for sample in samples])
        ]
        if stage.output == "ratings":
            before = [sample.history[-1].text if sample.index else "" for sample in samples]
            fixed.append((Subject("context", "context", "context"), "context", before))
        return fixed

    def _baselines(self) -> list[tuple[Subject, str, Sequence[str | None]]]:
        task, found = self.dataset.task, []
        for name in task.config.baselines:
            baseline: Callable[[Dataset], Sequence[Prediction]] = task.registry.get("baseline", name)
            try:
                predictions = baseline(self.dataset)
            except Exception as error:
                raise HarnessError(f"{task.name}: the baseline '{name}' failed: {describe(error)}") from error
            texts: Sequence[str | None] = [each.text if task.judging else None for each in predictions]
            subject = Subject("baseline", f"{BASELINE}:{name}", digest([BASELINE, name]))
            subject.gold_history = getattr(baseline, "gold_history", False)
            subject.predictions = predictions if all(each.text is None for each in predictions) else ()
            found.append((subject, BASELINE, texts))
        return found

    def _add_calibration(self) -> None:
        stage = self.dataset.task.judging
        if stage and stage.output == "label" and (judges := [judge for judge in self.judges if judge.calibrates]):
            self.subjects.append(subject := Subject("calibration", "calibration", "calibration"))
            for sample in self.dataset.calibration_samples:
                self._add_verdicts(subject, "calibration", 0, Cell.given(sample, sample.turn.text), judges)
