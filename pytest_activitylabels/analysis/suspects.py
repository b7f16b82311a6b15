"""A suspect is a flag on a set of steps. The screen picks suspects, and fresh pairs confirm or clear each one.

Only fresh pairs can confirm a suspect, so the screen may pick in any way it likes. Its settings, and those for
clearing, decide only what is missed and what is paid. They were tuned with `benchmarks/gate.py`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from ..records.record import Side
from .measures import ANY_FLAG, Measuring, is_an_opener
from .pairs import Block, Pairs, Row
from .regression import RiseTests
from .statistics.betting import anytime_p
from .statistics.power import steps_worth, z_of

CONFIRM_ALPHA = 0.01

WIDE_P = 0.02
"""A flag is a suspect on all steps together when its rise has a p-value of at most this."""
WIDE_P_OF_ANY_FLAG = 0.12
STEP_RISE = 0.45
"""A flag is a suspect on one step when its rate there is this far above what was to be expected."""
_PRIOR_LABELS = 3
_CLEAR_Z = 3
_CHAIN_RISE = 0.3
_MANY_CASES = 4
_EXPLAINED = 0.5

_ROUNDS = (1, 2, 3, 4, 8, 16)
"""By the end of each round, a suspect has had this many times its first round's pairs."""
_LEAST_PAIRS = 4
_STILL_PLAUSIBLE = (0.38, 0.35, 0.42, 0.42, 0.48, 0.5, 0.5)
"""After each look, a suspect is cleared if the fresh labels show under this share of the rise that was suspected."""
_LARGEST_RISE_EXPECTED = 0.6
_TYPICAL_Z = 2.6

Outcome = Literal["confirmed", "standing", "open", "cleared"]
"""A suspect is standing when it reached the cap neither confirmed nor cleared, and open while it wants draws."""


class Slot(NamedTuple):
    case: str
    sample: int
    side: Side


class Suspect(NamedTuple):
    measure: str
    steps: Mapping[str, Sequence[int]]
    """The positions of the steps in each case."""
    old_rate: float
    new_rate: float
    p: float = 0
    """A suspect on all steps has the screen's p-value."""

    @property
    def expected_rise(self) -> float:
        """A rise that only just got through the screen is far too small to matter if real, or else was understated."""
        understated = max(_TYPICAL_Z / z_of(self.p), 1) if self.p else 1
        return min((self.new_rate - self.old_rate) * understated, _LARGEST_RISE_EXPECTED)


class Inquiry(NamedTuple):
    suspect: Suspect
    outcome: Outcome
    old: list[Row]
    new: list[Row]
    p: float
    """`p` is corrected for all of the run's suspects."""
    wanted: list[Slot]


def screen(tests: RiseTests, measuring: Measuring) -> list[Suspect]:
    """Return the suspects, the widest first. `tests` compares the old labels with the new ones."""
    pairs = tests.pairs
    measures = [measure for measure in tests.tests if measuring.flag_of(measure, pairs)]
    narrow = {measure: _suspects_in_single_cases(pairs, measure, measuring) for measure in measures}
    # A particular flag says more than "any flag" does about the same steps.
    particular = [it for measure, found in narrow.items() if measure != ANY_FLAG for it in found]
    vague = [it for it in narrow.get(ANY_FLAG, ()) if all(it.steps != other.steps for other in particular)]
    everywhere = {case: range(length) for case, length in pairs.lengths.items()}
    wide = []
    for measure in measures:
        p, parts = tests.tests[measure].p, particular + vague if measure == ANY_FLAG else narrow[measure]
        if p <= (WIDE_P_OF_ANY_FLAG if measure == ANY_FLAG else WIDE_P) and not _is_explained(pairs, measure, parts):
            wide.append(_suspect(measure, everywhere, pairs.blocks, measuring)._replace(p=p))
        # A fault on a step of each of many cases is confirmed much sooner on all of them together.
        if len(steps := {case: at for it in narrow[measure] for case, at in it.steps.items()}) >= _MANY_CASES:
            wide += [_suspect(measure, steps, pairs.blocks, measuring)] if steps != everywhere or p > WIDE_P else []
    return wide + particular + vague


