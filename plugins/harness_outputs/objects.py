"""The `json` output, and finding JSON in a reply."""

import json
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import Field, field_validator

from harness import Options, Output, Question, Sample, Settings

_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_MOST_STARTS, _LONGEST_REPAIRED = 100, 50_000


def json_in(text: str, opening: str = "{") -> Any:
    """The last whole object, or list, in the text. Small slips of syntax are forgiven."""
    found, start = None, text.find(opening)
    for _ in range(_MOST_STARTS):
        if start < 0:
            break
        try:
            found, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            # Something whole inside a broken object is only a part of the answer.
            if re.match(r"""[{\[]\s*["'{]""", text[start : start + 200]):
                found, end = _repaired(text, start), len(text)
            else:
                end = start + 1
        start = text.find(opening, end)
    return found


def _repaired(text: str, start: int) -> Any:
    """Nothing is made up for one that was cut off."""
    import json_repair

    piece = text[start : text.rfind("}" if text[start] == "{" else "]") + 1]
    is_closed = all(piece.count(opening) == piece.count(closing) for opening, closing in ("{}", "[]"))
    with suppress(ValueError, RecursionError):
        return (json_repair.loads(piece) or None) if piece and is_closed and len(piece) < _LONGEST_REPAIRED else None
    return None


class JsonOptions(Options):
    shape: dict[str, Any] | None = Field(None, alias="schema")
    describe: bool = True
    """Add the schema to the prompt."""

    @field_validator("shape")
    @classmethod
    def _is_a_schema(cls, schema: dict[str, Any] | None) -> dict[str, Any] | None:
        import jsonschema

        try:
            jsonschema.Draft202012Validator.check_schema(schema or {})
        except jsonschema.SchemaError as error:
            raise ValueError(f"not a JSON Schema: {error.message}") from None
        return schema


class Json(Output):
    Options = JsonOptions
    settings = Settings(max_gen_toks=1024)
    reads_sample = False

    def questions(self, sample: Sample) -> list[Question]:
        schema = self.options.shape
        described = schema and self.options.describe
        ending = (
            f"\n\nAnswer with JSON only, to this schema: {json.dumps(schema, ensure_ascii=False)}" if described else ""
        )
        return [Question(ending=ending, schema=schema)]

    def read(self, text: str, sample: Sample) -> Any:
        found = json_in(text, "[" if (self.options.shape or {}).get("type") == "array" else "{")
        return found if found is not None and self._validator.is_valid(found) else None

    def specimen(self, sample: Sample) -> Any:
        return _specimen(self.options.shape) if self.options.shape else None

    @cached_property
    def _validator(self) -> Any:
        import jsonschema
        import referencing

        # With an empty registry, a `$ref` is never fetched.
        return jsonschema.Draft202012Validator(self.options.shape or {}, registry=referencing.Registry())


def _specimen(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return "..."
    if "properties" in schema:
        return {name: _specimen(each) for name, each in schema["properties"].items()}
    by_type = {"array": [_specimen(schema.get("items"))], "boolean": True, "number": 1.0, "integer": 1}
    return next(iter(schema.get("enum") or [by_type.get(str(schema.get("type")), "...")]))
