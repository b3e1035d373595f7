"""AppraisePLM, and the `appraise` commands."""

from harness import Registry, hookimpl


@hookimpl
def register(registry: Registry) -> None:
    summary = "A model from `affect-eval appraise train`, in a folder or on the Hub"
    registry.add("appraiser", "appraiseplm", "harness_appraise.appraiser:AppraisePLM", summary)
    registry.add("command", "appraise", "harness_appraise.commands:appraise")
