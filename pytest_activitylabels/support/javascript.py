"""Numbers and strings are treated as JavaScript treats them, since the standard prompt was first built there."""

import json
import re
from decimal import Decimal
from typing import Any

_WHITE_SPACE = re.compile("[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]+")
_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")
_LARGEST_ARRAY_INDEX = 2**32 - 2
_LARGEST_NUMBER = 1.7976931348623157e308


def length(text: str) -> int:
    """Return the length in UTF-16 units."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def clip(text: str, limit: int) -> str:
    """Keep at most `limit` UTF-16 units, the last of them an ellipsis if any were cut."""
    if length(text[: limit + 1]) <= limit:
        return text
    units = text[:limit].encode("utf-16-le", "surrogatepass")[: 2 * (limit - 1)]
    return units.decode("utf-16-le", "ignore") + "…"


def collapse_white_space(text: str) -> str:
    return _WHITE_SPACE.sub(" ", text).strip(" ")


def number_text(number: float) -> str:
    if not abs(number) <= _LARGEST_NUMBER:
        return "null"
    if number == 0:
        return "0"
    shortest = Decimal(repr(float(number))).normalize()
    return format(shortest, "f" if 1e-6 <= abs(float(number)) < 1e21 else "e")


def stringify(value: Any) -> str:
    """Return what `JSON.stringify` gives."""
    if isinstance(value, dict):
        members = (f"{stringify(key)}:{stringify(value[key])}" for key in ordered_keys(value))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(stringify, value)) + "]"
    if isinstance(value, str):
        return json.encoder.encode_basestring(value)
    return json.dumps(value) if value is None or isinstance(value, bool) else number_text(value)


def ordered_keys(mapping: dict[str, Any]) -> list[str]:
    """Order an object's keys: first those that look like array indices, ascending, then the rest as inserted."""

    def position(key: str) -> int:
        return min(int(key), _LARGEST_ARRAY_INDEX + 1) if _ARRAY_INDEX.fullmatch(key) else _LARGEST_ARRAY_INDEX + 1

    return sorted(mapping, key=position)
