"""The built-in procedures."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    for name, target, summary in (
        ("vote", "Vote", "Asks several times, with the options in another order each time, and takes the majority"),
        ("until_parsed", "UntilParsed", "Asks again, a little warmer, until the reply can be read"),
    ):
        registry.add("procedure", name, f"harness_procedures.repeating:{target}", summary)
