"""This folder holds tests, intervals and power. Nothing here knows of labels or agents."""

from .agreement import PairedOutcomes, krippendorff_alpha, mcnemar_exact, paired_outcomes
from .intervals import Interval, difference_interval, share_interval
from .permutation import ALPHA, TestResult

__all__ = [
    "ALPHA",
    "Interval",
    "PairedOutcomes",
    "TestResult",
    "difference_interval",
    "krippendorff_alpha",
    "mcnemar_exact",
    "paired_outcomes",
    "share_interval",
]
