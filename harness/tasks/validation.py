"""Renders a task's prompts with stand-ins for model output, to show them or to prove that they render."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError, unknown
from harness.base.spec import Spec
from harness.base.yamlfile import Document
from harness.data.files import Files, NotDownloaded
from harness.model import Messages
from harness.plugin.registry import Registry
from harness.sample import Corpus, Dialogue, Sample, Turn
from harness.tasks.citations import citations
from harness.tasks.dataset import Dataset
from harness.tasks.messages import Prompter
from harness.tasks.stages import Stage
from harness.tasks.task import Task

_TRIED = 200  # samples whose prompts `validate` renders


class StandIn(str):
    """A stage's value before there is one. Any field of it is a stand-in too."""

    def __getitem__(self, key: Any) -> "StandIn":
        return StandIn(f"{self.removesuffix('>')}.{key}>")

    def __iter__(self) -> Iterator["StandIn"]:
        yield self[0]


def stage_prompts(prompter: Prompter, sample: Sample) -> Iterator[tuple[Stage, Messages]]:
    for stage in prompter.dataset.task.stages.values():
        if stage.config.template:
            question = prompter.dataset.outputs[stage.name].questions(sample)[0]
            yield stage, prompter.messages(stage, sample, stand_ins(prompter.dataset, stage, sample), question)


def stand_ins(dataset: Dataset, stage: Stage, sample: Sample) -> dict[str, Any]:
    """Something in place of each value that the stage reads."""
    whose = "a donor's " if stage.config.donor else ""
    wanted = {need: (need, f"<{whose}{need}>") for need in stage.config.needs}
    if stage.judges:
        wanted["text"] = stage.judges[0], f"<the text of {' or '.join(stage.judges)}>"
    specimens = {name: dataset.outputs[source].specimen(sample) for name, (source, _) in wanted.items()}
    return {name: StandIn(wanted[name][1]) if value is None else value for name, value in specimens.items()}


def validate_task(document: Document, registry: Registry) -> bool:
    """The corpus is read only if the task is of rows or names its columns. False if that would take a download."""
    task = Task(document, registry)
    judges = [name for kind in ("model", "evaluator", "appraiser") for name in registry.entries(kind)]
    for spec in map(Spec.parse, task.config.default_judge):
        if spec.plugin not in judges:
            raise document.error(("default_judge",), unknown("judge", spec.plugin, judges))
    task.published()
    citations(task)
    if not (task.has_rows or task.wanted or Path(task.config.corpus).suffix):
        dataset: Dataset = _Invented(task)
    else:
        try:
            corpus = task.load_corpus(Files(fetch=False))
        except HarnessError as error:
            if task.has_rows and isinstance(error, NotDownloaded):
                return False
            if not task.has_rows and not Path(task.config.corpus).suffix:
                task.check_columns(())  # a misspelt name is likelier than a column of a corpus that is not here
            raise
        dataset = Dataset(task, corpus, _TRIED, 0)
    prompter = Prompter(dataset)
    for sample in dataset.samples:
        list(stage_prompts(prompter, sample))
    return True


class _Invented(Dataset):
    """One made-up turn, in place of a corpus that might have to be downloaded."""

    def __init__(self, task: Task) -> None:
        dialogue, given = Dialogue("example", [Turn("AB"[index % 2], "...") for index in range(5)]), task.config.labels
        self.task, self.corpus, self.samples = task, Corpus([dialogue]), [Sample(dialogue, 4)]
        self.labels = given if isinstance(given, dict) else dict.fromkeys(given or ("one", "other"), "")
        self.outputs = {name: self.told(stage.output, stage) for name, stage in task.stages.items()}
        self._check(self.samples)

    def examples(self, sample: Sample) -> list[Sample]:
        return []
