"""The default judge: a linear classifier fit on the corpus's own turns, never on the dialogue that it judges."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from filelock import FileLock

from harness import Evaluator, Utterance, cache_folder, digest, replacing, say, seeded
from harness_judges.features import BLOCKS, ngram_counts, weighted

_VERSION = 1  # raise it when a change here or in `features` can change a label
_FOLDS = 5
_FEWEST_TURNS, _FEWEST_DIALOGUES = 1000, 25
_MOST_PER_LABEL = 8000


def _fold(cluster: str) -> int:
    return seeded(cluster) % _FOLDS


class Fitted(Evaluator):
    def identity(self) -> dict[str, Any]:
        return {"version": _VERSION}

    def unsuitable(self) -> str | None:
        turns = self._turns
        dialogues = len({cluster for *_, cluster in turns})
        if len(turns) >= _FEWEST_TURNS and dialogues >= _FEWEST_DIALOGUES and len({label for _, label, _ in turns}) > 1:
            return None
        return (
            f"fitting needs {_FEWEST_TURNS:,} labelled turns from {_FEWEST_DIALOGUES} dialogues, "
            f"and the corpus has {len(turns):,} from {dialogues}"
        )

    def load(self) -> None:
        path = cache_folder() / "judges" / f"{digest([_VERSION, self.corpus.fingerprint, list(self.labels)])}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as draft, draft.open("wb") as stream:
                    np.savez_compressed(stream, **self._fit())
        with np.load(path) as saved:
            self._idf, self._bias, columns = saved["idf"], saved["bias"], saved["columns"]
            self._weights = np.vstack([saved["weights"], np.zeros(len(self._bias))])
        # A feature that fitting left out gets the last row, of zeros.
        self._rows = np.full(len(self._idf), len(columns), np.int32)
        self._rows[columns] = np.arange(len(columns))

    def unload(self) -> None:
        vars(self).pop("_weights", None)

    def classify(self, utterances: Sequence[Utterance]) -> list[str]:
        from scipy import sparse

        labels, found = list(self.labels), weighted(ngram_counts([each.text for each in utterances]), self._idf)
        shape = (len(utterances), len(self._weights))
        features = sparse.csr_array((found.data, self._rows[found.indices], found.indptr), shape)
        scores = (features @ self._weights + self._bias).reshape(len(utterances), _FOLDS, -1)
        return [labels[row[_fold(each.cluster)].argmax()] for row, each in zip(scores, utterances, strict=True)]

    @cached_property
    def _turns(self) -> list[tuple[str, str, str]]:
        clusters = self.corpus.clusters
        return [
            (turn.text, turn.label, clusters[dialogue.id])
            for dialogue in self.corpus.dialogues
            for turn in dialogue.turns
            if turn.label and turn.label in self.labels
        ]

    def _fit(self) -> dict[str, Any]:
        from scipy import sparse
        from sklearn.svm import LinearSVC

        by_label = defaultdict(list)
        for turn in sorted(self._turns, key=seeded):
            by_label[turn[1]].append(turn)
        texts, names, clusters = zip(
            *(turn for turns in by_label.values() for turn in turns[:_MOST_PER_LABEL]), strict=True
        )
        say(f"  fitting it on {len(texts):,} turns; this happens once per corpus")
        labels, folds = (
            np.array([list(self.labels).index(name) for name in names]),
            np.array(list(map(_fold, clusters))),
        )
        counts = ngram_counts(texts)
        # Word frequencies are counted over all folds. They know nothing of any label.
        holders = np.asarray((sparse.hstack(counts) > 0).sum(0)).ravel()
        idf = (np.log((1 + len(texts)) / (1 + holders)) + 1) * (holders > 1)
        idf[-BLOCKS[-1][0] :] = 1
        columns = np.flatnonzero(holders > 1)
        features = weighted(counts, idf)[:, columns]
        weights = np.zeros((len(columns), _FOLDS, len(self.labels)), np.float32)
        bias = np.full((_FOLDS, len(self.labels)), -np.inf, np.float32)
        for fold in range(_FOLDS):
            seen = folds != fold
            if len(present := sorted(Counter(labels[seen]))) < 2:
                bias[fold, present] = 0
                continue
            model = LinearSVC(C=0.05, class_weight="balanced", tol=1e-2, random_state=0).fit(
                features[seen], labels[seen]
            )
            signs = np.array([-1, 1]) if len(present) == 2 else 1
            weights[:, fold, present], bias[fold, present] = model.coef_.T * signs, model.intercept_ * signs
        return {
            "idf": idf.astype(np.float32),
            "columns": columns,
            "weights": weights.reshape(len(columns), -1),
            "bias": bias.ravel(),
        }
