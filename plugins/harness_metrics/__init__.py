"""The built-in metrics."""

from harness import Registry, hookimpl

_METRICS = {
    "labels": {
        "accuracy": "Share of answers that equal gold",
        "balanced_accuracy": "Mean recall over the labels that occur in gold",
        "macro_f1": "Mean F1 over the labels that occur in gold or are predicted",
        "macro_precision": "Mean precision over the same labels",
        "macro_recall": "Mean recall over the same labels",
        "weighted_f1": "F1 per label, weighted by its gold count",
        "weighted_precision": "Precision per label, weighted by its gold count",
        "weighted_recall": "Recall per label, weighted by its gold count",
        "class_f1": "F1 of each label",
        "micro_f1_without_neutral": "F1 of all hits and misses together, leaving out the label neutral",
        "mean_slice_accuracy": "Mean of the accuracies in the slices of the task's first slice_by column",
        "kappa": "Cohen's kappa against gold",
        "confusion": "Share of samples with each gold and predicted label",
    },
    "ranks": {"auc": "Mean one-vs-rest area under the ROC curve, where a model scored each label"},
    "values": {"mean": "Mean of answers that are numbers or grades, overall and per field"},
    "ratings": {
        "mse": "Mean squared error of the ratings, overall and per dimension",
        "mae": "Mean absolute error of the ratings",
        "rmse": "Root mean squared error per dimension, and the mean of those",
        "correlation": "Pearson correlation with gold per dimension, and the mean of those",
        "alignment": "The same correlation, between the ratings of a model's reply and of the real one",
        "appraisal_shift": "Mean change of each rating from the turn before to the reply",
    },
}


@hookimpl
def register(registry: Registry) -> None:
    for module, metrics in _METRICS.items():
        for name, summary in metrics.items():
            registry.add("metric", name, f"harness_metrics.{module}:{name}", summary)
