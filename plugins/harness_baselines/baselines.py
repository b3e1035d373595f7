"""Baselines: a dataset in, a prediction for each of its samples out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean

from harness import Answer, Dataset, Prediction, Sample, seeded

Baseline = Callable[[Dataset], list[Prediction]]
_MOST_DRAWS, _ENOUGH_GUESSES = 12, 6000
_BLAND_REPLY = "I see. Thank you for telling me."


def uses_gold_history(baseline: Baseline) -> Baseline:
    vars(baseline)["gold_history"] = True
    return baseline


def _commonest(labels: Iterable[str | None] | Counter[str | None], salt: str = "") -> str | None:
    """A tie goes to a seeded choice, not to the first in the alphabet or in the file."""
    counts = Counter(labels)
    known = [label for label, count in counts.items() if label and count > 0]
    return max(known, key=lambda label: (counts[label], seeded(salt, label)), default=None)


def _gold(dataset: Dataset, sample: Sample) -> str | None:
    return dataset.gold(sample).label


def _as_prediction(gold: Answer) -> Prediction:
    return Prediction(gold.label, [each for each in gold.ratings or () if each is not None] or None, value=gold.value)


def majority(dataset: Dataset) -> list[Prediction]:
    golds = [gold for gold in map(dataset.gold, dataset.all_samples) if gold.value is not None]
    names = [gold.label or repr(gold.value) for gold in golds]
    return [_as_prediction(golds[names.index(_commonest(names) or "")] if golds else Answer())] * len(dataset.samples)


def random(dataset: Dataset) -> list[Prediction]:
    """The chance level of macro-F1, which any varied guess lifts well above that of a constant answer."""
    pool = dataset.all_samples
    return [_as_prediction(dataset.gold(pool[seeded("random", each.id) % len(pool)])) for each in dataset.samples]


def chance(dataset: Dataset) -> list[Prediction]:
    """Each sample's draws are evenly spaced, so that even a few samples give the expected score, not a lucky one."""
    output, draws = dataset.outputs[dataset.scoring.name], min(_MOST_DRAWS, -(-_ENOUGH_GUESSES // len(dataset.samples)))
    golds = sorted(map(dataset.gold, dataset.all_samples), key=lambda gold: repr(gold.value))

    def guess(sample: Sample, number: int) -> Prediction:
        draw = (number + seeded("chance", sample.id) % 1000 / 1000 + 0.0005) / draws
        value = output.guess(sample, draw)
        return _as_prediction(golds[int(draw * len(golds))] if value is None else output.of(value))

    return [guess(sample, number) for number in range(draws) for sample in dataset.samples]


@uses_gold_history
def previous(dataset: Dataset) -> list[Prediction]:
    return [Prediction(sample.previous) for sample in dataset.samples]


@uses_gold_history
def mirror(dataset: Dataset) -> list[Prediction]:
    def other_party(sample: Sample) -> str | None:
        others = (turn.label for turn in reversed(sample.history) if turn.speaker != sample.turn.speaker)
        return next(filter(None, others), None)

    return [Prediction(dataset.fold(other_party(sample))) for sample in dataset.samples]


@uses_gold_history
def transition_table(dataset: Dataset) -> list[Prediction]:
    """Cross-fitted in five folds. Leaving out just one dialogue would turn every near-tie against that dialogue."""
    tables: dict[tuple[int, str | None], Counter[str | None]] = defaultdict(Counter)

    def fold(sample: Sample) -> int:
        return seeded(sample.cluster) % 5

    for sample in dataset.all_samples:
        start, end = sample.previous, _gold(dataset, sample)
        for other in set(range(5)) - {fold(sample)}:
            tables[other, start][end] += 1
            tables[other, ""][end] += 1
    best = {key: _commonest(counts) for key, counts in tables.items()}
    return [
        Prediction(best.get((fold(sample), sample.previous)) or best.get((fold(sample), "")))
        for sample in dataset.samples
    ]


def _mean_ratings(dataset: Dataset, rows: Iterable[Iterable[float]]) -> list[float]:
    means = dict(zip(dataset.corpus.dimensions, map(fmean, zip(*rows, strict=True)), strict=True))
    return [means[name] for name in dataset.task.config.ratings]


def train_mean(dataset: Dataset) -> list[Prediction]:
    turns = [turn for dialogue in dataset.corpus.dialogues if dialogue.split == "train" for turn in dialogue.turns]
    ratings = _mean_ratings(dataset, (turn.ratings for turn in turns if turn.ratings))
    return [Prediction(_commonest(dataset.fold(turn.label) for turn in turns), ratings)] * len(dataset.samples)


def readers(dataset: Dataset) -> list[Prediction]:
    def pooled(sample: Sample) -> Prediction:
        votes = (sample.turn.meta or {}).get("readers")
        if not isinstance(votes, list) or not votes:
            return Prediction()
        labels, ratings = zip(*votes, strict=True)
        return Prediction(_commonest(map(dataset.fold, labels), sample.id), _mean_ratings(dataset, ratings))

    return [pooled(sample) for sample in dataset.samples]


def constant_reply(dataset: Dataset) -> list[Prediction]:
    return [Prediction(text=_BLAND_REPLY)] * len(dataset.samples)


def echo_reply(dataset: Dataset) -> list[Prediction]:
    return [Prediction(text=sample.history[-1].text if sample.index else "") for sample in dataset.samples]


def shuffled_reply(dataset: Dataset) -> list[Prediction]:
    return [Prediction(text=dataset.donor(sample).turn.text) for sample in dataset.samples]
