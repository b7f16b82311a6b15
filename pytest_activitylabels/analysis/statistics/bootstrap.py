"""Agent Eval Lab's artifact specifies a percentile bootstrap that resamples whole clusters."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .intervals import BOOTSTRAP_DRAWS, BOOTSTRAP_SEED, CONFIDENCE, Interval

Floats = NDArray[np.float64]

_BATCH_CELLS = 200_000


def cluster_interval(totals: ArrayLike, sizes: ArrayLike) -> Interval:
    """Return the 95% interval of sum(totals) / sum(sizes). It needs at least one cluster, and no empty one."""
    total, size = np.asarray(totals, dtype=float), np.asarray(sizes, dtype=float)
    if total.ndim != 1 or total.shape != size.shape or not len(total):
        raise ValueError("an interval needs a total and a size for each of one or more clusters")
    if not (np.isfinite(total).all() and np.isfinite(size).all() and (size > 0).all()):
        raise ValueError("totals must be finite and sizes positive")
    sums = _resampled_sums(np.column_stack([total, size]))
    ratios = np.sort(sums[:, 0] / sums[:, 1])
    tail = (1 - CONFIDENCE) / 2 * (BOOTSTRAP_DRAWS - 1)
    lower, upper = np.interp([tail, BOOTSTRAP_DRAWS - 1 - tail], np.arange(BOOTSTRAP_DRAWS), ratios).tolist()
    return Interval(float(np.sort(total).sum() / size.sum()), lower, upper, len(total))


def _resampled_sums(clusters: Floats) -> Floats:
    """Return the summed total and size of each resample.

    Most tasks share their counts with others, so a resample is drawn as the number of times that each kind comes up.
    The kinds are sorted, and so the order of the input cannot change the draws.
    """
    kinds, repeats = np.unique(clusters, axis=0, return_counts=True)
    random, batch = np.random.default_rng(BOOTSTRAP_SEED), max(1, _BATCH_CELLS // len(kinds))
    sizes = (min(batch, BOOTSTRAP_DRAWS - start) for start in range(0, BOOTSTRAP_DRAWS, batch))
    return np.concatenate([random.multinomial(len(clusters), repeats / len(clusters), size) @ kinds for size in sizes])
