"""Checks that the plugins, conditions and names that a task refers to exist."""

from collections.abc import Mapping

from harness.base.errors import unknown
from harness.base.options import KeyPath
from harness.base.yamlfile import Document
from harness.plugin.registry import Registry
from harness.tasks.schema import ROWS, TaskConfig
from harness.tasks.stages import RESERVED, Stage


def check_references(config: TaskConfig, document: Document, registry: Registry, stages: Mapping[str, Stage]) -> None:
    def require(kind: str, name: str, keys: KeyPath, *others: str) -> None:
        if name not in others:
            if name not in (entries := registry.entries(kind)):
                raise document.error(keys, registry.unknown(kind, name, [*entries, *others]))
            registry.get(kind, name)

    def require_metric(name: str, keys: KeyPath) -> None:
        require("metric", name.partition("/")[0], keys)
        if "=" in name and not any(f"/{column}=" in name for column in config.slice_by):
            raise document.error(keys, f"'{name}' is a slice, but not of a column in `slice_by`")

    require("selector", config.samples, ("samples",), ROWS)
    for kind, key in (("metric", "metric_list"), ("metric", "judge_metrics"), ("baseline", "baselines")):
        for index, name in enumerate(getattr(config, key)):
            require(kind, name, (key, index))
    for key in ("rank_metric", "breakdown"):
        if named_metric := getattr(config, key):
            require_metric(named_metric, (key,))
    if config.judge_check:
        require("metric", config.judge_check.metric, ("judge_check", "metric"))
    if odd := [key for key in config.replace if key not in TaskConfig.model_fields]:
        raise document.error(("replace",), unknown("key", odd[0], TaskConfig.model_fields))
    if taken := [name for name in config.vars if name in (*RESERVED, *config.stages)]:
        raise document.error(("vars", taken[0]), f"templates already use the name '{taken[0]}'")
    conditions = [name for name, stage in stages.items() if stage.is_condition]
    for name, each in config.hypotheses.items():
        metric = each.metric.partition("/")[0]
        require_metric(each.metric, ("hypotheses", name, "metric"))
        plugin = registry.get("metric", metric)
        if each.pairing and each.pairing not in (pairings := getattr(plugin, "pairings", {})):
            raise document.error(
                ("hypotheses", name, "pairing"), unknown(f"pairing of {metric}", each.pairing, pairings)
            )
        if each.above == "chance" and not getattr(plugin, "chance", None):
            raise document.error(("hypotheses", name, "above"), f"the metric {metric} has no chance level")
        if not set(each.above) - {each.condition}:
            raise document.error(("hypotheses", name, "above"), "name another condition that it should beat")
        named = [("condition", each.condition), *(("above", one) for one in each.above if each.above != "chance")]
        for key, condition in named:
            # A task may drop a stage that it included, and with it the hypotheses that were included for that stage.
            inherited = document.place(("hypotheses", name, key))[0] != document.path
            dropped = inherited and ("stages", condition) in document.places
            if condition not in conditions and not dropped:
                raise document.error(("hypotheses", name, key), unknown("condition", condition, conditions))
