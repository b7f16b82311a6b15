"""A test by betting may be looked at after every draw, and stopped for any reason."""

import math
from collections import Counter
from collections.abc import Iterable

_STAKES = (0.3, 0.7, 1.3, 2.3)


def anytime_p(differences: Iterable[float]) -> float:
    """Return a p-value for "no difference is likelier to be positive than negative, at any size".

    A gambler multiplies their wealth by 1 + tanh(stake * difference), for each of the independent differences. Under
    that hypothesis the game is at best fair, so the chance that the wealth ever reaches 1 / p is at most p (Ville's
    inequality). The same holds for the mean wealth of several gamblers, whose stakes suit small and large effects.
    """
    counts = Counter(differences).items()
    logs = [sum(count * _log_payoff(stake * difference) for difference, count in counts) for stake in _STAKES]
    best = max(logs)
    return min(math.exp(-max(best, 0)) * len(logs) / sum(math.exp(log - best) for log in logs), 1.0)


def _log_payoff(bet: float) -> float:
    """Return log(1 + tanh(bet)), in a form that holds for a bet of any size."""
    return math.log(2) + min(2 * bet, 0) - math.log1p(math.exp(-2 * abs(bet)))
