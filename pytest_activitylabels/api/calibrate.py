"""Measuring a check against people's verdicts."""

from collections import Counter
from collections.abc import Awaitable, Sequence
from dataclasses import replace

from ..analysis.statistics import Interval
from ..analysis.statistics.agreement import Rating, kappa, precision, recall
from ..checks.base import Ask, Check, Usable
from ..checks.calibration import Calibration, Disagreement, Estimate, fingerprint_of
from ..checks.grading import Grader
from ..corpus.variants import VariantsFile
from ..models.protocol import Request
from ..review.marks import MarkedLabel
from ..support.secrets import protect_shown
from ..support.text import shortened


async def grade_marked(labels: Sequence[MarkedLabel], check: Check, ask: Ask) -> None:
    def ask_once(model: str, request: Request, usable: Usable | None = None) -> Awaitable[str]:
        """An unreadable reply is part of the result: asking until it is readable would flatter the judge."""
        return ask(model, request)

    protect_shown({it.context.prompt for it in labels if it.context.prompt})
    graded = ((it.record, replace(it.context, ask=ask_once)) for it in labels)
    await Grader({check.name: check}).grade_in_batches(graded)


def calibration_from(labels: Sequence[MarkedLabel], check: Check, config: VariantsFile) -> Calibration:
    """The labels have been graded by this check alone."""
    answered = [it for it in labels if not it.record.check_error]
    ratings = [Rating(it.record.case_id, bool(it.record.flags), it.failed) for it in answered]
    counts = Counter((it.raised, it.true) for it in ratings)
    return Calibration(
        format="activitylabels-calibration-v1",
        flag=check.name,
        rule=check.rule,
        fingerprint=fingerprint_of(check, config),
        both_failed=counts[True, True],
        only_check_failed=counts[True, False],
        only_people_failed=counts[False, True],
        both_passed=counts[False, False],
        unanswered=len(labels) - len(answered),
        precision=_rounded(precision(ratings)),
        recall=_rounded(recall(ratings)),
        kappa=_rounded(kappa(ratings)),
        disagreements=[_disagreement(it, check) for it in answered if bool(it.record.flags) != it.failed],
    )


def _rounded(it: Interval | None) -> Estimate | None:
    return Estimate(estimate=round(it.estimate, 4), lower=round(it.lower, 4), upper=round(it.upper, 4)) if it else None


def _disagreement(it: MarkedLabel, check: Check) -> Disagreement:
    """For people to read in a committed file, so cut short and free of secrets."""
    reason = (it.record.reasons or {}).get(check.name)
    return Disagreement(
        place=shortened(it.place),
        label=shortened(it.context.label, 600),
        people="fail" if it.failed else "pass",
        reason=reason and shortened(reason, 600),
    )
