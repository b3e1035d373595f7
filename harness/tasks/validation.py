"""Renders a task's prompts with stand-ins for model output, to show them or to prove that they render."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.base.errors import unknown
from harness.base.spec import Spec
from harness.base.yamlfile import Document
from harness.data.files import Files
from harness.model import Messages
from harness.plugin.registry import Registry
from harness.sample import Dialogue, Sample, Turn
from harness.tasks.dataset import Dataset
from harness.tasks.stages import Stage
from harness.tasks.task import Task

_STAND_IN = Sample(Dialogue("example", [Turn("AB"[index % 2], "...") for index in range(5)]), 4)


def stage_prompts(task: Task, sample: Sample, labels: Mapping[str, str]) -> Iterator[tuple[Stage, Messages]]:
    for stage in task.stages.values():
        whose = "a donor's " if stage.config.donor else ""
        given = {need: f"<{whose}{need}>" for need in stage.config.needs}
        if stage.judges:
            given["text"] = f"<the text of {' or '.join(stage.judges)}>"
        if stage.output == "ratings":
            given["statement"] = next(iter(task.config.ratings.values()))
        yield stage, task.messages(stage, sample, labels, given)


def validate_task(document: Document, registry: Registry) -> None:
    """A corpus that is the user's own file is read and checked too. Nothing is downloaded."""
    task = Task(document, registry)
    config = task.config
    judges = [name for kind in ("model", "evaluator", "appraiser") for name in registry.entries(kind)]
    for spec in map(Spec.parse, config.default_judge):
        if spec.plugin not in judges:
            raise document.error(("default_judge",), unknown("judge", spec.plugin, judges))
    sample, labels = (
        _STAND_IN,
        config.labels if isinstance(config.labels, dict) else dict.fromkeys(config.labels or (), ""),
    )
    if Path(config.corpus).suffix:
        dataset = Dataset(task, task.load_corpus(Files()), 1, 0)
        sample, labels = dataset.samples[0], dataset.labels
    list(stage_prompts(task, sample, labels))
