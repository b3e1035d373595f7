"""The JSON schema that a request's answer should fit."""

from typing import Any

from harness import Request

_STRICT_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "anyOf", "enum", "const", "$ref", "$defs"),
    *("title", "description", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems"),
}


def answer_schema(request: Request) -> dict[str, Any]:
    if request.schema:
        return dict(request.schema)
    label = {"type": "string", "enum": list(request.choices)}
    return {"type": "object", "properties": {"label": label}, "required": ["label"], "additionalProperties": False}


def is_strict(schema: dict[str, Any]) -> bool:
    """It is in the subset that OpenAI can enforce: an object, with every object closed and every property required."""
    return schema.get("type") == "object" and "anyOf" not in schema and _is_closed(schema)


def _is_closed(node: Any) -> bool:
    if not isinstance(node, dict) or node.keys() - _STRICT_KEYWORDS or not node.keys() & {"type", "anyOf", "$ref"}:
        return False
    kinds, properties = node.get("type", ""), node.get("properties", {})
    if "object" in kinds and (
        node.get("additionalProperties") is not False or set(node.get("required", ())) != set(properties)
    ):
        return False
    items = [node.get("items")] if "array" in kinds else []
    return all(map(_is_closed, [*properties.values(), *node.get("$defs", {}).values(), *node.get("anyOf", ()), *items]))
