"""A checked task: its configuration, stages and templates. Building one reads no corpus and loads no model."""

import csv
import re
from collections.abc import Collection, Mapping
from typing import Any

from harness.base.errors import HarnessError, unknown
from harness.base.options import check, keywords_for
from harness.base.spec import Spec
from harness.base.yamlfile import Document
from harness.data.loading import corpus_loader
from harness.plugin.registry import Registry
from harness.procedure import JUDGE, MODEL
from harness.tasks import shorthand
from harness.tasks.expressions import Expression, FieldPath, column_key
from harness.tasks.prompts import Templates
from harness.tasks.references import check_references
from harness.tasks.schema import ROWS, UTTERANCE, GenerationKwargs, RowsKwargs, TaskConfig
from harness.tasks.stages import Stage, build_stages


class Task:
    def __init__(
        self,
        document: Document,
        registry: Registry,
        generation: GenerationKwargs | None = None,
        origins: Mapping[str, str] | None = None,
    ) -> None:
        """`generation` and `origins` are the run's overrides of `generation_kwargs`, and of `from` and `roles`."""
        self.document = document = shorthand.expanded(document)
        self.registry, self.overrides = registry, generation or GenerationKwargs()
        self.config = config = check(TaskConfig, document.values, document.where)
        self.name, self.has_rows = config.task, config.samples == ROWS
        own = {name: stage.origin for name, stage in config.stages.items() if stage.origin}
        own |= {role: spec for stage in config.stages.values() for role, spec in stage.roles.items()}
        self.origins = own | dict(origins or {})
        """Who stands in at a stage or plays a role: a model's SPEC, or a source."""
        self.stages = build_stages(config, document, registry, self.overrides, self._origin_saw_target)
        self.judging = next((stage for stage in self.stages.values() if stage.judges), None)
        roles = {role for stage in self.stages.values() for role in stage.roles} - {MODEL, JUDGE}
        self.open_to_others = roles | {
            name for name, stage in self.stages.items() if not (stage.scored or stage.judges)
        }
        self.origins = {name: origin for name, origin in self.origins.items() if name in self.open_to_others}
        self._check_origins(own)
        check_references(config, document, registry, self.stages)
        self.target, self.choices = self._expressions()
        self.hidden = self._hidden()
        """The fields that reveal gold."""
        self.wanted: dict[str, tuple[str, list[str]]] = {}
        """Each column that the task names, with its place and the other names that it might have meant."""
        self.judge_reads_columns = False
        self.templates = self._load_templates()
        self._want_columns()

        def samples_key(keys: tuple[str | int, ...]) -> str:
            return document.where(("samples_kwargs", *keys))

        self.rows = check(RowsKwargs, config.samples_kwargs if self.has_rows else {}, samples_key)
        if not self.has_rows:
            self.selector = registry.get("selector", config.samples)
            self.selector_keywords = keywords_for(self.selector, config.samples_kwargs, samples_key)
        self.columns = [*self.wanted, *self.rows.where, self.rows.id or "id", "split"] if self.has_rows else None
        self.load_corpus = corpus_loader(
            registry,
            config.corpus,
            config.corpus_kwargs,
            lambda keys: document.where(("corpus_kwargs", *keys) if keys else ("corpus",)),
            document.place(("corpus",))[0].parent,
            self.columns,
        )

    def check_columns(self, present: Collection[str]) -> None:
        """Refuse a name that the corpus does not have."""
        for name, (place, others) in self.wanted.items():
            if name not in present and name not in others:
                hint = " Only a stage with `sees_target: true` is given it." if name in ("target", "gold") else ""
                raise HarnessError(f"{place}: {unknown('name', name, [*present, *others])}{hint}")
        if (text := self.config.doc_to_text) and text in present and shorthand.inline_template(text) == text:
            name = re.sub(r"\W+", "_", text.lower()).strip("_")
            raise self.document.error((shorthand.TEMPLATE,), f'to show this column, write "{{{{ {name} }}}}"')

    def table(self, key: str, name: str | None, *columns: str) -> list[dict[str, str]]:
        """The rows of the CSV that a key names."""
        if not name:
            return []
        path = self.document.place((key,))[0].parent / name
        try:
            with path.open(encoding="utf-8-sig", newline="") as stream:
                rows = list(csv.DictReader(stream))
        except (OSError, ValueError, csv.Error) as error:
            raise self.document.error((key,), f"{path} cannot be read ({error})") from None
        if any(row.get(column) is None for row in rows for column in columns):
            raise self.document.error((key,), f"{path} must be a CSV with the columns {', '.join(columns)}")
        return rows

    def published(self) -> list[dict[str, Any]]:
        """One row per published figure. `ours` marks those for this task, or else for its dialogues' corpus."""
        keys = ("task", "model", "judge", "metric")
        rows = self.table("published", self.config.published, *keys)
        ours = self.name if self.has_rows or any(row["task"] == self.name for row in rows) else self.config.corpus
        try:
            return [
                {key: row[key] for key in keys}
                | {"condition": name, "value": float(value), "ours": row["task"] == ours}
                for row in rows
                for name, value in row.items()
                if name not in keys and value
            ]
        except (ValueError, TypeError) as error:
            raise self.document.error(("published",), f"each condition's column must hold numbers ({error})") from None

    def _origin_saw_target(self, stage: str) -> bool:
        origin = self.origins.get(stage, "")
        return origin in self.registry.entries("source") and self.registry.get("source", origin).sees_target

    def _check_origins(self, own: Mapping[str, str]) -> None:
        known = [name for kind in ("source", "model", "evaluator", "appraiser") for name in self.registry.entries(kind)]
        for name, origin in self.origins.items():
            if (plugin := Spec.parse(origin).plugin) not in known:
                place = self.document.where(("stages", name, "from")) if origin == own.get(name) else "--stage_from"
                raise HarnessError(f"{place}: {unknown('source or model', plugin, known)}")

    def _expressions(self) -> tuple[Expression | None, list[Expression | str] | Expression | None]:
        target, choices = self.config.doc_to_target, self.config.doc_to_choice
        place = self.document.where(("doc_to_choice",))
        return (
            None if target is None else Expression(target, self.document.where(("doc_to_target",))),
            [Expression(each, place) if "{{" in each else each for each in choices]
            if isinstance(choices, list)
            else Expression(choices, place)
            if choices
            else None,
        )

    def _choice_parts(self) -> list[Expression]:
        parts = self.choices if isinstance(self.choices, list) else [self.choices]
        return [part for part in parts if isinstance(part, Expression)]

    def _hidden(self) -> set[FieldPath]:
        """An expression such as `options[right]` reads the options too, and those are there to be shown.

        A field from which the options are worked out may hold more than they do, and stays hidden.
        """
        paths = set() if self.target is None else self.target.paths
        if self.target and not self.target.is_field:
            paths = paths - {path for part in self._choice_parts() if part.is_field for path in part.paths}
        return paths | {tuple(name.split(".")) for name in self.config.reveals_target}

    def _reveals(self, name: str) -> bool:
        return any(len(path) == 1 and column_key(path[0]) == column_key(name) for path in self.hidden)

    def _load_templates(self) -> Templates:
        config, places = self.config, self.document.places
        # Templates beside a user's task file win over the built-in ones of the same name.
        beside = [self.document.path.parent, *(path.parent for keys, (path, _) in places.items() if "template" in keys)]
        folders = [*(each for folder in dict.fromkeys(beside) for each in (folder, folder / "templates"))]
        folders += self.registry.template_folders
        if config.template_dir and not any((folder / config.template_dir).is_dir() for folder in folders):
            known = [path.name for folder in self.registry.template_folders for path in folder.glob("[!_.]*/")]
            raise self.document.error(("template_dir",), unknown("template folder", config.template_dir, known))
        inline = shorthand.inline_template(config.doc_to_text or ""), self.document.where((shorthand.TEMPLATE,))
        written = {shorthand.TEMPLATE: inline} if config.doc_to_text else {}
        for name, stage in self.stages.items():
            if source := stage.config.input_template:
                written[source] = source, self.document.where(("stages", name, "input"))
        templates = Templates(folders, config.template_dir, written)
        for name, stage in self.stages.items():
            if source := stage.config.input_template:
                self._want(stage, templates.check(source, written[source][1]))
            for key in ("template", "system"):
                if template := getattr(stage.config, key):
                    self._want(stage, templates.check(template, self.document.where(("stages", name, key))))
            for template in stage.procedure.templates if stage.procedure else ():
                templates.check(template, self.document.where(("stages", name, "procedure")))
        return templates

    def _want(self, stage: Stage, used: Mapping[str, str]) -> None:
        known = ["labels", "scale", *self.config.vars, *stage.config.needs, *stage.output.names]
        known += ["history", "speaker"] * (not self.has_rows) + ["choices"] * bool(self.choices)
        known += ["target", "gold"] * stage.config.sees_target + ["text"] * stage.reads_text
        for name, place in used.items():
            secret = self._reveals(name) or (name == "target" and not self.has_rows)
            if secret and name not in known and not stage.config.sees_target:
                raise HarnessError(
                    f"{place}: '{name}' reveals the target. Only a stage with `sees_target: true` may read it, "
                    f"and all that follows is then marked as hindsight. (Used by the stage {stage.name}.)"
                )
            if name not in known:
                self.wanted.setdefault(name, (place, known))
                self.judge_reads_columns |= bool(stage.judges)

    def _want_columns(self) -> None:
        config = self.config
        inputs = [
            each.config.input for each in self.stages.values() if each.config.input and not each.config.input_template
        ]
        own = [] if self.has_rows else [UTTERANCE, "speaker", "split"]
        for key, names in {
            "doc_to_target": sorted(path[0] for path in self.target.paths) if self.target else [],
            "doc_to_choice": sorted(path[0] for part in self._choice_parts() for path in part.paths),
            "reveals_target": [name.partition(".")[0] for name in config.reveals_target],
            "cluster_by": config.cluster_by,
            "slice_by": [name for name in config.slice_by if name != "gold"],
            "stages": inputs,
        }.items():
            # Wanted columns are part of the task's identity, and clusters must be, whatever they are made from.
            names = [name for name in names if name not in own or key == "cluster_by"]
            self.wanted |= {name: (self.document.where((key,)), own) for name in names}
        for stage in self.stages.values():
            if stage.config.input and self._reveals(stage.config.input) and not stage.config.sees_target:
                raise self.document.error(("stages", stage.name, "input"), "this column reveals the target")
