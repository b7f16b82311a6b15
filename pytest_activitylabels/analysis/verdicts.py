"""A verdict is a named pass or failure, as the terminal, the reports and JUnit XML all show it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..checks.base import flag_name
from ..records.record import Record
from ..records.run import Run
from ..support.text import counted, printable, shortened
from .measures import ANY_FLAG

Kind = Literal["threshold", "regression", "budget", "error", "fixed", "accepted", "unchanged"]
"""The last three kinds are always passes."""

_EVIDENCE_SHOWN = 20


class Shown(NamedTuple):
    """`Shown` is a label behind a failure, and for a regression also the one that the old prompt gave."""

    new: Record
    old: Record | None = None

    def describe(self, flag: str | None) -> str:
        new = self.new
        if flag is None:
            return f"{new.variant}, {new.place}: {new.fault}"
        was = f"{shortened(str(self.old.label))} → " if self.old else ""
        every = ", ".join(new.flags or ()) if flag == ANY_FLAG else flag
        found = next((it for it in new.flags or () if flag_name(it) == flag), every)
        reason = f" ({shortened(new.reasons[flag])})" if new.reasons and flag in new.reasons else ""
        return f"{new.place}: {was}{shortened(str(new.label))} ⚑ {found}{reason}"


class Verdict(NamedTuple):
    kind: Kind
    subject: str
    """`subject` names what was judged, as in `shipping-len`."""
    passed: bool
    message: str
    evidence: tuple[str, ...] = ()
    """`evidence` holds what is behind a failure besides labels."""
    shown_by_items: bool = False
    """`shown_by_items` says whether the items at fault fail by themselves, so that pytest needs no second failure."""
    variant: str | None = None
    flag: str | None = None
    labels: tuple[Shown, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.kind}[{self.subject}]"

    @property
    def shown_evidence(self) -> list[str]:
        lines = [*self.evidence[:_EVIDENCE_SHOWN], *(it.describe(self.flag) for it in self.labels[:_EVIDENCE_SHOWN])]
        hidden = len(self.evidence) + len(self.labels) - len(lines)
        return [*lines, *([f"…and {hidden:,} more"] if hidden else [])]

    def describe(self) -> str:
        return "\n  ".join(map(printable, [self.message, *self.shown_evidence]))


def error_verdicts(run: Run, against: Run | None) -> Iterator[Verdict]:
    if failed := [record for record in run.records if record.label is None]:
        message = f"{len(failed):,} of {counted(len(run.records), 'request')} failed"
        yield _error("requests", message, failed, shown_by_items=True)
    if crashed := _crashed(run.records):
        yield _error("checks", f"{counted(len(crashed), 'label')} could not be checked", crashed, shown_by_items=True)
    if faulty := [record for record in run.draws if record.fault]:
        yield _error(
            "draws", f"{len(faulty):,} of the gate's {counted(len(run.draws), 'extra request')} failed", faulty
        )
    for whose, records in (("baseline", against.records if against else []), ("production", run.production)):
        if crashed := _crashed(records):
            message = f"{counted(len(crashed), f'{whose} label')} could not be checked, and so cannot be compared with"
            yield _error(f"{whose}-checks", message, crashed)
    if run.manifest and (run.missing_chains or run.manifest.stopped):
        where = (
            f"with {counted(len(run.missing_chains), 'chain')} missing" if run.missing_chains else "in the second stage"
        )
        why = f": {run.manifest.stopped}" if run.manifest.stopped else ""
        yield Verdict(
            "error", "unfinished", False, f"the run stopped {where}{why}", tuple(map(str, run.missing_chains))
        )
    elif not run.records and not run.unsent:
        yield Verdict("error", "empty", False, "the run holds no labels")


def _crashed(records: list[Record]) -> list[Record]:
    return [record for record in records if record.check_error]


def _error(subject: str, message: str, records: list[Record], *, shown_by_items: bool = False) -> Verdict:
    return Verdict("error", subject, False, message, shown_by_items=shown_by_items, labels=tuple(map(Shown, records)))
