"""A task with its corpus loaded: the labels, the samples in their seeded order, and their donors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from harness.base.errors import HarnessError, listed, unknown
from harness.base.hashing import seeded
from harness.sample import Corpus, Sample
from harness.tasks.task import Task

_CALIBRATION_SAMPLES = 32
_seed = lru_cache(maxsize=1024)(seeded)


class Dataset:
    def __init__(self, task: Task, corpus: Corpus, limit: int | None, seed: int) -> None:
        self.task, self.corpus, self.seed = task, corpus, seed
        config = task.config
        given = config.labels or (sorted({*config.gold_map.values()}) if config.gold_map else corpus.labels)
        meanings = given if isinstance(given, dict) else dict.fromkeys(given, "")
        self.labels = {self._spelt(label): meaning for label, meaning in meanings.items()}
        self.valence = {**corpus.valence, **{self._spelt(label): value for label, value in config.valence.items()}}
        self._check_labels()
        for metric in config.metric_list:
            if "valence" in getattr(task.registry.get("metric", metric), "needs", ()):
                self._require_valence(metric)
        try:
            selected: list[Sample] = list(task.selector(corpus, **task.selector_keywords))
        except HarnessError as error:
            raise task.document.error(("samples",), f"{config.corpus}: {error}") from None
        skipped = {self._spelt(label) for label in config.skip_labels}
        if config.gold_map:
            skipped |= set(corpus.labels) - config.gold_map.keys()
        self.dropped = Counter(label for sample in selected if (label := sample.turn.label) in skipped)
        self.all_samples = [sample for sample in selected if sample.turn.label not in skipped]
        if not self.all_samples:
            raise task.document.error(
                ("samples",), f"the selector '{config.samples}' finds no samples in {config.corpus}"
            )
        order = {dialogue.id: (seeded(seed, dialogue.id), dialogue.id) for dialogue in corpus.dialogues}
        self.samples = sorted(self.all_samples, key=lambda sample: (order[sample.dialogue.id], sample.index))[:limit]

    def fold(self, label: str | None) -> str | None:
        """A gold label in the task's terms."""
        gold_map = self.task.config.gold_map
        return gold_map.get(label) if gold_map and label else label

    def cluster(self, sample: Sample) -> str:
        return self.corpus.clusters[sample.dialogue.id]

    @cached_property
    def calibration_samples(self) -> list[Sample]:
        """A fixed set, whatever the limit and seed, so that no label depends on what else is in the run."""
        return sorted(self.all_samples, key=lambda sample: seeded("calibration", sample.id))[:_CALIBRATION_SAMPLES]

    def call_seed(self, sample: Sample, repeat: int) -> int:
        """Conditions share a sample's seed: common random numbers make their paired differences less noisy."""
        return _seed(self.seed, sample.id, repeat)

    def donor(self, sample: Sample) -> Sample:
        """A seeded sample of another dialogue, whatever the limit. One with the same speaker, if there is one."""
        for pool in (self._by_speaker[sample.turn.speaker], self.all_samples):
            start = seeded(self.seed, "donor", sample.id)
            # A few fresh draws keep the choice uniform; the scan after them settles whether any donor exists.
            for draws in ((seeded(start, attempt) for attempt in range(8)), range(start, start + len(pool))):
                for draw in draws:
                    if self.cluster(other := pool[draw % len(pool)]) != self.cluster(sample):
                        return other
        raise HarnessError(f"{self.task.name}: a donor needs a second dialogue with samples, unlike the first")

    def _require_valence(self, metric: str) -> None:
        if missing := [label for label in self.labels if label not in self.valence]:
            example = ", ".join(f"{label}: 0" for label in missing[:3])
            raise self.task.document.error(
                ("valence",),
                f"the metric {metric} needs a valence for {listed(missing, 20)}. "
                f"Give each -1, 0 or 1, as in `valence: {{{example}}}`",
            )

    @cached_property
    def _by_speaker(self) -> dict[str, list[Sample]]:
        pools = defaultdict(list)
        for sample in self.all_samples:
            pools[sample.turn.speaker].append(sample)
        return pools

    def _spelt(self, label: str) -> str:
        """The corpus's own spelling of a label, whatever the letter case in the task file."""
        return next((each for each in self.corpus.labels if each.lower() == label.strip().lower()), label.strip())

    def _check_labels(self) -> None:
        config, error = self.task.config, self.task.document.error
        known = {*self.labels, *self.corpus.labels}
        named: Iterable[tuple[str, Iterable[str]]] = (("skip_labels", config.skip_labels), ("valence", config.valence))
        for key, labels in named:
            for label in labels:
                # A valence may be given for a label that this particular file happens not to use.
                if self._spelt(label) not in known and (key != "valence" or known - self.valence.keys()):
                    raise error((key, label), unknown("label", label, known))
        for label in self.corpus.labels:
            if (folded := self.fold(label)) and folded not in self.labels and (places := self._places(label)):
                problem = unknown("label", folded, self.labels)
                raise error(("labels",), f"{config.corpus}, {listed(places)}: {problem}")
        if not self.labels and any(stage.output == "label" for stage in self.task.stages.values()):
            raise error(("corpus",), f"{config.corpus} has no emotion labels, which this task needs")

    def _places(self, label: str) -> Sequence[str]:
        return [
            str((turn.meta or {}).get("place") or f"dialogue {dialogue.id} turn {dialogue.turn_id(index)}")
            for dialogue in self.corpus.dialogues
            for index, turn in enumerate(dialogue.turns)
            if turn.label == label
        ]
