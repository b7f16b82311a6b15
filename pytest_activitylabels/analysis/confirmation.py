"""The gate's second stage: decide a suspect on fresh pairs alone, drawn in rounds that double."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..records.record import Side
from .pairs import Row
from .screening import Suspect
from .statistics.betting import anytime_p

CONFIRM_ALPHA = 0.01
STILL_PLAUSIBLE = (0.3, 0.3, 0.45, 0.45, 0.45)
"""After each round, a suspect is cleared if fresh draws show under this share of the rise that the screen saw."""

Outcome = Literal["confirmed", "open", "not confirmed", "cleared"]
"""The most telling first."""


class Slot(NamedTuple):
    case: str
    sample: int
    side: Side


class Inquiry(NamedTuple):
    suspect: Suspect
    outcome: Outcome
    old: list[Row]
    new: list[Row]
    p: float
    """Corrected for all the run's suspects."""
    wanted: list[Slot]


def round_totals(planned_samples: int) -> list[int]:
    """The fresh samples that a suspect's cases have had by the end of each round. The last is the cap."""
    first = max(math.ceil(planned_samples * 2 / 3), 2)
    return [first << doublings for doublings in range(len(STILL_PLAUSIBLE))]


def inquire(suspect: Suspect, drawn: Mapping[Slot, Row], after_sample: int, planned: int, suspects: int) -> Inquiry:
    """Replay the rounds as far as the draws go. Clearing early can only prevent alarms, so it needs no proof."""
    measure, rise = suspect.measure, suspect.new_rate - suspect.old_rate
    so_far = Inquiry(suspect, "not confirmed", [], [], 1.0, [])
    for number, total in enumerate(round_totals(planned)):
        samples = range(after_sample + 1, after_sample + total + 1)
        # Most suspects are flukes of the new side, and asking that side alone clears them at half the price.
        sides: tuple[Side, ...] = ("new", "old") if number else ("new",)
        slots = [Slot(case, sample, side) for sample in samples for case in suspect.cases for side in sides]
        if wanted := [slot for slot in slots if slot not in drawn]:
            return so_far._replace(outcome="open", wanted=wanted)
        new, old = ([drawn[slot] for slot in slots if slot.side == side] for side in ("new", "old"))
        p = anytime_p(_share(after, measure) - _share(before, measure) for before, after in zip(old, new, strict=False))
        so_far = so_far._replace(old=old, new=new, p=min(p * suspects, 1.0))
        if so_far.p <= CONFIRM_ALPHA:
            return so_far._replace(outcome="confirmed")
        if _rate(new, suspect) - (_rate(old, suspect) if old else suspect.old_rate) < STILL_PLAUSIBLE[number] * rise:
            return so_far._replace(outcome="cleared")
    return so_far


def _share(row: Row, measure: str) -> float:
    return row.measures.get(measure, 0) / row.size


def _rate(rows: list[Row], suspect: Suspect) -> float:
    """Weighted as the screen's was. Every case has the same number of rows."""
    return sum(suspect.cases[it.case] * _share(it, suspect.measure) for it in rows) * len(suspect.cases) / len(rows)
