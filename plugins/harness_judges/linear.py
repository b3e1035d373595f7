"""The fitted judge's two linear models. Each has weights for every fold, learnt without that fold's turns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness_judges.features import BLOCKS, ngram_counts, weighted

FOLDS = 5
NO_FOLD = -1  # of an example, which every fold learns from


@dataclass(frozen=True)
class NgramModel:
    idf: Any
    columns: Any
    weights: Any
    bias: Any

    @classmethod
    def fit(cls, texts: list[str], labels: Any, folds: Any, size: int) -> "NgramModel":
        """`labels` are numbers under `size`."""
        from scipy import sparse
        from sklearn.svm import LinearSVC

        counts = ngram_counts(texts)
        # Word frequencies are counted over all folds. They know nothing of any label.
        holders = np.asarray((sparse.hstack(counts) > 0).sum(0)).ravel()
        idf = (np.log((1 + len(texts)) / (1 + holders)) + 1) * (holders > 1)
        idf[-BLOCKS[-1][0] :] = 1
        columns = np.flatnonzero(holders > 1)
        features, importance = weighted(counts, idf)[:, columns], np.where(folds == NO_FOLD, 2.0, 1.0)
        weights = np.zeros((len(columns), FOLDS, size), np.float32)
        bias = np.full((FOLDS, size), -np.inf, np.float32)
        for fold in range(FOLDS):
            seen = folds != fold
            if len(present := np.unique(labels[seen])) < 2:
                bias[fold, present] = 0
                continue
            model = LinearSVC(C=0.05, class_weight="balanced", tol=1e-2, random_state=0)
            model.fit(features[seen], labels[seen], importance[seen])
            signs = np.array([-1, 1]) if len(present) == 2 else 1
            weights[:, fold, present], bias[fold, present] = model.coef_.T * signs, model.intercept_ * signs
        return cls(idf.astype(np.float32), columns, weights, bias)

    def scores(self, texts: list[str], folds: Any) -> Any:
        found = weighted(ngram_counts(texts), self.idf)[:, self.columns]
        return (found @ self._flat).reshape(len(texts), FOLDS, -1)[np.arange(len(texts)), folds] + self.bias[folds]

    @cached_property
    def _flat(self) -> Any:
        """In the features' own number type, or every product would convert it."""
        return self.weights.reshape(len(self.columns), -1).astype(np.float64)


@dataclass(frozen=True)
class EmbeddingModel:
    weights: Any
    bias: Any

    @classmethod
    def fit(cls, vectors: Any, labels: Any, folds: Any, shares: Any) -> "EmbeddingModel":
        """Ridge regression on one-hot labels. `shares` say how much the turns of each label weigh together."""
        from sklearn.linear_model import Ridge

        # Like word frequencies, means and spreads know nothing of any label.
        centre, spread = vectors.mean(0), (vectors.std(0) + 1e-4) * vectors.shape[1] ** 0.5
        features, targets = (vectors - centre) / spread, np.eye(len(shares), dtype=np.float32)[labels]
        weights = np.zeros((vectors.shape[1], FOLDS, len(shares)), np.float32)
        bias = np.zeros((FOLDS, len(shares)), np.float32)
        for fold in range(FOLDS):
            seen = folds != fold
            if not (turns := seen & (folds != NO_FOLD)).any():
                continue
            each = shares[labels[turns]] / np.bincount(labels[turns])[labels[turns]]
            importance = np.full(len(labels), 3.0)
            importance[turns] = each / each.mean()
            model = Ridge(alpha=5).fit(features[seen], targets[seen], importance[seen])
            weights[:, fold] = (model.coef_ / spread).T
            bias[fold] = model.intercept_ - centre @ weights[:, fold]
        return cls(weights, bias)

    def scores(self, vectors: Any, folds: Any) -> Any:
        return np.tensordot(vectors, self.weights, 1)[np.arange(len(vectors)), folds] + self.bias[folds]
