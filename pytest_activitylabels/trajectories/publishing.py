"""An experiment as counts alone, for a team whose tasks are private."""

from typing import Any

from .aggregate import SCHEMA
from .comparison import ConditionComparison
from .fields import CONDITIONS
from .loading import Experiment


def aggregate_summary(experiment: Experiment, comparison: ConditionComparison) -> dict[str, Any]:
    """No text of the input enters it, not even an id."""
    outcomes = comparison.outcomes
    figures: dict[str, Any] = {
        "scope": "all-pairs",
        "tasks": comparison.interval.clusters,
        "total": outcomes.pairs,
    }
    for condition in CONDITIONS:
        summary = getattr(comparison, condition)
        figures |= {
            f"{condition}Passed": summary.passed,
            f"{condition}Percent": round(100 * summary.success_rate, 2),
            f"{condition}Steps": sum(it.steps for it in experiment.results if it.condition == condition),
            f"{condition}Tokens": summary.input_tokens + summary.output_tokens,
        }
    for measure in ("step", "token"):
        before, after = (figures[f"{condition}{measure.title()}s"] for condition in CONDITIONS)
        if before:
            figures[f"{measure}ReductionPercent"] = round(100 * (before - after) / before, 2)
    figures |= {
        "failToPass": outcomes.fail_to_pass,
        "passToFail": outcomes.pass_to_fail,
        "mcnemarExactP": outcomes.mcnemar_p,
    }
    provenance = {
        "source": experiment.manifest.data.classification,
        "verification": "computed-by-pytest-activitylabels",
        "publicReproducibility": "aggregate-only",
        "containsRawTrajectories": False,
        "containsPrivateTasks": False,
        "statement": "These counts let anyone recheck the arithmetic, but not reproduce the runs.",
    }
    return {"schema": SCHEMA, "provenance": provenance, "experiments": {"baselineVsOptimized": figures}}
