"""Values as exports store them: under several names, and often as JSON inside a string."""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

from ..support.json_files import json_value
from ..support.text import listed, shortened

_JSON_START = re.compile(r'\s*(?:[\[{"]|null\s*$)')
_PYTHON_START = re.compile(r"[\[\s]*\{'")
_LONGEST_PYTHON_LITERAL = 1_000_000


class UnknownShapeError(Exception):
    """Data that no reader understands. Whoever knows its place in the file reports it."""


def decoded(value: Any) -> Any:
    """The data that a string holds, however often it was encoded. Other text stays as it is."""
    while isinstance(value, str) and _JSON_START.match(value):
        try:
            value = json_value(value)
        except ValueError:
            return _python_literal(value)
    return value


def _python_literal(text: str) -> Any:
    """Python programs often log `str(messages)`."""
    if _PYTHON_START.match(text) and len(text) <= _LONGEST_PYTHON_LITERAL:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return json_value(json.dumps(ast.literal_eval(text)))
    return text


def first(fields: dict[str, Any], *names: str) -> Any:
    """The value of the first of these fields that is filled."""
    for name in names:
        if (value := fields.get(name)) is not None and value != "":
            return value
    return None


def mapping(value: Any) -> dict[str, Any]:
    """For optional details: anything but a mapping counts as an empty one."""
    value = decoded(value)
    return value if isinstance(value, dict) else {}


def text(value: Any) -> str:
    """An id or a name. Some CSV exports quote each cell as JSON."""
    if value is None:
        return ""
    if isinstance(value, str) and value.startswith(('"', "null")):
        value = decoded(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # A data frame writes the id 7 as 7.0.
    return "" if value is None else str(value).strip()


def number(value: Any) -> float | None:
    if value is None:
        return None
    with suppress(ValueError):
        if math.isfinite(found := float(text(value))):
            return found
    return None


def whole_number(value: Any) -> int | None:
    return None if (found := number(value)) is None else int(found)


def shape(value: Any) -> str:
    """For the message that refuses it."""
    if isinstance(value, dict):
        return f"a mapping with {listed(f'`{shortened(key, 40)}`' for key in value) or 'no keys'}"
    if isinstance(value, list):
        return f"a list that starts with {shape(value[0])}" if value else "an empty list"
    return "text" if isinstance(value, str) else "nothing" if value is None else f"the value {value}"
