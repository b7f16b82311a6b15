"""Precision and recall of `redundant` and `ungrounded`: python -m benchmarks.meaning [--misses] [SET...]"""

import sys
import time
from collections import Counter

import yaml

from pytest_activitylabels import InputError, LabelContext
from pytest_activitylabels.checks.redundant import Redundant
from pytest_activitylabels.checks.ungrounded import Ungrounded

from .common import ROOT, print_machine, row, table

SETS = [f"{it}-{use}" for it in ("redundant", "redundant-two-clauses", "ungrounded") for use in ("tuning", "held-out")]


def examples(name):
    """Each context, and whether it deserves the flag."""
    data = yaml.safe_load((ROOT / "benchmarks" / "data" / f"{name}.yaml").read_text(encoding="utf-8"))
    if name.startswith("redundant"):
        return [
            (LabelContext(label, previous=(earlier,)), verdict == "redundant")
            for verdict, kinds in data.items()
            for pairs in kinds.values()
            for earlier, label in pairs
        ]
    return [
        (LabelContext(label, prompt=f"Tool calls:\n- {step['shown']}\n\nLabel:"), verdict == "invented")
        for step in data
        for verdict in ("grounded", "invented")
        for label in step[verdict]
    ]


def main():
    print_machine()
    table("set", "labels", "deserve the flag", "precision", "recall", "false alarms", "ms a label")
    misses = []
    for name in [it for it in sys.argv[1:] if it in SETS] or SETS:
        check = Redundant() if name.startswith("redundant") else Ungrounded()
        try:
            check.prepare()
        except InputError as error:
            print(f"{name} was skipped: {error}", file=sys.stderr)
            continue
        labelled = examples(name)
        started = time.perf_counter()
        raised = [bool(check(context)) for context, _ in labelled]
        milliseconds = 1000 * (time.perf_counter() - started) / len(labelled)
        counts = Counter(zip(raised, (deserved for _, deserved in labelled), strict=True))
        hits, false_alarms, missed = counts[True, True], counts[True, False], counts[False, True]
        row(
            name,
            len(labelled),
            hits + missed,
            f"{hits / (hits + false_alarms):.2f}",
            f"{hits / (hits + missed):.2f}",
            f"{false_alarms} of {false_alarms + counts[False, False]}",
            f"{milliseconds:.1f}",
        )
        misses += [
            f"{name}: {'missed' if deserved else 'false alarm'}: {' → '.join([*context.previous, context.label])}"
            for (context, deserved), found in zip(labelled, raised, strict=True)
            if found != deserved
        ]
    if "--misses" in sys.argv:
        print("", *misses, sep="\n")


if __name__ == "__main__":
    main()
