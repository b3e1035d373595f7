"""Orders a task's stages, checks their graph, and passes the hindsight mark along it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from harness.base.errors import unknown
from harness.base.options import check
from harness.base.yamlfile import Document
from harness.interfaces import Plugin
from harness.model import Settings
from harness.output import Output
from harness.plugin.registry import Registry
from harness.procedure import JUDGE, MODEL, Procedure
from harness.tasks.schema import ROWS, UTTERANCE, GenerationKwargs, StageConfig, TaskConfig

P = TypeVar("P", bound=Plugin)
TEXT = "text"
RESERVED = ("history", "speaker", "labels", "scale", "target", "text", "statement", "reference", "baseline", "context")


@dataclass(frozen=True)
class Stage:
    name: str
    config: StageConfig
    output: Output
    """Not yet told the task's terms, which need the corpus."""
    procedure: Procedure | None
    settings: Settings
    judges: tuple[str, ...]
    judged: bool
    scored: bool
    """Its answers are scored as they are."""
    hindsight: bool
    control: bool

    @property
    def is_condition(self) -> bool:
        return self.judged or self.scored

    @property
    def reads_text(self) -> bool:
        return bool(self.judges or self.config.input)

    @property
    def roles(self) -> tuple[str, ...]:
        return self.procedure.roles if self.procedure else (JUDGE,) if self.judges else (MODEL,)


def build_stages(
    config: TaskConfig,
    document: Document,
    registry: Registry,
    overrides: GenerationKwargs,
    origin_saw_target: Callable[[str], bool],
) -> dict[str, Stage]:
    """Each stage comes after those that it needs. One that nothing reads or scores is left out."""
    configs = config.stages
    outputs = {name: each.output or ("label" if each.judges else TEXT) for name, each in configs.items()}
    for name in configs:
        _check(name, configs, outputs[name], document)
    try:
        order = list(TopologicalSorter({name: each.needs for name, each in configs.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise document.error(("stages", cycle[0], "needs"), f"a cycle of stages: {' needs '.join(cycle)}") from None
    judged, scored = _conditions(config, outputs)
    used = {*judged, *scored, *(name for name in configs if judged and configs[name].judges)}
    for name in reversed(order):
        used.update(configs[name].needs if name in used else ())
    stages: dict[str, Stage] = {}

    def plugin(stage: str, kind: str, name: str, base: type[P], given: Mapping[str, Any]) -> P:
        if name not in registry.entries(kind):
            raise document.error(("stages", stage, kind), registry.unknown(kind, name, registry.entries(kind)))
        made = registry.subclass(kind, name, base)
        return made(
            name, check(made.Options, given, lambda keys: document.where(("stages", stage, f"{kind}_kwargs", *keys)))
        )

    def add(name: str) -> Stage:
        if name not in stages:
            each, above = configs[name], [add(need) for need in configs[name].needs]
            output = plugin(name, "output", outputs[name], Output, each.output_kwargs)
            procedure = (
                plugin(name, "procedure", each.procedure, Procedure, each.procedure_kwargs) if each.procedure else None
            )
            if procedure and each.judges and procedure.roles == (MODEL,):
                procedure.roles = (JUDGE,)
            settings = (
                output.settings if output.closed or each.judges else config.generation_kwargs.over(output.settings)
            )
            settings = each.generation_kwargs.over(settings)
            # A judged text stands in the place of the real utterance, which is then its target.
            saw = origin_saw_target(name) or (
                name in judged and config.samples != ROWS and _reads_utterance(name, configs)
            )
            stages[name] = stage = Stage(
                name,
                each,
                output,
                procedure,
                settings if each.judges else overrides.over(settings),
                judges=judged if each.judges else (),
                judged=name in judged,
                scored=name in scored,
                hindsight=each.sees_target or saw or any(stage.hindsight for stage in above),
                control=each.donor or any(stage.control for stage in above),
            )
            _check_roles(stage, {*judged, *(need for other in configs.values() for need in other.needs)}, document)
        return stages[name]

    for name in sorted(configs, key=lambda name: bool(configs[name].judges)):
        if name in used:
            add(name)
    if not stages:
        raise document.error(("stages",), "nothing is scored: add a stage with `judges`, or one with `output: label`")
    return stages


def _reads_utterance(name: str, configs: Mapping[str, StageConfig]) -> bool:
    return configs[name].input == UTTERANCE or any(_reads_utterance(need, configs) for need in configs[name].needs)


def _conditions(config: TaskConfig, outputs: Mapping[str, str]) -> tuple[tuple[str, ...], set[str]]:
    """The stages that are judged, and those that are scored as they are."""
    configs = {name: each for name, each in config.stages.items() if not each.judges}
    last = configs.keys() - {need for each in configs.values() for need in each.needs}
    asked = next((each.judges for each in config.stages.values() if each.judges), [])
    texts = [name for name, each in configs.items() if name in last and outputs[name] == TEXT and not each.scored]
    judged = tuple(name for name in configs if name in (texts if asked == "all" else asked))

    def stands_alone(name: str) -> bool:
        """A text needs a judge, unless there is gold to compare it with or a procedure has made a value of it."""
        return outputs[name] != TEXT or bool(
            not asked and (configs[name].procedure or config.doc_to_target is not None)
        )

    free = [name for name in configs if name not in judged]
    by_default = {name for name in free if name in last and stands_alone(name)}
    return judged, {
        name for name in free if configs[name].scored or (configs[name].scored is None and name in by_default)
    }


def _check(name: str, configs: dict[str, StageConfig], output: str, document: Document) -> None:
    stage = configs[name]
    judging = [each for each in configs if configs[each].judges]
    for key, others in (("needs", stage.needs), ("judges", stage.judges if isinstance(stage.judges, list) else [])):
        for other in others:
            if other not in configs or other in judging:
                problem = unknown("stage", other, configs.keys() - judging)
                raise document.error(("stages", name, key), f"'{other}' is the judge" if other in judging else problem)
    rules = {
        "a stage's name must be a plain word that templates do not already use": (
            not name.isidentifier() or name in RESERVED
        ),
        "a stage needs a `template` or a `procedure`": not stage.template and not stage.procedure,
        "a task has one judging stage": name in judging[1:],
        "a judging stage sees only the sample and the text; it takes no needs, input or from": (
            stage.judges and (stage.needs or stage.input or stage.origin)
        ),
        "a stage with `judges` or `input` must output a label or ratings, or another value": (
            (stage.judges or stage.input) and output == TEXT and not stage.procedure
        ),
        "`donor` says where `needs` come from, but this stage needs nothing": stage.donor and not stage.needs,
        "`procedure_kwargs` and `roles` need a `procedure`": (
            (stage.procedure_kwargs or stage.roles) and not stage.procedure
        ),
    }
    if broken := next((rule for rule, applies in rules.items() if applies), None):
        raise document.error(("stages", name), broken)


def _check_roles(stage: Stage, read: Collection[str], document: Document) -> None:
    problem = None
    if extra := [role for role in stage.config.roles if role in (MODEL, JUDGE) or role not in stage.roles]:
        problem = unknown("role", extra[0], set(stage.roles) - {MODEL, JUDGE})
    elif JUDGE in stage.roles and stage.name in read:
        problem = "a procedure that asks the judge gives a score, which no other stage can read"
    elif stage.config.origin and stage.scored:
        problem = "`from` is for a stage that another reads or judges"
    if problem:
        raise document.error(("stages", stage.name), problem)
