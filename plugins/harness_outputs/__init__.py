"""The built-in output types."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    for name, target, summary in (
        ("text", "text:Text", "The reply without its reasoning; in a dialogue, a judged one is cut to one turn"),
        ("label", "labels:Label", "One of the task's labels"),
        ("labels", "subsets:Labels", "Any number of the task's labels"),
        ("choice", "choice:Choice", "The letter of one of the sample's own options"),
        ("ratings", "ratings:Ratings", "A point on the task's scale for each dimension"),
        ("json", "structured:Json", "An object that fits a schema"),
    ):
        registry.add("output", name, f"harness_outputs.{target}", summary)
