"""This module works out what the HTML page draws: the diff of an edit, charts of history and the intervals' scale."""

import math
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from ..analysis.compare import Comparison
from ..analysis.factors import DiffLine, diff_lines, words_to_diff
from ..analysis.verdicts import Verdict
from ..corpus.prompt import HISTORY_HEADING, Prompt, prompt_text
from ..records.record import Record
from ..support.secrets import redact
from ..support.text import counted, dollars, percent, shortened
from .tables import VariantHistory

_MOST_DIFF_ROWS = 40
_LONGEST_DIFF_LINE = 2000


class DiffRow(NamedTuple):
    """A row of a diff. Its `kind` is kept, dropped, added or gap, and each piece of text may be marked as changed."""

    kind: str
    pieces: list[tuple[str, bool]]


def diff_rows(lines: Sequence[DiffLine]) -> list[DiffRow]:
    """Return each changed line with one kept line on either side, or nothing if no line changed."""
    changed = {at for at, line in enumerate(lines) if line.old != line.new}
    rows: list[DiffRow] = []
    for is_near, group in groupby(range(len(lines)), lambda at: bool(changed & {at - 1, at, at + 1})):
        nearby = [lines[at] for at in group]
        if is_near or len(nearby) == 1:
            rows += [row for line in nearby[:_MOST_DIFF_ROWS] for row in _rows_of(line)]
        else:
            rows.append(_gap(counted(len(nearby), "unchanged line")))
    if len(rows) >= _MOST_DIFF_ROWS:
        rows[_MOST_DIFF_ROWS:] = [_gap("The diff is cut here. Choose a label to read its whole prompt.")]
    return rows if changed else []


def prompt_diff(verdicts: Sequence[Verdict]) -> tuple[str, list[DiffRow]]:
    """Return a step behind these failures whose prompt changed, and how. This shows an edit made in Python code."""
    for new, old in (shown for verdict in verdicts for shown in verdict.labels):
        if old and old.prompt and new.prompt and (sides := [_body(old), _body(new)])[0] != sides[1]:
            before, after = (redact(text).splitlines() for text in sides)
            return new.place.rpartition(" #")[0], diff_rows(diff_lines(before, after))
    return "", []


def prompt_pieces(prompt: Prompt | None) -> list[str]:
    """Cut a prompt into the history's heading, each earlier label and the body, so that the page stores each once.

    No other cut is made, since one might fall inside a secret and hide it from redaction.
    """
    if isinstance(prompt, list):
        return ["\n\n".join(f"{message['role']}: {prompt_text([message])}" for message in prompt)]
    if prompt and prompt.startswith(HISTORY_HEADING) and "\n\n" in prompt:
        history, _, body = prompt.partition("\n\n")
        return [*history.split("\n- "), body]
    return [prompt] if prompt else []


def _body(record: Record) -> str:
    """The history is left out, since earlier labels differ between two draws without any edit."""
    return prompt_pieces(record.prompt)[-1]


def _gap(text: str) -> DiffRow:
    return DiffRow("gap", [(text, False)])


def _rows_of(line: DiffLine) -> Iterator[DiffRow]:
    old, new = (None if text is None else shortened(text, _LONGEST_DIFF_LINE) for text in line)
    if line.old == line.new or old is None or new is None:
        kind = "added" if old is None else "dropped" if new is None else "kept"
        yield DiffRow(kind, [(old or new or "", False)])
        return
    before, after = words_to_diff(old), words_to_diff(new)
    steps = SequenceMatcher(None, before, after).get_opcodes()
    yield DiffRow("dropped", [("".join(before[start:end]), tag != "equal") for tag, start, end, _, _ in steps])
    yield DiffRow("added", [("".join(after[start:end]), tag != "equal") for tag, _, _, start, end in steps])


class ChartPoint(NamedTuple):
    """A point's `x` and `y` are percentages of the chart's width and height, from its top left."""

    x: float
    y: float
    when: str
    value: str


class Chart(NamedTuple):
    title: str
    points: list[ChartPoint]


def history_charts(history: VariantHistory) -> list[Chart]:
    """Return a chart for the clean share, each raised flag, the cost and the latency. Every chart starts at zero."""
    entries = [*history.earlier, *([history.this_run] if history.this_run.labels else [])]
    times = [row[0] for row in history.table[1:]]

    def chart(title: str, values: Sequence[float | None], text: Callable[[float], str], top: float = 0) -> Chart:
        top = top or max(filter(None, values), default=1)
        points = [
            ChartPoint(round(100 * at / max(len(values) - 1, 1), 1), round(100 - 100 * it / top, 1), when, text(it))
            for at, (when, it) in enumerate(zip(times, values, strict=True))
            if it is not None
        ]
        return Chart(title, points)

    flags = dict.fromkeys(flag for entry in reversed(entries) for flag in entry.flags)
    rates = {
        flag: [it.flags.get(flag, 0) / it.labels if flag in it.checks else None for it in entries] for flag in flags
    }
    # The flags share one scale, so that a rare flag does not look as large as a common one.
    highest = max((rate for values in rates.values() for rate in values if rate), default=1)
    charts = [
        chart("clean", [it.clean / it.labels for it in entries], percent, top=1),
        *(chart(flag, values, percent, top=highest) for flag, values in rates.items()),
        chart("cost of 1,000", [it.dollars_per_thousand for it in entries], dollars),
        chart("p95 latency", [it.p95_ms for it in entries], lambda ms: f"{ms:,.0f} ms"),
    ]
    return [it for it in charts if it.points]


def interval_axis(comparisons: Sequence[Comparison]) -> int:
    """Return the reach of the one scale on which the page draws its intervals, in flags per 100 labels."""
    intervals = [it.total.interval for it in comparisons]
    ends = [end for it in intervals for end in ((it.lower, it.upper) if it.is_informative else (it.estimate,))]
    return 10 * math.ceil(max([0.01, *map(abs, ends)]) * 10)
