"""A document is parsed data that remembers its lines, so that a fault is named by file, line and field."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from .errors import InputError, did_you_mean
from .text import shortened

Location = tuple[str | int, ...]
"""A location holds the keys and indices that lead to a value."""

MAX_DEPTH = 100
MAX_PROBLEMS_SHOWN = 100


class Document(NamedTuple):
    path: Path
    data: Any
    line_of: Callable[[Location], int]
    """This gives the line of a value, or of the nearest one around it. Data that came from no file has line 0."""

    def problem(self, location: Location, cause: str) -> str:
        field = f" {field_path(location)}:" if location else ""
        line = self.line_of(location)
        return f"{self.path}:{f'{line}:' if line else ''}{field} {cause}"

    def error(self, location: Location, cause: str) -> InputError:
        return InputError(self.problem(location, cause))

    def refuse_deep_nesting(self) -> None:
        level = [self.data]
        for _ in range(MAX_DEPTH + 1):
            containers = [value for value in level if isinstance(value, (dict, list))]
            if not containers:
                return
            level = [child for it in containers for child in (it.values() if isinstance(it, dict) else it)]
        raise InputError(f"{self.path}: nested deeper than the limit of {MAX_DEPTH} levels")


def python_document(name: str, data: object) -> Document:
    """Copy Python data into a document, refusing what a file could not hold. Errors call the data by `name`."""
    document = Document(Path(name), None, lambda _: 0)

    def copied(value: object, location: Location) -> Any:
        if len(location) > MAX_DEPTH:
            raise document.error((), f"nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(value, Mapping):
            if odd := [key for key in value if not isinstance(key, str)]:
                raise document.error(location, f"a key must be text (found {odd[0]!r})")
            return {key: copied(member, (*location, key)) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return [copied(member, (*location, index)) for index, member in enumerate(value)]
        if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if callable(value):
            raise document.error(location, 'a function is given by its name, as in {"python": "module:function"}')
        found = value if isinstance(value, float) else f"a {type(value).__name__}"
        raise document.error(location, f"must be text, a number, a boolean, None, a list or a mapping (found {found})")

    return document._replace(data=copied(data, ()))


def field_path(location: Location) -> str:
    """Spell a location for people, as in `steps[0].calls`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")


def nearest_line(lines: dict[Location, int], location: Location) -> int:
    enclosing = (location[:size] for size in range(len(location), -1, -1))
    return next((lines[candidate] for candidate in enclosing if candidate in lines), 1)


def raise_problems(problems: Iterable[str]) -> None:
    """Raise the problems as one error, if there are any."""
    if found := list(problems):
        hidden = len(found) - MAX_PROBLEMS_SHOWN
        rest = [f"…and {hidden:,} more problems"] if hidden > 0 else []
        raise InputError("\n".join([*found[:MAX_PROBLEMS_SHOWN], *rest]))


T = TypeVar("T")

_ADAPTERS: dict[type, TypeAdapter[Any]] = {}

_DECIMAL = re.compile(r"-?[0-9]{0,20}\.[0-9]{1,25}")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EXPECTED_TYPES = {
    "model_type": "a mapping",
    "model_attributes_type": "a mapping",
    "dataclass_type": "a mapping",
    "dict_type": "a mapping",
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
}


class CamelCase(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


def adapter_of(kind: type[T]) -> TypeAdapter[T]:
    """Return the validator of a type. Each takes milliseconds to build, so it is built on first use and kept."""
    if kind not in _ADAPTERS:
        if issubclass(kind, BaseModel):
            kind.model_rebuild()
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]


def validate(document: Document, kind: type[T]) -> T:
    adapter = adapter_of(kind)
    try:
        return adapter.validate_python(document.data, by_name=False, by_alias=True)
    except ValidationError as error:
        if document.path.suffix.lower() in (".yaml", ".yml") and _read_as_typed(error, document.data):
            return validate(document, kind)
        faults = list(explain(error, document.data, adapter))
    raise_problems(document.problem(location, cause) for location, cause in faults)
    raise AssertionError("a validation error holds at least one fault")


