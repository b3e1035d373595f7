"""Checks options and file contents against a schema, and words what is wrong."""

import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from harness.base.errors import HarnessError, unknown

KeyPath = tuple[str | int, ...]
Schema = TypeVar("Schema", bound=BaseModel)


class Options(BaseModel):
    """Typed settings that reject unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=False,
    )


def check(schema: type[Schema], values: Mapping[str, Any], where: str | Callable[[KeyPath], str]) -> Schema:
    """Validate `values`. `where` names their place, or gives the place of a key."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes the real one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        path = fault["loc"]
        if fault["type"] == "extra_forbidden":
            problem = unknown("key", str(path[-1]), _keys_at(schema, path[:-1]))
        else:
            name = ".".join(str(part) for part in path if "[" not in str(part))
            message = "is required" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
            problem = f"'{name}': {message}" if name else message
        raise HarnessError(f"{where if isinstance(where, str) else where(path)}: {problem}") from None


def keywords_for(
    function: Callable[..., Any], values: Mapping[str, Any], where: str | Callable[[KeyPath], str]
) -> dict[str, Any]:
    """Validate `values` against the parameters of a plugin function, after its first."""
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in parameters
    }
    return dict(check(create_model("Keywords", __base__=Options, **fields), values, where)) if fields or values else {}


def offers(function: Callable[..., Any], keyword: str) -> bool:
    return keyword in inspect.signature(function).parameters


def _keys_at(annotation: Any, path: KeyPath) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
        return _keys_at(fields.get(str(path[0])), path[1:]) if path else list(fields)
    consumed = 1 if typing.get_origin(annotation) in (dict, list) else 0
    return [key for inner in typing.get_args(annotation) for key in _keys_at(inner, path[consumed:])]
