"""The `json` output."""

import json
from functools import cached_property
from typing import Any

from pydantic import Field, field_validator

from harness import Options, Output, Question, Sample, Settings
from harness_outputs.objects import objects_in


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
        found = objects_in(text, "[" if (self.options.shape or {}).get("type") == "array" else "{")
        return next(filter(self._validator.is_valid, reversed(found)), None)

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
