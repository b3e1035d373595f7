"""Appraisal-informed emotion prediction (Wang et al. 2026): its samples, transition metrics, figures and counts."""

from harness import Registry, hookimpl

_OFFERS = {
    ("selector", "selectors"): {
        "appraisal_driven": "Emotion shifts that directly follow another speaker, in the kept dialogues",
        "all_replies": "Every reply in the kept dialogues, shift or not",
        "renamed_shifts": "As appraisal_driven, with the characters given other names",
    },
    ("metric", "transitions"): {
        "direction_kappa": "Cohen's kappa over up, stable and down, with its chance level and a test against that",
        "direction_recall": "Recall of each direction",
        "inertia_bias": "Predicted minus true share of stable valence",
        "positivity_bias": "Predicted minus true share of rises",
        "negativity_bias": "Predicted minus true share of falls",
        "accuracy_by_transition": "Accuracy for each kind of change in the speaker's emotion",
        "transition_matrix": "Share of each true and each predicted move from label to label",
    },
    ("metric", "recall"): {
        "verbatim_recall": "Share of replies that reproduce the real next turn, beside that for other dialogues' turns"
    },
    ("section", "recall"): {"recall": "How often each model reproduces the real turn"},
    ("section", "section"): {"transitions": "Directions against chance, transition tables and biases"},
    ("command", "commands"): {"data": ""},
}


@hookimpl
def register(registry: Registry) -> None:
    for (kind, module), offers in _OFFERS.items():
        for name, summary in offers.items():
            registry.add(kind, name, f"harness_prediction.{module}:{name}", summary)