def as_boolean(value: Any) -> Any:
    """Read `False`, `no` or `off` as a boolean. The YAML reader leaves such words as text."""
    return _BOOLEANS.get(value.lower(), value) if isinstance(value, str) else value


def as_number(value: Any) -> Any:
    """Read `1.0` or `0.90` as a number. The YAML reader leaves them as text, to keep their last zero."""
    return float(value) if isinstance(value, str) and _DECIMAL.fullmatch(value) else value


_CONVERSIONS = {"bool_type": as_boolean, "float_type": as_number}


def _read_as_typed(error: ValidationError, data: Any) -> bool:
    """Convert `False` or `1.0` where only a boolean or a number can stand, and return whether any was converted."""
    is_changed = False
    for detail in error.errors(include_url=False):
        if (convert := _CONVERSIONS.get(detail["type"])) and (location := _location_in(data, detail)):
            holder, key = reduce(getitem, location[:-1], data), location[-1]
            if (read := convert(holder[key])) is not holder[key]:
                holder[key], is_changed = read, True
    return is_changed


def explain(error: ValidationError, data: Any, adapter: TypeAdapter[Any]) -> Iterator[tuple[Location, str]]:
    """Yield each faulty place in `data`, with what is wrong there."""
    details = error.errors(include_url=False)
    schema = adapter.json_schema() if any(it["type"] == "extra_forbidden" for it in details) else {}
    causes: dict[Location, list[str]] = {}
    for detail in details:
        location = _location_in(data, detail)
        causes.setdefault(location, []).append(_cause(detail, location, schema))
    # A union fails once for each of its forms. The form that got furthest is the one that the user meant.
    enclosing = {location[:size] for location in causes for size in range(len(location))}
    for location, alternatives in causes.items():
        if location not in enclosing:
            yield location, "; or ".join(dict.fromkeys(alternatives))


def _location_in(data: Any, detail: ErrorDetails) -> Location:
    """Return the error's location, without the names that pydantic gives to the forms of a union."""
    found: list[str | int] = []
    for part in detail["loc"]:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            found.append(part)
            data = data[part]  # type: ignore[index]
    return (*found, detail["loc"][-1]) if detail["type"] == "missing" else tuple(found)


def _cause(detail: ErrorDetails, location: Location, schema: dict[str, Any]) -> str:
    if detail["type"] == "extra_forbidden":
        return f"unknown key; {did_you_mean(str(location[-1]), _keys_at(schema, location[:-1]))}"
    if detail["type"] == "missing":
        return "is required"
    if detail["type"] == "value_error":
        return detail["msg"].removeprefix("Value error, ")
    if detail["type"] == "string_pattern_mismatch" and detail["ctx"]["pattern"] == r"\S":
        return "must not be blank"
    expected = _EXPECTED_TYPES.get(detail["type"])
    rule = f"must be {expected}" if expected else detail["msg"].replace("Input should", "must")
    return f"{rule.replace(' after validation', '')} (found {_describe(detail['input'])})"


def _describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return f"a {'list' if isinstance(value, list) else 'mapping'}" if value else "an empty one"
    return "nothing" if value is None else repr(shortened(value, 60) if isinstance(value, str) else value)


def _keys_at(schema: dict[str, Any], location: Location) -> list[str]:
    def forms(node: Any) -> list[dict[str, Any]]:
        if not isinstance(node, dict):
            return []
        if "$ref" in node:
            return forms(schema["$defs"][node["$ref"].rpartition("/")[2]])
        return [node, *(form for option in node.get("anyOf", []) for form in forms(option))]

    nodes = forms(schema)
    for part in location:
        other = "items" if isinstance(part, int) else "additionalProperties"
        nodes = [form for node in nodes for form in forms(node.get("properties", {}).get(part, node.get(other)))]
    return [key for node in nodes for key in node.get("properties", {})]
