"""Reads back a list or an object that JSON, Python or NumPy has printed into a cell."""

import ast
import io
import json
import re
import tokenize
import warnings
from typing import Any

_ADJACENT_STRINGS = re.compile(r"""['"]\s+['"]""")
_CONSTRUCTOR = re.compile(r"array|list|(np|numpy)\.\w+")


def parsed(cell: Any) -> Any:
    """The list or object that the whole cell spells, or else the cell."""
    if not isinstance(cell, str) or (text := cell.strip())[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    for parse in (json.loads, _python, _numpy):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, tokenize.TokenError):
            continue
    return cell


def _python(text: str) -> Any:
    if _ADJACENT_STRINGS.search(text):
        raise ValueError("Python would join the items of a NumPy array into one string")
    return _evaluated(text)


def _numpy(text: str) -> Any:
    """NumPy leaves out the commas, so put one wherever space alone stands between two values."""
    parts, end = [], None
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if not token.string.strip():
            continue
        is_value = token.type in (tokenize.STRING, tokenize.NUMBER, tokenize.NAME)
        is_sign = token.string == "-" and token.line[token.end[1] :][:1].strip()
        if end not in (None, token.start) and (is_value or is_sign or token.string in "[{("):
            parts.append(",")
        parts.append(token.string)
        end = token.end if is_value or token.string in "]})" else None
    return _evaluated("".join(parts))


def _evaluated(text: str) -> Any:
    # A backslash in a user's text is no reason for a warning about Python's syntax.
    with warnings.catch_warnings(action="ignore"):
        return _value(ast.parse(text, mode="eval").body)


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(str() | int() | float() | None as value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [_value(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.Name("nan"):
            return None
        case ast.Call(function, [argument]) if _CONSTRUCTOR.fullmatch(ast.unparse(function)):
            return _value(argument)
    raise ValueError("not a printed value")
