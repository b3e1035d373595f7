"""What evaluator, appraiser and baseline plugins receive and return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from harness.base.options import Options
from harness.sample import Corpus


class Plugin:
    """A plugin that a SPEC names. Constructing one must be cheap: heavy work belongs in `load`."""

    Options: ClassVar[type[Options]] = Options
    tuning: ClassVar[frozenset[str]] = frozenset()
    """Options that cannot change an answer. They stay out of the cache key and the name shown."""

    def __init__(self, name: str, options: Any) -> None:
        self.name = name
        self.options = options

    def identity(self) -> dict[str, Any]:
        """Whatever can change an answer besides the name and options, such as a revision. Part of the cache key."""
        return {}

    def load(self) -> None:
        """Called before the first uncached call."""

    def unload(self) -> None:
        """Called when another local model's turn comes, and at the end."""


@dataclass(frozen=True, slots=True)
class Utterance:
    """A text to label. An evaluator never learns the gold label or the condition that produced the text."""

    text: str
    speaker: str = ""
    history: Sequence[tuple[str, str]] = ()
    """Earlier turns, as speaker and text."""
    cluster: str = ""
    """The dialogue's entry in `Corpus.clusters`."""


class Evaluator(Plugin):
    """A text in, an emotion label out."""

    corpus: Corpus
    labels: Mapping[str, str]
    """The task's labels and their meanings. Set, with `corpus`, before any method is called."""

    def unsuitable(self) -> str | None:
        """Why this evaluator cannot judge `self.corpus`, if it cannot."""
        return None

    def classify(self, utterances: Sequence[Utterance]) -> Sequence[str | None]:
        """One of `self.labels` for each utterance, or None where there is no answer."""
        raise NotImplementedError(f"{type(self).__name__} must define classify(self, utterances)")


@dataclass(frozen=True, slots=True)
class Appraisal:
    ratings: Mapping[str, float]
    emotion: str | None = None
    cut: bool = False
    """The text was longer than the appraiser reads."""


class Appraiser(Plugin):
    """A text in, appraisal ratings and an emotion out."""

    def appraise(self, texts: Sequence[str]) -> Sequence[Appraisal]:
        raise NotImplementedError(f"{type(self).__name__} must define appraise(self, texts)")


@dataclass(frozen=True, slots=True)
class Prediction:
    """A baseline's answer for one sample: a label, ratings, any other value, or a text for the judges."""

    label: str | None = None
    ratings: Sequence[float] | None = None
    text: str | None = None
    value: Any = None
