"""Orders a task's stages, checks their graph, and passes the hindsight mark along it."""

from collections.abc import Callable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from harness.base.errors import unknown
from harness.base.yamlfile import Document
from harness.model import Settings
from harness.tasks.schema import GenerationKwargs, StageConfig, TaskConfig

_CHOICE_SETTINGS = Settings(temperature=0.0, max_gen_toks=64)
RESERVED = ("history", "speaker", "labels", "scale", "target", "text", "statement", "reference", "baseline", "context")


@dataclass(frozen=True)
class Stage:
    name: str
    config: StageConfig
    output: str
    settings: Settings
    judges: tuple[str, ...]
    judged: bool
    hindsight: bool
    control: bool

    @property
    def is_condition(self) -> bool:
        """Its answers are scored, by a judge or as they are."""
        return self.judged or (self.output != "text" and not self.judges)

    @property
    def reads_text(self) -> bool:
        return bool(self.judges or self.config.input)


def build_stages(
    config: TaskConfig, document: Document, overrides: GenerationKwargs, origin_saw_target: Callable[[str], bool]
) -> dict[str, Stage]:
    """Each stage comes after those that it needs. A text stage that nothing reads is left out."""
    configs = config.stages
    outputs = {name: each.output or ("label" if each.judges else "text") for name, each in configs.items()}
    texts = [name for name in configs if outputs[name] == "text"]
    for name in configs:
        _check(name, configs, outputs[name], texts, document)
    try:
        order = list(TopologicalSorter({name: each.needs for name, each in configs.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise document.error(("stages", cycle[0], "needs"), f"a cycle of stages: {' needs '.join(cycle)}") from None
    needed = {need for each in configs.values() for need in each.needs}
    asked = next((each.judges for each in configs.values() if each.judges), [])
    judged = tuple(name for name in texts if (name not in needed if asked == "all" else name in asked))
    used = {*judged, *(name for name in configs if name not in texts and (judged or not configs[name].judges))}
    for name in reversed(order):
        used.update(configs[name].needs if name in used else ())
    stages: dict[str, Stage] = {}

    def add(name: str) -> Stage:
        if name not in stages:
            each, above = configs[name], [add(need) for need in configs[name].needs]
            if outputs[name] == "text":
                settings = overrides.over(each.generation_kwargs.over(config.generation_kwargs.over(Settings())))
            else:
                settings = each.generation_kwargs.over(_CHOICE_SETTINGS)
            hindsight = each.sees_target or origin_saw_target(name) or any(stage.hindsight for stage in above)
            control = each.donor or any(stage.control for stage in above)
            judges = judged if each.judges else ()
            stages[name] = Stage(name, each, outputs[name], settings, judges, name in judged, hindsight, control)
        return stages[name]

    for name in sorted(configs, key=lambda name: bool(configs[name].judges)):
        if name in used:
            add(name)
    if not stages:
        raise document.error(("stages",), "nothing is scored: add a stage with `judges`, or one with `output: label`")
    return stages


def _check(name: str, configs: dict[str, StageConfig], output: str, texts: list[str], document: Document) -> None:
    stage = configs[name]
    for key, others in (("needs", stage.needs), ("judges", stage.judges if isinstance(stage.judges, list) else [])):
        for other in others:
            if other not in texts:
                problem = f"'{other}' does not produce text" if other in configs else unknown("stage", other, texts)
                raise document.error(("stages", name, key), problem)
    judging = [each for each in configs if configs[each].judges]
    rules = {
        "a stage's name must be a plain word that templates do not already use": (
            not name.isidentifier() or name in RESERVED
        ),
        "a task has one judging stage": name in judging[1:],
        "a judging stage sees only the history and the text; it takes no needs, sees_target, input or from": (
            stage.judges and (stage.needs or stage.sees_target or stage.input or stage.origin)
        ),
        "a stage with `judges` or `input` must output a label or ratings": (
            (stage.judges or stage.input) and output == "text"
        ),
        "`donor` says where `needs` come from, but this stage needs nothing": stage.donor and not stage.needs,
        "`from` is for stages that output text": stage.origin and output != "text",
    }
    if broken := next((rule for rule, applies in rules.items() if applies), None):
        raise document.error(("stages", name), broken)
