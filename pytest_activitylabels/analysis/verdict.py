"""A named pass or failure, as the terminal, the reports and JUnit XML all show it."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from ..support.text import printable, shortened

if TYPE_CHECKING:
    from ..records.record import Record

Kind = Literal["threshold", "regression", "error"]

_EVIDENCE_SHOWN = 20


class Shown(NamedTuple):
    """A label behind a failure, and for a regression the one that the old prompt gave."""

    new: "Record"
    old: "Record | None" = None

    def describe(self, flag: str | None) -> str:
        new = self.new
        if flag is None:
            return f"{new.variant}, {new.place}: {new.fault}"
        was = f"{shortened(str(self.old.label))} → " if self.old else ""
        found = next((it for it in new.flags or () if it.partition(":")[0] == flag), flag)
        reason = f" ({shortened(new.reasons[flag])})" if new.reasons and flag in new.reasons else ""
        return f"{new.place}: {was}{shortened(str(new.label))} ⚑ {found}{reason}"


class Verdict(NamedTuple):
    kind: Kind
    subject: str
    """What was judged, as in `shipping-len`."""
    passed: bool
    message: str
    evidence: tuple[str, ...] = ()
    """What is behind a failure besides labels, one an entry."""
    shown_by_items: bool = False
    """Whether the items at fault fail by themselves, so that pytest needs no second failure."""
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