def is_blatant(suspect: Suspect, blocks: Mapping[str, Block]) -> bool:
    """Return whether a flag went from no label to every label, over at least three samples of each side."""
    enough = all(min(map(len, blocks[case])) >= 3 for case in suspect.steps)
    return enough and suspect.measure != ANY_FLAG and suspect.old_rate == 0 and math.isclose(suspect.new_rate, 1)


def inquire(
    suspect: Suspect, drawn: Mapping[Slot, Row], measuring: Measuring, after_sample: int, samples: int, suspects: int
) -> Inquiry:
    """Replay the rounds as far as the draws go. `samples` is the run's own number, and `suspects` counts them all."""
    so_far = Inquiry(suspect, "standing", [], [], 1.0, [])
    for share, (numbers, sides) in zip(_STILL_PLAUSIBLE, _looks(len(suspect.steps), samples), strict=True):
        slots = [Slot(case, after_sample + at, side) for at in numbers for case in suspect.steps for side in sides]
        if wanted := [it for it in slots if it not in drawn or drawn[it].size <= suspect.steps[it.case][-1]]:
            return so_far._replace(outcome="open", wanted=wanted)
        new, old = ([drawn[it] for it in slots if it.side == side] for side in ("new", "old"))
        p = anytime_p(_difference(suspect, *pair, measuring) for pair in zip(old, new, strict=False))
        so_far = so_far._replace(old=old, new=new, p=min(p * suspects, 1.0))
        if so_far.p <= CONFIRM_ALPHA:
            return so_far._replace(outcome="confirmed")
        # Until the old side is drawn, a single case's rate rests on a few labels, and so is only half believed.
        assumed = suspect.old_rate / 2 if len(suspect.steps) == 1 else suspect.old_rate
        before = rate_of(suspect.measure, suspect.steps, old, measuring) if old else assumed
        if rate_of(suspect.measure, suspect.steps, new, measuring) - before < share * suspect.expected_rise:
            return so_far._replace(outcome="cleared")
    return so_far


def confirm_on_pairs_at_hand(
    suspect: Suspect, drawn: Mapping[Slot, Row], measuring: Measuring, suspects: int
) -> Inquiry | None:
    """Try to confirm a suspect on pairs that were drawn for other ones, by other checks or by an earlier release."""
    deep_enough = {slot: row for slot, row in drawn.items() if row.size > suspect.steps.get(slot.case, [row.size])[-1]}
    slots = [it for it in deep_enough if it.side == "new" and it._replace(side="old") in deep_enough]
    old, new = [drawn[it._replace(side="old")] for it in slots], [drawn[it] for it in slots]
    p = anytime_p(_difference(suspect, *pair, measuring) for pair in zip(old, new, strict=True)) * suspects
    return Inquiry(suspect, "confirmed", old, new, p, []) if p <= CONFIRM_ALPHA else None


def most_pairs(samples: int) -> int:
    """Return the cap on the fresh pairs of one case."""
    return max(samples, _LEAST_PAIRS) * _ROUNDS[-1]


def rate_of(measure: str, steps: Mapping[str, Sequence[int]], rows: Iterable[Row], measuring: Measuring) -> float:
    """Return the share of these steps that show the measure. A long chain's steps move together, and so weigh less."""
    shares: dict[str, list[float]] = {case: [] for case in steps}
    for row in rows:
        shares[row.case].append(measuring.count(measure, row, steps[row.case]) / len(steps[row.case]))
    return fmean([fmean(it) for it in shares.values()], [steps_worth(len(it)) for it in steps.values()])


