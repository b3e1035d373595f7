"""Turns a SPEC into a backend: a plugin with its identity, its queue of work and its state in this run."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.base.errors import HarnessError, describe, hint
from harness.base.hashing import digest
from harness.base.options import check
from harness.base.secrets import without_credentials
from harness.base.spec import Spec
from harness.interfaces import Appraiser, Evaluator, Plugin
from harness.model import LocalModel, LocalOptions, Model, ModelOptions, Price
from harness.plugin.registry import Registry
from harness.store.runs import NO_JUDGE
from harness.tasks.dataset import Dataset

_KINDS: dict[str, tuple[type[Plugin], ...]] = {
    "model": (Model, LocalModel),
    "evaluator": (Evaluator,),
    "appraiser": (Appraiser,),
}
_NEVER_CHANGE_ANSWERS = {*ModelOptions.model_fields, *LocalOptions.model_fields}


@dataclass(eq=False)
class Backend:
    plugin: Plugin
    spec: Spec
    label: str
    facts: dict[str, Any]
    """Everything about the plugin that can change an answer."""
    queue: deque[Any] = field(default_factory=deque)
    """The queries that wait for it."""
    follow_ups: deque[Any] = field(default_factory=deque)
    """Served before `queue`: they extend prompts that were just computed, and they bring samples to an end."""
    stopped: str | None = None
    batched: bool = False
    answered: bool = False
    """It has given a usable answer in this run."""
    failures: list[str] = field(default_factory=list)
    """The keys of its latest calls, as long as none of them was usable."""
    errors: list[str] = field(default_factory=list)
    thinks: bool = False
    """It has been seen to end reasoning that no mark began."""

    @cached_property
    def id(self) -> str:
        return digest(self.facts)

    @cached_property
    def reads_prompts(self) -> bool:
        return isinstance(self.plugin, Model | LocalModel)

    @cached_property
    def is_remote(self) -> bool:
        return isinstance(self.plugin, Model)

    @cached_property
    def scores_choices(self) -> bool:
        return isinstance(self.plugin, LocalModel) and self.plugin.scores_choices

    @cached_property
    def stops_early(self) -> bool:
        return isinstance(self.plugin, LocalModel) and self.plugin.stops_early

    @cached_property
    def reads_place(self) -> bool:
        return isinstance(self.plugin, LocalModel) and self.plugin.reads_place

    @property
    def calibrates(self) -> bool:
        return self.scores_choices and getattr(self.plugin.options, "calibrate", True)

    @property
    def has_work(self) -> bool:
        return not self.stopped and bool(self.queue or self.follow_ups)

    @cached_property
    def price(self) -> Price | None:
        """Per token, for a live call. What computes here is free."""
        return self.plugin.price() if isinstance(self.plugin, Model) else Price(0, 0)


class Backends:
    """SPECs that come to the same plugin share one backend, so a model that also judges is loaded once."""

    def __init__(self, registry: Registry, defaults: Mapping[str, Any]) -> None:
        """`defaults` are options, such as the device, for every plugin that has them."""
        self._registry, self._defaults = registry, defaults
        self._by_id: dict[str, Backend] = {}

    @property
    def all(self) -> list[Backend]:
        return list(self._by_id.values())

    def construct(self, spec: Spec) -> Plugin:
        """Check the plugin's name and options. This touches no file and no network."""
        kind = next((kind for kind in _KINDS if spec.plugin in self._registry.entries(kind)), None)
        if kind is None:
            known = [name for kind in _KINDS for name in self._registry.entries(kind)]
            form = (
                ""
                if spec.name or hint("model plugin", spec.plugin)
                else " A model's name goes after its plugin, as in PLUGIN:NAME."
            )
            raise HarnessError(self._registry.unknown("model plugin", spec.plugin, known) + form)
        plugin = self._registry.subclass(kind, spec.plugin, *_KINDS[kind])
        defaults = {key: value for key, value in self._defaults.items() if key in plugin.Options.model_fields}
        return plugin(spec.name, check(plugin.Options, {**defaults, **spec.options}, spec.label()))

    def get(self, spec: Spec, dataset: Dataset) -> Backend:
        plugin = self.bind(spec, dataset)
        options = {
            key: value
            for key, value in plugin.options.model_dump(mode="json", exclude_defaults=True).items()
            if key not in plugin.tuning and key not in _NEVER_CHANGE_ANSWERS
        }
        try:
            facts = without_credentials({"plugin": spec.plugin, "name": spec.name, **options, **plugin.identity()})
        except Exception as error:
            raise HarnessError(f"{spec.label()}: {describe(error)}") from error
        entry = next(found[spec.plugin] for kind in _KINDS if spec.plugin in (found := self._registry.entries(kind)))
        if entry.code:
            facts["code"] = entry.code
        if isinstance(plugin, Evaluator):
            facts |= {"labels": dataset.labels, "corpus": dataset.folded_corpus.fingerprint}
        uncalibrated = {} if getattr(plugin.options, "calibrate", True) else {"calibrate": False}
        backend = Backend(plugin, spec, without_credentials(spec.alias) or spec.label(options | uncalibrated), facts)
        others = (
            each
            for each in self.all
            if (each.spec.plugin, each.spec.name, each.spec.options) != (spec.plugin, spec.name, spec.options)
        )
        if spec.alias in (NO_JUDGE, *(each.label for each in others)):
            raise HarnessError(f"{spec.label()}: the alias '{spec.alias}' is taken; give each model its own")
        return self._by_id.setdefault(digest([backend.id, uncalibrated]), backend)

    def bind(self, spec: Spec, dataset: Dataset) -> Plugin:
        plugin = self.construct(spec)
        if isinstance(plugin, Evaluator):
            plugin.corpus, plugin.labels = dataset.folded_corpus, dataset.labels
        return plugin
