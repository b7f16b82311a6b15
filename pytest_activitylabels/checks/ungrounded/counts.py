"""The counts that follow from a prompt: of calls, failures, lines, list items and rows that share a value."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .names import unescaped

_CALL = re.compile(r"^- ([\w.:-]+)\(", re.MULTILINE)
_MORE_CALLS = re.compile(r"^- …and (\d{1,9}) more tool call", re.MULTILINE)
_FAILURE = re.compile(r"fail|error|denied|refused|timed? ?out|not found|fatal|crash", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d][\w./-]+|\b[1-5]\d\d\b")
_INNERMOST_LIST = re.compile(r"\[([^\[\]]*)\]")


class Call(NamedTuple):
    tool: str
    input: str
    output: str


def calls_in(prompt: str) -> list[Call]:
    """A prompt in some other layout counts as one call, with all of it for output."""
    _, *pieces = _CALL.split(_MORE_CALLS.sub("", prompt))
    if not pieces:
        return [Call("", "", prompt)]
    body, gap, cue = pieces[-1].rpartition("\n\n")
    if gap and cue.rstrip().endswith(":"):
        pieces[-1] = body
    calls = []
    for tool, rest in zip(pieces[::2], pieces[1::2], strict=True):
        arguments, _, output = rest.partition(") → ")
        calls.append(Call(tool, arguments, output.strip()))
    return calls


def counts_in(prompt: str, calls: list[Call]) -> set[int]:
    failed = sum(call.output.startswith("ERROR:") for call in calls)
    unshown = sum(map(int, _MORE_CALLS.findall(prompt)))
    counts = {len(calls), len(calls) + unshown, failed, len(calls) - failed}
    counts.update(_shared_by([f"{call.tool} {call.output}" for call in calls]))
    rows_by_tool: Counter[str] = Counter()
    for call in calls:
        counts.update(_counts_in_text(call.input), _counts_in_text(call.output))
        if not call.output.startswith("ERROR:"):
            rows_by_tool[call.tool] += max(map(len, _lists_in(call.output)), default=0)
    return counts | set(rows_by_tool.values()) | {rows_by_tool.total()}


def _counts_in_text(text: str) -> Iterator[int]:
    for rows in _lists_in(text):
        yield len(rows)
        yield from _shared_by(rows)
        if len(rows) > 1:
            # Files in the output of grep, and rows less a heading or a summary.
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
    """How many rows hold each repeated word, and how many do and do not speak of failure."""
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
