"""The area under the ROC curve, from the scores that a model gave each label."""

from string import ascii_uppercase

import numpy as np

from harness import Array, Metric, Records

_BLOCK = 2_000_000  # weights per step


class _Auc(Metric):
    """It is no function of sums, so it weighs the sorted records anew for each resample."""

    def replicates(self, records: Records, weights: Array) -> dict[str, Array]:
        assert records.scores is not None
        names = list(ascii_uppercase) if records.samples[0].choices else records.task.labels
        # As shares of what the labels got between them. A failure scores gold lowest, and the rest highest.
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = records.scores - np.logaddexp.reduce(records.scores, axis=1, keepdims=True)
            scores = np.exp(scores.round(12))  # or the order of adding would break ties
            areas = []
            for name, column in zip(names, scores.T, strict=False):
                is_gold = records.gold_value == name
                if 0 < is_gold.sum() < len(records):
                    column = np.where(np.isnan(column), np.where(is_gold, -1, 2), column)
                    steps = range(0, len(weights), rows := max(1, _BLOCK // len(records)))
                    areas.append(
                        np.concatenate(
                            [_area(column, is_gold, records.cluster, weights[at : at + rows]) for at in steps]
                        )
                    )
            table = np.array(areas).reshape(len(areas), len(weights))
            return {"": np.nansum(table, axis=0) / np.isfinite(table).sum(0)}


def _area(scores: Array, is_gold: Array, cluster: Array, weights: Array) -> Array:
    """The chance that a sample with the label outscores one without it. A tie counts half."""
    others = np.flatnonzero(~is_gold)[np.argsort(scores[~is_gold])]
    below = np.zeros((len(weights), len(others) + 1))
    np.cumsum(weights[:, cluster[others]], axis=1, dtype=float, out=below[:, 1:])
    left, right = (np.searchsorted(scores[others], scores[is_gold], side) for side in ("left", "right"))
    own = weights[:, cluster[is_gold]].astype(float)
    return np.asarray((own * (below[:, left] + below[:, right])).sum(1) / (2 * own.sum(1) * below[:, -1]))


auc = _Auc(lambda records: np.zeros((records.cluster_count, 0)), lambda sums, _: sums, needs=("labels", "scores"))
