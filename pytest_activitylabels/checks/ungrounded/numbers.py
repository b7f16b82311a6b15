"""A number is grounded if it stands in the prompt, or follows from it by rounding, counting or arithmetic."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from ..scene import ShownCall, calls_in
from ..text import unescaped
from .claims import DIGITS, MONTH_NUMBERS, NUMBER_WORDS, TWELVE_HOUR_TIME, UNITS, Figure, Unit, hour_of_day, readings
from .counts import ShownSubjects, counts_in

# Any small number is the difference of some two among many, so only small groups are combined.
_MAX_COMBINED = 5
_ROUGH_MARGIN = 0.15
# Some number of a prompt is above almost any floor, so a bound is taken to be within this factor of its number.
_REACH_OF_A_BOUND = 3
_REACH_WITH_A_UNIT = 10
_UNSTATED_UNITS = {"time": (1e-9, 1e-6, 1e-3, 1, 60, 3600), "size": (1, 1e3, 2**10, 1e6, 2**20), "money": (1, 0.01)}
_EVERY_FACTOR = (1, 60, 100, 1e3, 2**10, 3600, 1e4, 86400, 1e6, 2**20, 1e8, 1e9, 2**30)

_NUMBER = re.compile(rf"({DIGITS})(e[+-]?\d\d?(?!\w))?(?= ?([A-Za-zμ]{{1,12}}|%)|)")
_HASH = re.compile(r"\b(?=\d*[a-f]+\d+[a-f])[0-9a-f]{7,}\b")
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d))?")
_TWO_UNITS = re.compile(r"(?<!\d)(\d{1,4})([hm]) ?(\d\d?(?:\.\d{1,9})?)[ms]")
_MONTH = re.compile(rf"\b({'|'.join(MONTH_NUMBERS).title()})[a-z]{{0,6}}\b")
_UNIT_IN_KEY = re.compile(rf"(?:_|(?<=[a-z])(?=[A-Z]))([A-Za-z]{{1,12}})[\"']? ?[:=] ?({DIGITS})")
_KEY = re.compile(r"([A-Za-z]+)[^A-Za-z\d]*$")


class _Amount(NamedTuple):
    value: float
    unit: Unit | None = None


class ShownNumbers:
    def __init__(self, prompt: str) -> None:
        self._prompt = prompt

    def states(self, figure: Figure) -> bool:
        return any(
            value in self._stated and not self._in_another_unit(value, figure.unit) for value, _ in figure.values
        )

    def _in_another_unit(self, value: float, unit: Unit | None) -> bool:
        """A prompt with 25 MB does not state 25 GB."""
        if unit is None or unit.dimension not in ("time", "size"):
            return False
        shown = [amount.unit for amount in self._amounts if amount.value == value]
        return bool(shown) and all(it and it.dimension == unit.dimension and it != unit for it in shown)

    def implies(self, figure: Figure) -> bool:
        if figure.stance == "exact":
            return False
        return any(self._implies(figure, value, *_range(figure, value, step)) for value, step in figure.values)

    def mix_up(self, figure: Figure) -> str | None:
        return self._subjects.mix_up(figure.values[0][0], figure.subjects) if figure.subjects else None

    def _implies(self, figure: Figure, value: float, least: float, most: float) -> bool:
        def near(candidates: Iterable[float]) -> bool:
            return any(least <= found <= most for found in candidates)

        unit = figure.unit
        dimension = unit.dimension if unit else None
        if dimension in (None, "unknown"):
            # None and one need no counting.
            if value in (0, 1) or near(self._counts):
                return True
            if figure.counts_a_subset and value.is_integer() and value <= max(self._counts):
                return True
        if dimension == "percent":
            return value in (0, 100) or near(self._percentages)
        if dimension == "ratio":
            return near(self._counts) or near(high / low for low, high in self._pairs if low)
        return near(found for amount in self._amounts + self._results for found in _in_unit(amount, unit))

    @cached_property
    def _text(self) -> str:
        return _readable(self._prompt)

    @cached_property
    def _subjects(self) -> ShownSubjects:
        return ShownSubjects(self._text)

    @cached_property
    def _stated(self) -> set[float]:
        stated = {amount.value for amount in self._amounts}
        for digits, _, _ in _NUMBER.findall(self._text):
            # The digits may be cells of a row, or a version whose first parts count too.
            for cell in re.split(r"[,_' ]", digits):
                parts = cell.split(".")
                stated.add(float(".".join(parts[:2])))
                if len(parts) > 2:
                    stated.update(map(float, parts))
        stated.update(map(hour_of_day, TWELVE_HOUR_TIME.finditer(self._text)))
        words = set(re.findall(r"[a-z]+", self._text.lower()))
        stated.update(MONTH_NUMBERS[month.lower()] for month in _MONTH.findall(self._text))
        return stated | {NUMBER_WORDS[word] for word in words & NUMBER_WORDS.keys()}

    @cached_property
    def _amounts(self) -> list[_Amount]:
        amounts = [amount for match in _NUMBER.finditer(self._text) for amount in _amounts_of(match)]
        for word, digits in _UNIT_IN_KEY.findall(self._text):
            amounts += (_Amount(value, UNITS[word.lower()]) for value, _ in readings(digits) if word.lower() in UNITS)
        for large, unit, small in _TWO_UNITS.findall(self._text):
            amounts.append(_Amount(float(large) * 60 + float(small), UNITS["min" if unit == "h" else "s"]))
        return amounts

    @cached_property
    def _calls(self) -> list[ShownCall]:
        return calls_in(self._prompt) or [ShownCall("", "", self._prompt)]

    @cached_property
    def _counts(self) -> set[int]:
        return counts_in(self._prompt, self._calls)

    @cached_property
    def _groups(self) -> list[list[_Amount]]:
        """Numbers belong together if they are in one line or one column, or stand beside the same word."""
        groups: defaultdict[object, list[_Amount]] = defaultdict(list)
        for position, call in enumerate(self._calls):
            # An edit's input holds an old and a new value.
            for match in _NUMBER.finditer(call.input):
                if key := _key_before(match):
                    groups["input", position, key] += _amounts_of(match)[:1]
            for row, line in enumerate(_readable(call.result).splitlines()):
                line = _CLOCK.sub("", re.sub(r"\d{4}-\d\d-\d\d", "", line))
                for column, match in enumerate(reversed(list(_NUMBER.finditer(line)))):
                    key = _key_before(match)
                    places: list[object] = ["all", (position, row), ("column", call.tool, column)]
                    places += [("after", key)] if key else []
                    places += [("before", match[3])] if match[3] else []
                    for place in places:
                        groups[place] += _amounts_of(match)[:1]
        alike: defaultdict[object, list[_Amount]] = defaultdict(list)
        for place, amounts in groups.items():
            for amount in amounts:
                unit = amount.unit
                if unit and unit.dimension in ("time", "size"):
                    base = Unit(unit.dimension, (1,))
                    amount = _Amount(amount.value * unit.factors[-1], base)
                alike[place, amount.unit].append(amount)
        return [group for group in alike.values() if len(group) > 1]

    @cached_property
    def _pairs(self) -> set[tuple[float, float]]:
        return {pair for group in self._groups for pair in _pairs_of(group)}

    @cached_property
    def _results(self) -> list[_Amount]:
        results = []
        for group in self._groups:
            total, unit = sum(amount.value for amount in group), group[0].unit
            results.append(_Amount(total, unit))
            if unit or total / len(group) > 20:
                results.append(_Amount(total / len(group), unit))
            for low, high in _pairs_of(group):
                results += [_Amount(high + low, unit), _Amount(high - low, unit)]
        clocks = [int(h) * 3600 + int(m) * 60 + int(s or 0) for h, m, s in _CLOCK.findall(self._text)]
        if clocks:
            results.append(_Amount(max(clocks) - min(clocks), UNITS["s"]))
        return results

    @cached_property
    def _percentages(self) -> list[float]:
        shares = [amount.value for amount in self._amounts if amount.value < 1 and amount.unit is None]
        shares += [a.value / 100 for a in self._amounts if a.unit == UNITS["%"] or not a.value.is_integer()]
        changes = [result.value / 100 for result in self._results if result.unit == UNITS["%"]]
        for low, high in self._pairs:
            if low:
                shares += [low / high, low / (low + high)]
                changes.append(high / low - 1)
        for group in self._groups:
            if len(group) <= _MAX_COMBINED and (total := sum(amount.value for amount in group)):
                shares += [amount.value / total for amount in group]
        if most := max(self._counts):
            shares += [count / most for count in self._counts]
        return [100 * share for share in shares + changes + [1 - share for share in shares]]


def _readable(text: str) -> str:
    return _with_cells_apart(_HASH.sub("", unescaped(text)))


_HEADING = re.compile(r'"?[^\W\d][^,]{0,60}(?:,"?[^\W\d][^,]{0,60})+')
_DIGITS = re.compile(DIGITS)
_LONGEST_NAME = 24


def _with_cells_apart(text: str) -> str:
    """Part the cells of comma-separated rows, so that 2021,62.3 under a heading is `year: 2021, value: 62.3`."""
    if "," not in text:
        return text
    lines, names = [], list[str]()
    for line in text.split("\n"):
        cells = line.split(",")
        if len(cells) == len(names) and ", " not in line:
            line = ", ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True))
        else:
            heading = _HEADING.fullmatch(line.rpartition("→ ")[2].rpartition('"')[2] or line)
            names = [name.strip('"')[-_LONGEST_NAME:] for name in heading[0].split(",")] if heading else []
        lines.append(line)
    return _DIGITS.sub(lambda it: it[0] if readings(it[0]) else it[0].replace(",", ", "), "\n".join(lines))


def _amounts_of(match: re.Match[str]) -> list[_Amount]:
    digits, exponent, word = match.groups("")
    scale = float(f"1{exponent}")
    return [_Amount(value * scale, UNITS.get(word.lower())) for value, _ in readings(digits)]


def _key_before(number: re.Match[str]) -> str | None:
    key = _KEY.search(number.string[max(0, number.start() - 24) : number.start()])
    return key[1] if key else None


def _pairs_of(group: list[_Amount]) -> Iterable[tuple[float, float]]:
    if len(group) > _MAX_COMBINED:
        group = [group[0], group[-1]]
    return combinations(sorted(amount.value for amount in group), 2)


def _range(figure: Figure, value: float, step: float) -> tuple[float, float]:
    """Return where the true value may lie, given the one written and the worth of its last digit."""
    reach = _REACH_WITH_A_UNIT if figure.unit else _REACH_OF_A_BOUND
    if figure.stance == "floor":
        return value - step / 2, value * reach
    if figure.stance == "ceiling":
        return value / reach, value + step / 2
    if figure.stance == "rough":
        margin = max(step / 2, value * _ROUGH_MARGIN)
        return value - margin, value + margin
    # 1,200 is rounded; 8080 and 500 are not, unless they measure something.
    if value and (figure.unit or (value >= 1000 and value % 100 == 0)):
        while step >= 1 and value % (step * 10) == 0 and step * 100 <= value:
            step *= 10
    # A measure may be cut short, as well as rounded.
    margin = step / 2 * (1 + 1e-9)
    return value - margin, value + (step * (1 - 1e-9) if figure.unit else margin)


def _in_unit(amount: _Amount, unit: Unit | None) -> Iterator[float]:
    """Yield what the amount may come to in the label's unit."""
    value, shown = amount
    if unit is None:
        yield value
        if shown and shown.dimension in ("count", "unknown"):
            yield from (value * factor for factor in shown.factors or (1e6,))
    elif unit.dimension == "temperature":
        yield from (value, (value - 32) / 1.8, value * 1.8 + 32)
    elif unit.dimension == "unknown" or (shown and shown.dimension == "unknown"):
        for factor in _EVERY_FACTOR:
            yield from (value / factor, value * factor)
    elif shown is None or shown.dimension in (unit.dimension, "count"):
        if shown is None:
            yield value
        for source in shown.factors if shown else _UNSTATED_UNITS.get(unit.dimension, (1,)):
            yield from (value * source / target for target in unit.factors)
