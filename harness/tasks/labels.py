"""A task's labels and their valences, checked against its corpus, and the folding of gold labels into them."""

from collections.abc import Iterable, Sequence
from typing import Any

from harness.base.errors import listed, unknown
from harness.output import Output
from harness.sample import Corpus, Sample
from harness.tasks.samples import PLACE, place
from harness.tasks.schema import MAX_LABELS
from harness.tasks.task import Task


class Labels:
    def __init__(self, task: Task, corpus: Corpus, samples: Sequence[Sample]) -> None:
        self._task, self._corpus, config = task, corpus, task.config
        own = corpus.labels
        outputs = [stage.output for stage in task.stages.values() if stage.scored or stage.judges]
        if task.target and not (task.has_rows and own):
            own = sorted({label for each in samples for output in outputs for label in _named(task, output, each)})
        self._own = {label.lower(): label for label in own}
        self._gold_map = {self.spelt(old).lower(): self.spelt(new) for old, new in (config.gold_map or {}).items()}
        self._skipped = {label.strip().lower() for label in config.skip_labels}
        given = config.labels or sorted({*self._gold_map.values()}) or own
        meanings = given if isinstance(given, dict) else dict.fromkeys(given, "")
        self.meanings = {self.spelt(label): meaning for label, meaning in meanings.items()}
        self.valence = {**corpus.valence, **{self.spelt(label): value for label, value in config.valence.items()}}
        if len(self.meanings) > MAX_LABELS:
            problem = f"{config.corpus} has {len(self.meanings):,} labels, over the limit of {MAX_LABELS:,}"
            raise task.document.error(("labels",), f"{problem}. Is the right column read as the label?")
        has_names = task.target and any(_named(task, output, each) for each in samples for output in outputs)
        self._numbered = self._by_number() if has_names else {}
        self._check()
        for metric in (*config.metric_list, config.rank_metric):
            if metric and "valence" in needs_of(task, metric):
                self._require_valence(metric)

    def spelt(self, label: str) -> str:
        """The corpus's own spelling of a label, whatever the letter case in the task file. Rows keep the task's."""
        return label.strip() if self._task.has_rows else self._own.get(label.strip().lower(), label.strip())

    def fold(self, label: Any) -> Any:
        """A gold label in the task's terms."""
        if isinstance(label, list):
            return [folded for each in label if (folded := self.fold(each)) is not None]
        name = self._name(label)
        return self._gold_map.get(str(name).lower()) if self._gold_map and name is not None else name

    def skips(self, label: Any) -> bool:
        spellings = {str(label).lower(), str(self._name(label)).lower()}
        return label is not None and bool(spellings & self._skipped or self.fold(label) is None)

    def _name(self, label: Any) -> Any:
        return self._numbered.get(str(label), label) if self._numbered else label

    def _by_number(self) -> dict[str, str]:
        """A number stands for one of the table's own labels if the task uses those, in whatever order it lists them."""
        used = {*map(str.lower, self.meanings), *self._gold_map}
        own = self._corpus.labels if self._task.has_rows else ()
        names = own if used.intersection(map(str.lower, own)) else () if self._gold_map else self.meanings
        return {str(number): name for number, name in enumerate(names) if str(number) not in used}

    def _check(self) -> None:
        config, error = self._task.config, self._task.document.error
        known = {*self.meanings, *self._own.values()}
        named: Iterable[tuple[str, Iterable[str]]] = (("skip_labels", config.skip_labels), ("valence", config.valence))
        for key, labels in named:
            for label in labels if known else ():
                # A valence may be given for a label that this particular file happens not to use.
                unused = label.strip().lower() not in map(str.lower, known)
                if unused and (key != "valence" or known - self.valence.keys()):
                    raise error((key, label), unknown("label", label, known))
        for label in () if self._task.target else self._corpus.labels:
            if (folded := self.fold(label)) and folded not in self.meanings and (places := self._places(label)):
                raise error(
                    ("labels",), f"{config.corpus}, {listed(places)}: {unknown('label', folded, self.meanings)}"
                )

    def _require_valence(self, metric: str) -> None:
        if missing := [label for label in self.meanings if label not in self.valence]:
            example = ", ".join(f"{label}: 0" for label in missing[:3])
            raise self._task.document.error(
                ("valence",),
                f"the metric {metric} needs a valence for {listed(missing, 20)}. "
                f"Give each -1, 0 or 1, as in `valence: {{{example}}}`",
            )

    def _places(self, label: str) -> Sequence[str]:
        return [
            str((turn.meta or {}).get(PLACE) or f"dialogue {dialogue.id} turn {dialogue.turn_id(index)}")
            for dialogue in self._corpus.dialogues
            for index, turn in enumerate(dialogue.turns)
            if turn.label == label
        ]


def needs_of(task: Task, metric: str) -> Sequence[str]:
    return getattr(task.registry.get("metric", metric.partition("/")[0]), "needs", ())


def _named(task: Task, output: Output, sample: Sample) -> Sequence[str]:
    try:
        return output.labels_in(sample.gold)
    except ValueError as error:
        raise task.document.error(("doc_to_target",), f"{task.config.corpus}, {place(sample)}: {error}") from None
