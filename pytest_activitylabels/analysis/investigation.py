"""Screen, then confirm: which chains the gate still wants from the old and the new prompts, and what they show."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..records.record import Side
from .confirmation import Inquiry, Slot, inquire, round_totals
from .matching import Match
from .pairs import Row
from .screening import Suspect, screen

_LEAST_PAIRS = 8


def most_extra_requests(chain_lengths: Sequence[int], samples: int) -> int:
    """The cap on one changed variant's extra requests: every case is new, and stays a suspect to the end."""
    screened = max(_least_samples(len(chain_lengths)), samples)
    return sum(chain_lengths) * (2 * screened - samples + 2 * round_totals(samples)[-1])


def _least_samples(cases: int) -> int:
    return math.ceil(_LEAST_PAIRS / max(cases, 1))


@dataclass
class Investigation:
    """One variant whose stored self can be asked again."""

    planned: Match
    draws: Mapping[Slot, Row]
    samples: int
    last_sample: int
    """The highest of both runs. The screen's own draws come next, and then the fresh pairs."""

    @cached_property
    def match(self) -> Match:
        """The planned rows, with those drawn to complete the screen."""
        drawn = [(slot.side, self.draws[slot]) for slot in self._screen_slots if slot in self.draws]
        return self.planned.with_rows(*([row for side, row in drawn if side == it] for it in ("old", "new")))

    @cached_property
    def wanted_for_screen(self) -> list[Slot]:
        return [slot for slot in self._screen_slots if slot not in self.draws]

    @cached_property
    def failed_draws(self) -> int:
        return sum(bool(row.lost) for row in self.draws.values())

    @cached_property
    def suspects(self) -> list[Suspect]:
        return screen(self.match.pairs, self.match.flags, self.match.collapse.dominant)

    def inquiries(self, all_suspects: int) -> list[Inquiry]:
        drawn = {slot: row for slot, row in self.draws.items() if not row.lost}
        after = self.last_sample + max(_LEAST_PAIRS, self.samples)
        return [inquire(suspect, drawn, after, self.samples, all_suspects) for suspect in self.suspects]

    @cached_property
    def _screen_slots(self) -> list[Slot]:
        """The old side of new and edited cases, and more of both sides where there are too few pairs."""
        old, new = (
            Counter(row.case for row in rows if not (row.lost or row.exempt))
            for rows in (self.planned.old, self.planned.new)
        )
        least = _least_samples(len(new))

        def slots(case: str, side: Side, count: int) -> Iterator[Slot]:
            return (Slot(case, self.last_sample + number, side) for number in range(1, count + 1))

        return [
            slot
            for case, have in new.items()
            for slot in (
                *slots(case, "new", least - have),
                *slots(case, "old", least - old[case] if old[case] else max(least, have)),
            )
        ]
