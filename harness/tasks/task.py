"""A checked task: its configuration, stages and templates. Building one reads no corpus and loads no model."""

import csv
from collections.abc import Mapping
from typing import Any

from harness.base.errors import HarnessError, unknown
from harness.base.options import check, keywords_for
from harness.base.spec import Spec
from harness.base.yamlfile import Document
from harness.data.loading import corpus_loader
from harness.model import Messages
from harness.plugin.registry import Registry
from harness.sample import Sample
from harness.tasks.prompts import History, Line, Templates
from harness.tasks.schema import GenerationKwargs, TaskConfig
from harness.tasks.stages import RESERVED, Stage, build_stages


class Task:
    def __init__(
        self,
        document: Document,
        registry: Registry,
        generation: GenerationKwargs | None = None,
        origins: Mapping[str, str] | None = None,
    ) -> None:
        """`generation` and `origins` are the run's overrides of `generation_kwargs` and of stages' `from`."""
        self.document, self.registry = document, registry
        self.config = config = check(TaskConfig, document.values, document.where)
        self.name = config.task
        self._latest: tuple[Sample | None, History] = None, History()
        self.origins = {
            name: origin for name, stage in config.stages.items() if (origin := (origins or {}).get(name, stage.origin))
        }
        self._check_plugins()
        self.load_corpus = corpus_loader(
            registry,
            config.corpus,
            config.corpus_kwargs,
            lambda keys: document.where(("corpus_kwargs", *keys) if keys else ("corpus",)),
            document.place(("corpus",))[0].parent,
        )
        self.selector = registry.get("selector", config.samples)
        self.selector_keywords = keywords_for(
            self.selector, config.samples_kwargs, lambda keys: document.where(("samples_kwargs", *keys))
        )
        self.stages = build_stages(config, document, generation or GenerationKwargs(), self._origin_saw_target)
        self.judging = next((stage for stage in self.stages.values() if stage.judges), None)
        self.templates = self._load_templates()
        self._check_references()

    def history(self, sample: Sample) -> History:
        """A sample's calls are laid out side by side, so the latest history is kept for the next."""
        if self._latest[0] is not sample:
            self._latest = sample, History([Line(turn.speaker, turn.text) for turn in sample.history])
        return self._latest[1]

    def messages(
        self, stage: Stage, sample: Sample, labels: Mapping[str, str], given: Mapping[str, str], dropped: int = 0
    ) -> Messages:
        """Render a prompt from the history less its `dropped` oldest turns. No gold label or later turn gets in."""
        context = {
            **self.config.vars,
            "history": History(self.history(sample)[dropped:]) if dropped else self.history(sample),
            "speaker": sample.turn.speaker,
            "labels": labels,
            "scale": self.config.scale,
            **given,
        }
        if stage.config.sees_target:
            context["target"] = sample.turn.text
        if stage.config.input:
            context["text"] = sample.turn.text
        roles = (("system", stage.config.system), ("user", stage.config.template))
        return [{"role": role, "content": self.templates.render(name, context)} for role, name in roles if name]

    def published(self) -> list[dict[str, Any]]:
        """One row per published figure. `ours` marks those for this task, or else for its corpus."""
        if not self.config.published:
            return []
        path = self.document.place(("published",))[0].parent / self.config.published
        try:
            rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
            ours = self.name if any(row["task"] == self.name for row in rows) else self.config.corpus
            keys = ("task", "model", "judge", "metric")
            return [
                {key: row[key] for key in keys}
                | {"condition": name, "value": float(value), "ours": row["task"] == ours}
                for row in rows
                for name, value in row.items()
                if name not in keys and value
            ]
        except (OSError, KeyError, ValueError, TypeError) as error:
            problem = f"{path} must be a CSV of task, model, judge, metric and a column per condition ({error})"
            raise self.document.error(("published",), problem) from None

    def _origin_saw_target(self, stage: str) -> bool:
        origin = self.origins.get(stage, "")
        return origin in self.registry.entries("source") and self.registry.get("source", origin).sees_target

    def _check_plugins(self) -> None:
        config = self.config
        for kind, key, names in (
            ("selector", "samples", [config.samples]),
            ("metric", "metric_list", config.metric_list),
            ("metric", "judge_metrics", config.judge_metrics),
            ("baseline", "baselines", config.baselines),
        ):
            for index, name in enumerate(names):
                if name not in (entries := self.registry.entries(kind)):
                    raise self.document.error((key, index), self.registry.unknown(kind, name, entries))
                self.registry.get(kind, name)
        known = [*self.registry.entries("source"), *self.registry.entries("model")]
        for stage, origin in self.origins.items():
            if (plugin := Spec.parse(origin).plugin) not in known:
                problem = unknown("source or model", plugin, known)
                if origin != config.stages[stage].origin:
                    raise HarnessError(f"--stage_from: {problem}")
                raise self.document.error(("stages", stage, "from"), problem)

    def _load_templates(self) -> Templates:
        config, places = self.config, self.document.places
        # Templates beside a user's task file win over the built-in ones of the same name.
        beside = [self.document.path.parent, *(path.parent for keys, (path, _) in places.items() if "template" in keys)]
        folders = [*(each for folder in dict.fromkeys(beside) for each in (folder, folder / "templates"))]
        folders += self.registry.template_folders
        if config.template_dir and not any((folder / config.template_dir).is_dir() for folder in folders):
            known = [path.name for folder in self.registry.template_folders for path in folder.glob("[!_.]*/")]
            raise self.document.error(("template_dir",), unknown("template folder", config.template_dir, known))
        templates = Templates(folders, config.template_dir)
        for name, stage in self.stages.items():
            known = ["history", "speaker", "labels", "scale", *config.vars, *stage.config.needs]
            known += ["target"] * stage.config.sees_target + ["text"] * stage.reads_text
            known += ["statement"] * (stage.output == "ratings")
            for key in ("template", "system"):
                if template := getattr(stage.config, key):
                    templates.check(template, known, self.document.where(("stages", name, key)))
        return templates

    def _check_references(self) -> None:
        config, error = self.config, self.document.error
        if taken := [name for name in config.vars if name in (*RESERVED, *config.stages)]:
            raise error(("vars", taken[0]), f"templates already use the name '{taken[0]}'")
        if config.rank_metric and (metric := config.rank_metric.partition("/")[0]) not in self.registry.entries(
            "metric"
        ):
            raise error(("rank_metric",), unknown("metric", metric, self.registry.entries("metric")))
        for name, stage in self.stages.items():
            if stage.output == "ratings" and not config.ratings:
                raise error(("stages", name, "output"), "a stage that outputs ratings needs the task's `ratings`")
