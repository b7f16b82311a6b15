"""What a pass is worth, for the gate that really ran. `benchmarks/gate.py` checks these approximations."""

import math
from collections.abc import Callable, Sequence

from ..support.text import counted, percent
from .compare import sample_advice
from .confirmation import CONFIRM_ALPHA, STILL_PLAUSIBLE, round_totals
from .pairs import Pairs
from .regression import Finding
from .screening import EVERYWHERE, ONE_CASE
from .statistics.betting import STAKES
from .statistics.power import (
    TYPICAL_RATE,
    GateShape,
    chance_above,
    detection_chance,
    samples_needed,
    smallest_rate_caught,
)

_STATED_RATES = (0.4, 0.2)
_TYPICAL_SUSPECTS = 4
_SWOLLEN = 1.15
_MOST_COUNTED = 20


def one_stage_worth(finding: Finding, dollars_a_sample: float | None) -> str:
    old, new = finding.pairs.samples
    advice = _advice(lambda samples, rate: detection_chance(finding.shape, samples, samples, rate), dollars_a_sample)
    return (
        f"With {counted(round(new), 'sample')} against {round(old):,} stored, {_caught(finding.smallest_rate_caught)}. "
        f"A fault in a single case can go unnoticed. In both runs, {advice}."
    )


def two_stage_worth(pairs: Pairs, planned: int, variants: int, dollars_a_sample: float | None) -> str:
    (old, new), lengths = pairs.samples, list(pairs.lengths.values())
    overall = smallest_rate_caught(lambda rate: _chance_everywhere(lengths, old, new, planned, variants, rate))
    in_a_case = smallest_rate_caught(lambda rate: _chance_in_a_case(round(old), round(new), planned, variants, rate))
    advice = _advice(lambda n, rate: _chance_everywhere(lengths, n, n, n, variants, rate), dollars_a_sample)
    return (
        f"With {counted(round(new), 'sample')} against {round(old):,} of the old prompt, and fresh draws for suspects, "
        f"{_caught(overall)}. In a single case, {_caught(in_a_case, 'it is')}. In both runs, {advice}."
    )


def _caught(
    rate: float | None, smallest: str = "the smallest rise in a flag that the gate catches 4 times in 5 is"
) -> str:
    start = percent(TYPICAL_RATE)
    return (
        f"{smallest} {start} → {percent(rate)}" if rate else f"the gate would often miss even a rise of {start} → 100%"
    )


def _advice(chance: Callable[[int, float], float], dollars_a_sample: float | None) -> str:
    def goal(rate: float) -> str:
        samples = samples_needed(lambda samples: chance(samples, rate))
        return f"{percent(TYPICAL_RATE)} → {percent(rate)} takes {sample_advice(samples, dollars_a_sample)}"

    return "; ".join(map(goal, _STATED_RATES))


def _chance_everywhere(
    lengths: Sequence[int], old: float, new: float, planned: int, variants: int, rate: float
) -> float:
    steps = GateShape(lengths).steps
    needed = EVERYWHERE.rise_needed(
        _noise((TYPICAL_RATE + rate) / 2, (TYPICAL_RATE + rate) / 2, old * steps, new * steps)
    )
    screened = chance_above((needed - rate + TYPICAL_RATE) / _noise(TYPICAL_RATE, rate, old * steps, new * steps))
    return screened * _chance_confirmed(steps, planned, variants, rate)


def _chance_in_a_case(old: int, new: int, planned: int, variants: int, rate: float) -> float:
    old, new = min(old, _MOST_COUNTED), min(new, _MOST_COUNTED)
    screened = sum(
        _binomial(old, before, TYPICAL_RATE) * _binomial(new, after, rate)
        for before in range(old + 1)
        for after in range(new + 1)
        for mean in [(before / old + after / new) / 2]
        if 0 < after / new - before / old >= ONE_CASE.rise_needed(_noise(mean, mean, old, new))
    )
    return screened * _chance_confirmed(1, planned, variants, rate)


def _chance_confirmed(steps: float, planned: int, variants: int, rate: float) -> float:
    """That a true suspect is not cleared early, and that some stake has won by the cap."""
    *_, last = rounds = [total * steps for total in round_totals(planned)]
    # The screen passes the rises that chance has swollen, so the bar is higher than the true rise would set it.
    kept = math.prod(
        chance_above((share * _SWOLLEN - 1) * (rate - TYPICAL_RATE) / _noise(TYPICAL_RATE, rate, drawn, drawn))
        for share, drawn in zip(STILL_PLAUSIBLE, rounds, strict=True)
    )
    up, down = rate * (1 - TYPICAL_RATE), (1 - rate) * TYPICAL_RATE
    goal = math.log(len(STAKES) * (_TYPICAL_SUSPECTS + 2 * variants) / CONFIRM_ALPHA)

    def won(stake: float) -> float:
        mean, square = (up * math.log1p(stake) ** power + down * math.log1p(-stake) ** power for power in (1, 2))
        return chance_above((goal - last * mean) / math.sqrt(last * (square - mean**2)))

    return kept * max(map(won, STAKES))


def _noise(old_rate: float, new_rate: float, old_steps: float, new_steps: float) -> float:
    return math.sqrt(old_rate * (1 - old_rate) / old_steps + new_rate * (1 - new_rate) / new_steps)


def _binomial(trials: int, hits: int, rate: float) -> float:
    return math.comb(trials, hits) * rate**hits * (1 - rate) ** (trials - hits)
