"""Derive the shipped corpus's limits for the local model: python -m benchmarks.local_limits RECORD [OTHER_RECORD...]

RECORD holds several samples, from `pytest -p activitylabels --variants baseline,shipping --model local --samples 6`.
Other records, such as another machine's, are only held against the limits. All labels are graded again with today's
checks. The exit code is 1 if the corpus has a limit below the derived one, or if any one sample would have failed.
"""

import json
import math
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from scipy.stats import betabinom

from pytest_activitylabels import run_sweep
from pytest_activitylabels.corpus.thresholds import share_of

from .common import ROOT, row, table
from .workload import CHAIN_LENGTHS, CORPUS

VARIANTS = ["baseline", "shipping"]
LABELS = sum(CHAIN_LENGTHS)
CHANCE = 1 / 2000
# Another processor shifts the odds of every label at once, which more samples on this one cannot show. So a rate is
# trusted only as far as this many labels would pin it down.
LABELS_OF_EVIDENCE = 4 * LABELS


def flags_in_each_sample(path):
    """Return, for each variant, how many labels of each sample have each flag, and how many are clean."""
    samples = json.loads(Path(path).read_bytes())["manifest"]["samples"]
    with tempfile.TemporaryDirectory() as results:
        run = run_sweep(ROOT / "corpus", variants=VARIANTS, model="local", samples=samples, reuse=path, results=results)
    counts = {name: defaultdict(Counter) for name in VARIANTS}
    for record in run.records:
        counts[record.variant][record.sample].update(list(record.reasons or ["clean"]))
    return {name: list(by_sample.values()) for name, by_sample in counts.items()}


def derived_limit(counts):
    """Return the count that a new sample passes no more often than CHANCE, if its labels are independent."""
    flagged = LABELS_OF_EVIDENCE * sum(counts) / (len(counts) * LABELS)
    return int(betabinom.isf(CHANCE, LABELS, flagged + 1, LABELS_OF_EVIDENCE - flagged + 1))


def main(path, *other_paths):
    measured, others = flags_in_each_sample(path), list(map(flags_in_each_sample, other_paths))
    holds = True
    for name in VARIANTS:
        limits = CORPUS.config.thresholds_for(name, "local")
        table(f"`{name}`, of {LABELS} labels", "mean", "range", "in the other records", "derived limit", "the corpus's")
        for flag in ["clean", *sorted({*CORPUS.config.thresholds, *limits})]:
            counts = [sample[flag] for sample in measured[name]]
            elsewhere = [sample[flag] for other in others for sample in other[name]]
            derived, limit = derived_limit(counts), limits.get(flag)
            allowed = math.floor(share_of(limit) * LABELS) if isinstance(limit, str) else limit
            # A limit of 0 is a rule, not an estimate. It needs only never to have been broken.
            fits = allowed is None or allowed >= max(*counts, *elsewhere, derived if allowed else 0)
            holds &= fits
            row(
                flag,
                f"{sum(counts) / len(counts):.1f}",
                f"{min(counts)}–{max(counts)}",
                ", ".join(map(str, elsewhere)),
                "" if flag == "clean" else derived,
                "" if allowed is None else f"{allowed}{'' if fits else ' TOO LOW'}",
            )
    return not holds


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
