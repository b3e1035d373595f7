"""Writes out a task that has `doc_to_text` as one with a stage named `answer`."""

from typing import Any

from harness.base.yamlfile import Document

STAGE, TEMPLATE = "answer", "doc_to_text"


def expanded(document: Document) -> Document:
    values = document.values
    if TEMPLATE not in values:
        if key := next((key for key in ("output", "output_kwargs") if key in values), None):
            raise document.error((key,), f"`{key}` goes with `{TEMPLATE}`; otherwise it belongs in a stage")
        return document
    implied = {"doc_to_choice": "choice", "labels": "label", "ratings": "ratings", "scale": "ratings"}
    stage: dict[str, Any] = {"template": TEMPLATE}
    stages = values.get("stages", {})
    if not isinstance(stages, dict) or not isinstance(stages.get(STAGE, {}), dict):
        return document  # which the schema refuses
    judged = any(isinstance(each, dict) and each.get("judges") for each in stages.values())
    if not judged and (output := next((output for key, output in implied.items() if key in values), None)):
        stage["output"] = output
    moved = [key for key in ("output", "output_kwargs", "generation_kwargs") if key in values]
    stage |= {key: values[key] for key in moved} | stages.get(STAGE, {})
    if stage.get("output") == "ratings":
        values = {"ratings": {"rating": ""}} | values
    places = {("stages", STAGE, *keys): place for keys, place in document.places.items() if {*keys[:1]} & {*moved}}
    places["stages", STAGE] = places["stages",] = document.place((TEMPLATE,))
    return Document(
        document.path, {**values, "stages": {STAGE: stage, **stages} | {STAGE: stage}}, places | document.places
    )


def inline_template(source: str) -> str:
    """As in lm-eval, a bare name stands for that column; and one with dots, for a field within it."""
    return f"{{{{ {source} }}}}" if all(map(str.isidentifier, source.split("."))) else source
