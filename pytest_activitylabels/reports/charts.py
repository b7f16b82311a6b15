"""This module works out the HTML page's charts of history, and the scale of its intervals."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..analysis.compare import Comparison
from ..support.text import dollars, percent
from .tables import VariantHistory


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
