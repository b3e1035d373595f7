"""The built-in evaluators: judges that are classifiers, not prompted models."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    for name, target, summary in (
        ("fitted", "fitted:Fitted", "Embeddings and n-grams, cross-fitted on the corpus's own labels; needs no key"),
        ("zeroshot", "hub:ZeroShot", "An entailment model from the Hub, asked about each of the task's labels"),
        ("classifier", "hub:Classifier", "A text classifier from the Hub, with label_map=theirs:ours/..."),
    ):
        registry.add("evaluator", name, f"harness_judges.{target}", summary)
