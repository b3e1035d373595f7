"""The built-in baselines, which need no model."""

from harness import Registry, hookimpl

_BASELINES = {
    "majority": "The commonest gold answer among the task's samples",
    "random": "A seeded draw from the gold answers of the task's samples",
    "chance": "Several blind guesses per sample: any of its options, or else another sample's gold",
    "previous": "The speaker's previous gold label",
    "mirror": "The other party's latest gold label",
    "transition_table": "The commonest label after the speaker's previous one, in other dialogues",
    "train_mean": "The train split's mean ratings and commonest label",
    "readers": "Human readers' mean ratings and majority label",
    "constant_reply": "One bland reply, every time",
    "echo_reply": "The turn before, said again",
    "shuffled_reply": "The real reply from another dialogue",
}


@hookimpl
def register(registry: Registry) -> None:
    for name, summary in _BASELINES.items():
        registry.add("baseline", name, f"harness_baselines.baselines:{name}", summary)
