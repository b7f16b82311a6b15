"""A variant's flags are held to its thresholds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..checks.base import Check, flag_name
from ..corpus.cases import Case
from ..corpus.thresholds import OPENER_COLLAPSE, share_of
from ..records.record import Record
from ..support.text import counted, listed, percent, printable
from .measures import commonest_opener, labels_of, shows
from .pairs import Row
from .verdicts import Shown, Verdict

Limits = Mapping[str, str | int]


class Reading(NamedTuple):
    """A reading is one measure's count over some rows."""

    flagged: int
    steps: int
    samples: int

    @classmethod
    def of(cls, rows: Sequence[Row], measure: str) -> "Reading":
        flagged = sum([row.measures.get(measure, 0) for row in rows])
        return cls(flagged, sum([row.size for row in rows]), len({row.sample for row in rows}))

    def within(self, limit: Fraction | int) -> bool:
        """A limit is a share of the steps, or a count in each sample. What was not measured is within no limit."""
        return bool(self.steps) and self.flagged <= limit * (self.samples if isinstance(limit, int) else self.steps)


def limits_for_case(limits: Limits, case: Case) -> dict[str, str | int]:
    return {flag: limit for flag, limit in {**limits, **case.thresholds}.items() if limit is not None}


def threshold_verdicts(
    variant: str,
    rows: Sequence[Row],
    limits: Limits,
    cases: Mapping[str, Case],
    checks: Mapping[str, Check],
    unsent: Sequence[Case] = (),
) -> Iterator[Verdict]:
    """Yield a verdict for each limit. A case with its own limit on a flag is judged by that alone.

    A share is one of all the variant's labels. The `unsent` cases therefore count toward it, as if they had no flag.
    """
    counting = [row for row in rows if row.size and not row.exempt]
    if not counting:
        # Without any label, the errors have failed the run already.
        if limits and not unsent and (marks := {row.exempt: None for row in rows if row.exempt}):
            message = f"{variant}: no threshold measured anything, since every case is marked {listed(marks)}"
            yield Verdict("threshold", variant, False, f"{message}; run a case that counts", variant=variant)
        return
    special: dict[str, list[Row]] = defaultdict(list)
    for row in counting:
        if row.case in cases and cases[row.case].thresholds:
            special[row.case].append(row)
    for flag, limit in limits.items():
        apart = {case for case in special if flag in cases[case].thresholds}
        if shared := [row for row in counting if row.case not in apart] if apart else counting:
            others = sum(len(it.steps) for it in unsent if not it.exemption and flag not in it.thresholds)
            yield _verdict(shared, flag, limit, checks, unsent_steps=others)
    for case, own in special.items():
        for flag, limit in limits_for_case({}, cases[case]).items():
            yield _verdict(own, flag, limit, checks, case)


def _verdict(
    rows: list[Row], flag: str, limit: str | int, checks: Mapping[str, Check], case: str = "", unsent_steps: int = 0
) -> Verdict:
    variant = rows[0].arm
    subject, where = (f"{variant}-{case}-{flag}", f"{variant}, case {case}") if case else (f"{variant}-{flag}", variant)
    if flag == OPENER_COLLAPSE:
        measure = cause = commonest_opener(rows)
    elif flag in checks:
        measure, cause = flag, checks[flag].rule
    else:
        message = f"{where}: {flag} has a threshold, but no such check is on, so it measured nothing"
        return Verdict("threshold", subject, False, message, variant=variant, flag=flag)
    reading = Reading.of(rows, measure)
    message = f"{where}: {flag} on {reading.flagged:,} of {counted(reading.steps, 'label')}"
    if isinstance(limit, str):
        reading = reading._replace(steps=reading.steps + unsent_steps * reading.samples)
        share = percent(reading.flagged / reading.steps)
        message += f" (at least {share} of all {reading.steps:,})" if unsent_steps else f" ({share})"
        message += f"; the limit is {limit}"
    elif limit:
        message += f" ({reading.flagged / reading.samples:.3g} a sample); the limit is {limit}"
    else:
        message += "; none is allowed"
    if reading.within(share_of(limit) if isinstance(limit, str) else limit):
        return Verdict("threshold", subject, True, message, variant=variant, flag=flag)
    labels = [it for it in labels_of(row for row in rows if measure in row.measures) if shows(it, measure)]
    return Verdict(
        "threshold",
        subject,
        False,
        f"{message}. Cause: {cause}",
        shown_by_items=limit == 0 and flag in checks,
        variant=variant,
        flag=flag,
        labels=tuple(map(Shown, labels)),
    )


def chain_failure(chain: Sequence[Record], limits: Limits, checks: Mapping[str, Check]) -> str | None:
    """Say why a chain's own item fails: by an error, or by a flag that is never allowed."""
    lines = []
    for record in chain:
        if record.fault:
            lines.append(f"step {record.step_id}: error: {record.fault}")
        # An xfail case fails as usual, for pytest to report as expected.
        if record.exempt != "flaky" and (never := [it for it in record.flags or () if limits.get(flag_name(it)) == 0]):
            lines += [f"step {record.step_id}: {', '.join(never)}", f"  label: {record.label}"]
            for flag in map(flag_name, never):
                lines.append(f"  rule:  {checks[flag].rule} (threshold `{flag}: 0`)")
                if (reason := (record.reasons or {}).get(flag)) and reason != checks[flag].rule:
                    lines.append(f"  why:   {reason}")
    return "\n".join(map(printable, lines)) or None
