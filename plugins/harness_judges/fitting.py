"""Chooses what the fitted judge learns from, fits it, and keeps the result in a file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from harness import digest, replacing, say, seeded
from harness_judges.examples import examples_for
from harness_judges.linear import FOLDS, NO_FOLD, EmbeddingModel, NgramModel

if TYPE_CHECKING:
    from harness_judges.encoder import Encoder

NGRAM_WEIGHT = 0.15  # of the n-grams' scores, beside those of the embeddings
_MOST_PER_LABEL = 8000
_MOST_TOKENS = 100_000  # 11 TFLOP with the default encoder, which is most of the time that fitting takes
_PRIOR_POWER = 0.3  # 1 keeps the corpus's proportions of labels, and 0 makes them equal


class Labelled(NamedTuple):
    text: str
    label: str
    cluster: str


def fold_of(cluster: str) -> int:
    return seeded(cluster) % FOLDS


def key_of(text: str, fold: int) -> str:
    """All that a label depends on. It is a hash, so that no licensed text gets into the cache."""
    return digest([text, fold])


@dataclass(frozen=True)
class Fit:
    ngrams: NgramModel
    embeddings: EmbeddingModel | None
    known: dict[str, int]
    """Cross-fitted labels by `key_of`, so that a turn that was embedded for fitting is not embedded to be judged."""

    def write(self, path: Path) -> None:
        arrays: dict[str, Any] = {"keys": np.array(list(self.known), "S"), "labels": list(self.known.values())}
        for model in (self.ngrams, self.embeddings) if self.embeddings else (self.ngrams,):
            arrays |= {f"{type(model).__name__}.{each.name}": getattr(model, each.name) for each in fields(model)}
        with replacing(path) as draft, draft.open("wb") as stream:
            np.savez_compressed(stream, **arrays)

    @classmethod
    def read(cls, path: Path, embedded: bool) -> "Fit | None":
        """None for a file that is missing or damaged. The zip format's checksums show the damage."""
        try:
            with path.open("rb") as stream, np.load(stream) as saved:

                def model(kind: Any) -> Any:
                    return kind(*(saved[f"{kind.__name__}.{each.name}"] for each in fields(kind)))

                known = dict(zip(saved["keys"].astype(str).tolist(), saved["labels"].tolist(), strict=True))
                return cls(model(NgramModel), model(EmbeddingModel) if embedded else None, known)
        except Exception:  # zipfile, zlib and numpy each have errors of their own
            return None


def fit(turns: Sequence[Labelled], names: list[str], encoder: "Encoder | None", english: bool) -> Fit:
    by_label = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: seeded(tuple(turn))):
        by_label[turn.label].append(turn)
    groups = [group[:_MOST_PER_LABEL] for group in by_label.values()]
    examples = examples_for(names) if english else []

    def columns(chosen: list[Labelled]) -> tuple[list[str], Any, Any]:
        rows = [(text, label, fold_of(cluster)) for text, label, cluster in chosen]
        texts, labels, folds = zip(*rows, *((text, label, NO_FOLD) for text, label in examples), strict=True)
        return list(texts), np.array([names.index(label) for label in labels]), np.array(folds)

    kept = [turn for group in groups for turn in group]
    say(f"  fitting it on {len(kept):,} turns and {len(examples):,} plain examples; this happens once per corpus")
    ngrams = NgramModel.fit(*columns(kept), len(names))
    if encoder is None:
        return Fit(ngrams, None, {})
    texts, labels, folds = columns(_affordable(groups, encoder))
    vectors = encoder.embed(texts, title="embedding the corpus")
    shares = np.array([min(len(by_label[name]), _MOST_PER_LABEL) for name in names]) ** _PRIOR_POWER
    embeddings = EmbeddingModel.fit(vectors, labels, folds, shares)
    found = (NGRAM_WEIGHT * ngrams.scores(texts, folds) + embeddings.scores(vectors, folds)).argmax(1)
    judged = zip(texts, folds.tolist(), found.tolist(), strict=True)
    return Fit(ngrams, embeddings, {key_of(text, fold): label for text, fold, label in judged if fold != NO_FOLD})


def _affordable(groups: list[list[Labelled]], encoder: "Encoder") -> list[Labelled]:
    """The turns to embed. A label's share goes by the root of its size, which favours the rare ones."""
    ranked = sorted((place / len(group) ** 0.5, turn) for group in groups for place, turn in enumerate(group))
    turns, paid, spent = [turn for _, turn in ranked], set(), 0
    for at, (turn, ids) in enumerate(zip(turns, encoder.tokens([turn.text for turn in turns]), strict=True)):
        spent += 0 if turn.text in paid else len(ids)
        if spent > _MOST_TOKENS:
            return turns[:at]
        paid.add(turn.text)
    return turns
