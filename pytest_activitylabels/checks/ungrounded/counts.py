"""Counts follow from a prompt's calls, lines and rows, and a stated count belongs to one subject."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..scene import MORE_CALLS, ShownCall
from ..text import unescaped
from .claims import DIGITS, STATES, readings, subjects_after, subjects_in

_FAILURE = re.compile(r"fail|error|denied|refused|timed? ?out|not found|fatal|crash", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d][\w./-]+|\b[1-5]\d\d\b")
_INNERMOST_LIST = re.compile(r"\[([^\[\]]*)\]")


def counts_in(prompt: str, calls: list[ShownCall]) -> set[int]:
    failed = sum(call.result.startswith("ERROR:") for call in calls)
    unshown = sum(map(int, MORE_CALLS.findall(prompt)))
    counts = {len(calls), len(calls) + unshown, failed, len(calls) - failed}
    counts.update(_shared_by([f"{call.tool} {call.result}" for call in calls]))
    rows_by_tool: Counter[str] = Counter()
    for call in calls:
        counts.update(_counts_in_text(call.input), _counts_in_text(call.result))
        if not call.result.startswith("ERROR:"):
            rows_by_tool[call.tool] += max(map(len, _lists_in(call.result)), default=0)
    return counts | set(rows_by_tool.values()) | {rows_by_tool.total()}


def _counts_in_text(text: str) -> Iterator[int]:
    for rows in _lists_in(text):
        yield len(rows)
        yield from _shared_by(rows)
        if len(rows) > 1:
            # These count the files in the output of grep, and the rows without a heading or a summary.
            yield len({re.split(r"[:\s]", row.strip(), maxsplit=1)[0] for row in rows})
            yield sum(any(map(str.isdigit, row)) for row in rows)
            yield from Counter(row[0] for row in rows if row and not row[0].isalnum()).values()
            if _stands_apart(rows[0], rows[1]) or _stands_apart(rows[-1], rows[-2]):
                yield len(rows) - 1


def _stands_apart(row: str, neighbour: str) -> bool:
    def shape(text: str) -> tuple[bool, ...]:
        return text.isupper(), text.endswith(":"), text.startswith("total"), any(map(str.isdigit, text))

    return shape(row) != shape(neighbour)


def _shared_by(rows: list[str]) -> Iterator[int]:
    """Yield how many rows hold each repeated word, and how many do and do not speak of failure."""
    yield from set(Counter(word for row in rows for word in set(_WORD.findall(row))).values())
    if failures := sum(bool(_FAILURE.search(row)) for row in rows):
        yield from (failures, len(rows) - failures)


def _lists_in(text: str) -> Iterator[list[str]]:
    try:
        pending = [json.loads(text)]
    except (ValueError, RecursionError):
        yield from _lists_in_plain_text(unescaped(text))
        return
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield from _lists_in_plain_text(value)
        elif isinstance(value, list | dict):
            items = list(value.values() if isinstance(value, dict) else value)
            pending += items
            # The fields of a record are not a list of things; a mapping of like values is.
            if isinstance(value, list) or len(set(map(type, items))) == 1:
                yield [_row(item) for item in items]


def _row(item: object) -> str:
    fields = item.items() if isinstance(item, dict) else [("is", item)]
    return " ".join(f"{key}_{value} {value}" for key, value in fields if not isinstance(value, list | dict))


def _lists_in_plain_text(text: str) -> Iterator[list[str]]:
    lines = [line for line in text.splitlines() if any(map(str.isalnum, line))]
    yield lines
    for items in _INNERMOST_LIST.findall(text):
        yield items.split("},") if "}," in items else items.split(",")
    for line in lines:
        for separator in (", ", "; "):
            if separator in line:
                yield line.replace(" and ", separator).split(separator)
        names = [word for word in line.split() if re.search(r"\w[./_-]\w|\w/$", word)]
        if len(lines) == 1 and len(names) > 1:
            yield from (names, line.split())


_KEY_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNT = re.compile(
    rf"""(?:(?<!\w)([A-Za-z]\w{{0,39}})["']?( ?[:=] {{0,20}}| ))?(?<![\w.])({DIGITS})(?!\w)"""
    r"""(?=((?: [A-Za-z]{2,20}\b(?!["']? ?[:=])){0,2}))"""
)


class ShownSubjects:
    """This knows what each number counts, so that `passed: 2, failed: 9` does not support "2 failed"."""

    def __init__(self, text: str) -> None:
        self._values: defaultdict[str, list[float]] = defaultdict(list)
        self._counted: defaultdict[float, list[str]] = defaultdict(list)
        self._beside: set[tuple[str, float]] = set()
        for key, separator, digits, following in _COUNT.findall(text):
            before, after = subjects_in(map(str.lower, _KEY_PART.findall(key))), subjects_after(following.split())
            # In "Tests: 9 failed" the number belongs to the word after it.
            subjects = after or (before if separator != " " or not following else ())
            for value, _ in readings(digits)[:1]:
                self._beside.update((subject, value) for subject in before + after)
                if subjects:
                    self._values[subjects[0]].append(value)
                    self._counted[value].append(subjects[0])

    def mix_up(self, value: float, subjects: tuple[str, ...]) -> str | None:
        """Give a reason if the prompt has this value for one thing and another value for the label's subject."""
        subject = subjects[0]
        values = self._values.get(subject)
        if not values or (subject, value) in self._beside or value == sum(values):
            return None
        counted = self._counted.get(value, [])
        # "9 tests" may well be the 9 that failed, and "2 failed jobs" both of the jobs.
        rivals = [it for it in counted if it not in subjects and (subject in STATES or it not in STATES)]
        return (
            f"the prompt gives {value:,.10g} for “{rivals[0]}” and {values[0]:,.10g} for “{subject}”"
            if rivals
            else None
        )
