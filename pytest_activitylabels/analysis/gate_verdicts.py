"""The gate's verdicts, in words, with the labels behind each failure."""

from collections.abc import Iterable, Sequence

from ..corpus.thresholds import OPENER_COLLAPSE
from ..support.text import counted, listed, p_value, percent
from .confirmation import Inquiry
from .matching import Match
from .measures import shows
from .pairs import Pairs, Row, pair
from .regression import Finding
from .screening import ONE_CASE, Suspect
from .verdicts import Shown, Verdict

PROMOTE = "if the run is as it should be, make it the baseline with `activitylabels promote --force`"


def failure(variant: str, why: str) -> Verdict:
    return Verdict("regression", variant, False, f"{variant}: {why}", variant=variant)


def passed(variant: str, match: Match, against: str) -> Verdict:
    reused = f"{counted(match.carried, 'chain')} reused from"
    found = f"no flag rose significantly from {against}, over {counted(match.pairs.compared, 'pair')} of chains"
    found = (
        f"unchanged, with {reused} {against}" if match.unchanged else found + f" and {reused} it" * bool(match.carried)
    )
    return Verdict("regression", variant, True, f"{variant}: {found}", variant=variant)


def risen(variant: str, match: Match, finding: Finding) -> list[Verdict]:
    return [
        _regression(
            variant,
            flag,
            measure,
            f"{_rise(match, measure, match.pairs)} "
            f"(p = {p_value(finding.tests[measure].adjusted_p)}, corrected for all flags and variants)"
            f"{_worst_cases(match.pairs, measure)}",
            match.pairs.rows,
        )
        for measure in finding.risen
        if (flag := match.flag_of(measure))
    ]


def confirmed(variant: str, match: Match, inquiries: Sequence[Inquiry]) -> list[Verdict]:
    """One for each flag, in the widest place where it was confirmed."""
    verdicts: dict[str, Verdict] = {}
    for it in inquiries:
        measure = it.suspect.measure
        if it.outcome == "confirmed" and (flag := match.flag_of(measure)) and flag not in verdicts:
            screened = match.pairs.only(it.suspect.cases)
            message = (
                f"{_rise(match, measure, screened)}{_place(match, it.suspect)}, and fresh draws from the old and the "
                f"new prompt confirmed it: {_fresh_rates(it)} (p = {p_value(it.p)}, corrected for all suspects)"
                f"{_worst_cases(screened, measure)}"
            )
            rows = [*screened.rows, *zip(it.old, it.new, strict=True)]
            verdicts[flag] = _regression(variant, flag, measure, message, rows)
    return list(verdicts.values())


def unresolved(variant: str, match: Match, inquiries: Sequence[Inquiry], failed_draws: int) -> Verdict:
    suspects = [_named(match, it.suspect) for it in inquiries if it.outcome == "open"]
    what = f"unresolved suspects: {listed(suspects)}" if suspects else "the screen is unresolved"
    if failed_draws:
        why = f"{counted(failed_draws, 'draw')} failed; try again with --resume, or do without them by --no-confirm"
    else:
        why = "The run ended before the gate had its draws; finish it with --resume"
    return failure(variant, f"{what}. {why}")


def inquiry_line(variant: str, match: Match, inquiry: Inquiry) -> str:
    suspect, outcome = inquiry.suspect, "undecided" if inquiry.outcome == "open" else inquiry.outcome
    before, after = match.pairs.only(suspect.cases).rates(suspect.measure)
    fresh = f"; fresh draws: {_fresh_rates(inquiry)}" if inquiry.new else ""
    return f"{variant}, {_named(match, suspect)}: {outcome} (screen: {percent(before)} → {percent(after)}{fresh})."


def renamed(gone: list[str], come: list[str], against: str) -> Verdict:
    message = (
        f"{listed(gone)} of {against} left the corpus while {listed(dict.fromkeys(come))} came, and is not gated. "
        f"If it was renamed, give it `renamed_from: {gone[0]}`; otherwise, {PROMOTE}"
    )
    return Verdict("regression", "renamed", False, message)


def too_few_variants(compared: list[str], stored: list[str], against: str) -> Verdict:
    if compared:
        message = f"under half of what ran was compared, since {against} holds only {listed(stored)}"
    else:
        message = (
            f"nothing is comparable: {against} holds {listed(stored) or 'no labels'}, and none of this run's variants"
        )
    subject = "under-half" if compared else "nothing-comparable"
    return Verdict("regression", subject, False, f"{message}; choose those with --variants or, {PROMOTE}")


def _regression(variant: str, flag: str, measure: str, message: str, rows: Iterable[tuple[Row, Row]]) -> Verdict:
    labels = tuple(
        Shown(after, before)
        for old, new in rows
        for before, after in zip(old.source, new.source, strict=True)
        if shows(after, measure) and not shows(before, measure)
    )
    return Verdict(
        "regression", f"{variant}-{flag}", False, f"{variant}: {message}", variant=variant, flag=flag, labels=labels
    )


def _rise(match: Match, measure: str, pairs: Pairs) -> str:
    old, new = map(percent, pairs.rates(measure))
    return f"{_measured(match, measure)} rose from {old} to {new} of {counted(pairs.steps, 'label')}"


def _worst_cases(pairs: Pairs, measure: str) -> str:
    rises = zip(pairs.lengths, *pairs.by_case(measure), strict=True)
    worst = [case for case, rise, steps in rises if rise >= ONE_CASE.least_rise * steps]
    return f". It is worst in {listed(worst)}" if 0 < len(worst) < len(pairs.lengths) else ""


def _measured(match: Match, measure: str) -> str:
    return f"{OPENER_COLLAPSE} ({measure})" if match.flag_of(measure) == OPENER_COLLAPSE else measure


def _named(match: Match, suspect: Suspect) -> str:
    return _measured(match, suspect.measure) + _place(match, suspect)


def _place(match: Match, suspect: Suspect) -> str:
    if len(suspect.cases) == 1:
        return f" in case {listed(suspect.cases)}"
    return "" if len(suspect.cases) == len(match.pairs.blocks) else " in the chained cases"


def _fresh_rates(inquiry: Inquiry) -> str:
    # Before the old side is drawn, the new one is paired with itself for its rate.
    pairs = pair(inquiry.old or inquiry.new, inquiry.new, by_sample=False)
    old, new = map(percent, pairs.rates(inquiry.suspect.measure))
    return f"{old + ' → ' if inquiry.old else ''}{new} of {counted(pairs.steps, 'label')}"