def _suspect(
    measure: str, steps: Mapping[str, Sequence[int]], blocks: Mapping[str, Block], measuring: Measuring
) -> Suspect:
    old = [row for case in steps for row in blocks[case].old]
    new = [row for case in steps for row in blocks[case].new]
    return Suspect(measure, steps, rate_of(measure, steps, old, measuring), rate_of(measure, steps, new, measuring))


def _is_explained(pairs: Pairs, measure: str, narrow: Sequence[Suspect]) -> bool:
    """Return whether most of the rise over all steps lies in one place, where it is much cheaper to look into."""
    old, new = pairs.rates(measure)
    rises = [
        (it.new_rate - it.old_rate) * len(at) * len(pairs.blocks[case].new)
        for it in narrow
        for case, at in it.steps.items()
    ]
    return max(rises, default=0) >= _EXPLAINED * (new - old) * pairs.steps


def _suspects_in_single_cases(pairs: Pairs, measure: str, measuring: Measuring) -> list[Suspect]:
    usual, cases = pairs.rates(measure)[0], () if is_an_opener(measure) else pairs.raised[measure]
    return [it for case in cases for it in _suspects_in(case, pairs.blocks[case], measure, usual, measuring)]


def _suspects_in(case: str, block: Block, measure: str, usual: float, measuring: Measuring) -> list[Suspect]:
    """Return the steps of one case on which the flag rose, or else the whole case if each new chain has more of it."""
    steps = range(block.new[0].size)
    risen = []
    for step in steps:
        old, new = ([measuring.count(measure, row, [step]) for row in rows] for rows in block)
        if _step_has_risen(old, new, usual, sure=measure == ANY_FLAG):
            risen.append(Suspect(measure, {case: range(step, step + 1)}, fmean(old), fmean(new)))
    if risen or len(steps) == 1:
        return risen
    old, new = ([row.measures.get(measure, 0) for row in rows] for rows in block)
    whole = Suspect(measure, {case: steps}, fmean(old) / len(steps), fmean(new) / len(steps))
    is_clear = not any(old) or whole.new_rate - whole.old_rate >= _CHAIN_RISE
    return [whole] if min(new) > max(old) and is_clear else []


def _step_has_risen(old: list[int], new: list[int], usual: float, *, sure: bool) -> bool:
    before, after, mean = fmean(old), fmean(new), fmean(old + new)
    if after <= before:
        return False
    if after - before >= _CLEAR_Z * math.sqrt(mean * (1 - mean) * (1 / len(old) + 1 / len(new))):
        return True
    if sure:
        return after - before == 1
    # A few old labels say little about their step, so the flag's usual rate counts for some more.
    expected = (sum(old) + _PRIOR_LABELS * usual) / (len(old) + _PRIOR_LABELS)
    return before <= 0.5 and after - expected >= STEP_RISE


def _looks(cases: int, samples: int) -> Iterator[tuple[list[int], tuple[Side, ...]]]:
    """Yield the samples and the sides that a suspect has had by each look.

    Each round has its own range of sample numbers, so that the suspects of one round can share their draws.
    """
    first, stride = max(samples, math.ceil(_LEAST_PAIRS / cases)), max(samples, _LEAST_PAIRS)
    # Most suspects are flukes of the new side, and asking that side alone clears them at half the price.
    yield list(range(1, min(max(math.ceil(samples * 2 / 3), 2), first) + 1)), ("new",)
    numbers: list[int] = []
    for done, total in zip((0, *_ROUNDS), _ROUNDS, strict=False):
        numbers = [*numbers, *range(done * stride + 1, done * stride + (total - done) * first + 1)]
        yield numbers, ("new", "old")


def _difference(suspect: Suspect, old: Row, new: Row, measuring: Measuring) -> float:
    steps = suspect.steps[new.case]
    more = measuring.count(suspect.measure, new, steps) - measuring.count(suspect.measure, old, steps)
    return more / math.sqrt(len(steps))
