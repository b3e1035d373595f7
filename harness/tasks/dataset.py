"""A task with its corpus loaded: the labels, the samples in their seeded order, their donors and their examples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from harness.base.errors import HarnessError, listed
from harness.base.hashing import seeded
from harness.output import Answer, Output, Terms
from harness.sample import Corpus, Dialogue, Sample, Turn
from harness.tasks import samples
from harness.tasks.labels import Labels, needs_of
from harness.tasks.schema import ROWS
from harness.tasks.stages import Stage
from harness.tasks.task import Task

MAX_SLICES = 200
_CALIBRATION_SAMPLES = 32
_seed = lru_cache(maxsize=1024)(seeded)


class Dataset:
    def __init__(self, task: Task, corpus: Corpus, limit: int | None, seed: int) -> None:
        self.task, self.corpus, self.seed = task, corpus, seed
        config = task.config
        selected, pool = samples.select(task, corpus)
        self._labels = Labels(task, corpus, [*selected, *pool])
        self.labels, self.valence, self.fold = self._labels.meanings, self._labels.valence, self._labels.fold
        self.outputs = {name: self.told(stage.output, stage) for name, stage in task.stages.items()}
        self.dropped = Counter(str(sample.gold) for sample in selected if self._labels.skips(sample.gold))
        pool = self._kept(pool)
        apart = {sample.id for sample in pool}
        self.all_samples = [sample for sample in self._kept(selected) if sample.id not in apart]
        if pool and not self.all_samples:
            problem = "with these set apart as examples, none is left to score. Without this key, any sample may be one"
            raise task.document.error(("fewshot_split",), problem)
        if self.dropped and not self.all_samples:
            problem = f"no sample is left: this drops those with {listed(self.dropped)}"
            raise task.document.error(("gold_map" if config.gold_map else "skip_labels",), problem)
        if not self.all_samples:
            problem = f"the selector '{config.samples}' finds no samples in {config.corpus}"
            raise task.document.error(("samples",), problem)
        self._pool = pool if config.fewshot_split else self.all_samples
        self._check([*self.all_samples, *pool])
        self._check_rank_metric()
        self.samples = self._in_order(samples.subset(task, self.all_samples), seed)[:limit]

    def first(self, count: int) -> "Dataset":
        """With only so many of its samples, and the rest of the last one's dialogue or cluster."""
        part, units = copy(self), [sample.dialogue.id or sample.cluster for sample in self.samples]
        part.samples = self.samples[: next((at for at in range(count, len(units)) if units[at] != units[at - 1]), None)]
        return part

    def told(self, output: Output, stage: Stage | None = None) -> Output:
        """A copy of the output type that knows the task's terms, and the stage's if one is given."""
        config = self.task.config
        marks = (stage.judged, bool(stage.judges), bool(stage.config.input)) if stage else ()
        terms = Terms(self.labels, config.ratings, config.scale, config.label_map, config.samples != ROWS, *marks)
        return type(output)(output.name, output.options, terms)

    @cached_property
    def scoring(self) -> Stage:
        """The stage in whose terms baselines answer."""
        return self.task.judging or next(stage for stage in self.task.stages.values() if stage.scored)

    def gold(self, sample: Sample) -> Answer:
        return self.outputs[self.scoring.name].gold(sample)

    @cached_property
    def folded_corpus(self) -> Corpus:
        """The corpus with its labels in the task's terms and no further columns, for a judge that learns from it."""
        corpus, folds = self.corpus, self.task.config.gold_map
        if not folds and not any(turn.fields for each in corpus.dialogues for turn in each.turns):
            return corpus
        dialogues = [
            replace(each, turns=[replace(turn, label=self.fold(turn.label), fields=None) for turn in each.turns])
            for each in corpus.dialogues
        ]
        return replace(corpus, dialogues=dialogues, labels=list(self.labels) if folds else corpus.labels)

    @cached_property
    def calibration_samples(self) -> list[Sample]:
        """A fixed set, whatever the limit and seed, so that no label depends on what else is in the run."""
        judging = self.task.judging
        if self.task.has_rows or not judging or judging.procedure:
            return []
        if [each.choices for each in self.outputs[judging.name].questions(self.samples[0])] != [tuple(self.labels)]:
            return []
        return sorted(self.all_samples, key=lambda sample: seeded("calibration", sample.id))[:_CALIBRATION_SAMPLES]

    @cached_property
    def check_samples(self) -> list[Sample]:
        """The texts of `judge_check` whose label, or one of its other names, the task has."""
        task, found = self.task, []
        # A made-up turn has none of the columns that a judge's template may read.
        check = task.config.judge_check if task.judging and not task.has_rows and not task.judge_reads_columns else None
        for number, row in enumerate(task.table("judge_check", check.file if check else None, "text", "label")):
            names = (self._labels.spelt(name) for name in row["label"].split("|"))
            if label := next((name for name in names if name in self.labels), None):
                dialogue = Dialogue(f"check/{number}", [Turn("A", "Hello."), Turn("B", row["text"])])
                found.append(Sample(dialogue, 1, cluster=dialogue.id, gold=label))
        return found if len({sample.gold for sample in found}) > 1 else []

    def call_seed(self, sample: Sample, repeat: int) -> int:
        """Conditions share a sample's seed: common random numbers make their paired differences less noisy."""
        return _seed(self.seed, sample.id, repeat)

    def donor(self, sample: Sample) -> Sample:
        """A seeded sample of another cluster, whatever the limit. One with the same speaker, if there is one."""
        for pool in (self._by_speaker[sample.turn.speaker], self.all_samples):
            start = seeded(self.seed, "donor", sample.id)
            # A few fresh draws keep the choice uniform; the scan after them settles whether any donor exists.
            for draws in ((seeded(start, attempt) for attempt in range(8)), range(start, start + len(pool))):
                for draw in draws:
                    if (other := pool[draw % len(pool)]).cluster != sample.cluster:
                        return other
        raise HarnessError(f"{self.task.name}: a donor needs a second dialogue with samples, unlike the first")

    def examples(self, sample: Sample) -> list[Sample]:
        """The first of one seeded list that lie outside the sample's cluster, so that most prompts share them."""
        wanted = self.task.config.num_fewshot
        found = list(islice((each for each in self._examples if each.cluster != sample.cluster), wanted))
        if len(found) < wanted:
            problem = f"{wanted} examples are asked for, but other clusters have only {len(found)}"
            raise self.task.document.error(("num_fewshot",), problem)
        return found

    @cached_property
    def _examples(self) -> list[Sample]:
        return sorted(self._pool, key=lambda sample: (seeded(self.seed, "example", sample.id), sample.id))

    @cached_property
    def _by_speaker(self) -> dict[str, list[Sample]]:
        pools = defaultdict(list)
        for sample in self.all_samples:
            pools[sample.turn.speaker].append(sample)
        return pools

    @staticmethod
    def _in_order(found: Sequence[Sample], seed: int) -> list[Sample]:
        """Whole dialogues, or whole clusters of rows, in a seeded order."""
        units = [sample.dialogue.id or sample.cluster for sample in found]
        order = {unit: (seeded(seed, unit), unit) for unit in set(units)}
        return [
            sample
            for _, sample in sorted(zip(units, found, strict=True), key=lambda pair: (order[pair[0]], pair[1].index))
        ]

    def _kept(self, selected: Iterable[Sample]) -> list[Sample]:
        """Those that the task does not skip, with their labels in its terms."""
        kept = [sample for sample in selected if not self._labels.skips(sample.gold)]
        turns, fold = {(sample.dialogue.id, sample.index) for sample in kept}, self.fold

        def preceding(sample: Sample) -> Any:
            is_sample = (sample.dialogue.id, sample.index - 1) in turns
            return fold(sample.dialogue.turns[sample.index - 1].label) if is_sample else None

        return [
            replace(each, gold=fold(each.gold), previous=fold(each.previous_label), preceding=preceding(each))
            for each in kept
        ]

    def _check(self, found: Sequence[Sample]) -> None:
        task, config = self.task, self.task.config
        for name, stage in task.stages.items():
            has_gold = (
                task.target and (stage.scored or stage.judges) and not (stage.procedure and not stage.config.output)
            )
            for sample in found if task.target or task.choices else found[:1]:
                try:
                    self.outputs[name].questions(sample)
                    if has_gold and self.outputs[name].gold(sample).value in (None, ""):
                        raise ValueError("doc_to_target gives nothing here")
                except (ValueError, TypeError) as error:
                    place = f"{config.corpus}, {samples.place(sample)}" if task.target or task.choices else name
                    raise task.document.error(("stages", name), f"{place}: {error}") from None
        for name in config.slice_by:
            if (count := len({value for sample in found for value in sample.groups(name)})) > MAX_SLICES:
                raise task.document.error(("slice_by",), f"'{name}' has {count:,} values; the limit is {MAX_SLICES}")

    def _check_rank_metric(self) -> None:
        """Or the calls would be paid for, and give no score."""
        task, name = self.task, self.task.config.rank_metric or self.task.config.metric_list[0]
        if task.has_rows and {"gold", "labels"} & {*needs_of(task, name)}:
            gold = self.gold(self.all_samples[0]) if task.target else Answer()
            if gold.value is None or (gold.ratings and not gold.label):
                remedy = "List a metric of ratings" if task.target else "Give `doc_to_target`"
                key = "rank_metric" if task.config.rank_metric else "metric_list"
                raise task.document.error((key,), f"{name} needs gold that an answer can equal. {remedy}")
