"""How numbers are written: separators, number words and units."""

import re
from typing import Literal, NamedTuple

Dimension = Literal["time", "size", "count", "percent", "ratio", "money", "temperature", "unknown"]


class Unit(NamedTuple):
    dimension: Dimension
    factors: tuple[float, ...]
    """What one of it may be worth in seconds, bytes or ones."""


def _sizes(power: int) -> Unit:
    return Unit("size", (1000.0**power, 1024.0**power))


_SPELLINGS = {
    "ns nanosecond": Unit("time", (1e-9,)),
    "us μs microsecond": Unit("time", (1e-6,)),
    "ms msec millisecond": Unit("time", (1e-3,)),
    "s sec second sekunden segundo seconde": Unit("time", (1,)),
    "min minute minuten minuto": Unit("time", (60,)),
    "h hr hour stunden hora heure": Unit("time", (3600,)),
    "d day tage tagen jour": Unit("time", (86400,)),
    "week": Unit("time", (7 * 86400,)),
    "month": Unit("time", (30 * 86400,)),
    "year": Unit("time", (365 * 86400,)),
    "byte": _sizes(0),
    "kb kib ki ko": _sizes(1),
    "mb mib mi mo": _sizes(2),
    "gb gib gi g go": _sizes(3),
    "tb tib ti": _sizes(4),
    "k thousand": Unit("count", (1e3,)),
    "million millionen millones mio": Unit("count", (1e6,)),
    "b bn billion": Unit("count", (1e9,)),
    # Minutes, millions, megabytes, metres or millicores.
    "m": Unit("unknown", ()),
    "% percent pct pp point": Unit("percent", (1,)),
    "x × fold": Unit("ratio", (1,)),
}
UNITS = {
    spelling + plural: unit
    for plural in ("s", "")  # In this order, so that "ms" is not the plural of "m".
    for spellings, unit in _SPELLINGS.items()
    for spelling in spellings.split()
}
UNKNOWN_UNIT = UNITS["m"]
MONEY = Unit("money", (1,))
TEMPERATURE = Unit("temperature", (1,))

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
NUMBER_WORDS = {word: value for value, word in enumerate(_WORDS.split())}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
MONTH_NUMBERS = {month: number for number, month in enumerate(_MONTHS.split(), start=1)}

DIGITS = r"\d+(?:[.,]\d+|[_' ]\d{3}(?!\d))*"
TWELVE_HOUR_TIME = re.compile(r"(?<![\w:.])(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))?(?::\d\d)?\s?([AaPp])\.?[Mm]\b")


def hour_of_day(time: re.Match[str]) -> int:
    return int(time[1]) % 12 + (12 if time[3] in "Pp" else 0)


def readings(digits: str) -> list[tuple[float, float]]:
    """Each value that `digits` has in some locale, with the worth of its last digit."""
    if digits.isdecimal():
        return [(float(digits), 1)]
    found = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        for separator in "_' ":
            whole = whole.replace(separator, comma)
        first, *groups = whole.split(comma)
        # Indian grouping has pairs before the last three digits.
        grouped = not groups or (len(first) <= 3 and float(first) > 0 and len(groups[-1]) == 3)
        if grouped and (not fraction or fraction.isdecimal()):
            found.append((float(f"{first}{''.join(groups)}.{fraction}"), 10.0 ** -len(fraction)))
    return found
