"""A span, as Langfuse, LangSmith and OpenTelemetry all have it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Literal

from ...support.text import shortened
from ..entry import Entry
from ..values import number, text

Kind = Literal["model", "tool", "agent", ""]

# Any count of seconds above this is centuries away, so it counts something smaller.
_LATEST_SECOND = 1e10


@dataclass(slots=True)
class Span:
    source: str
    place: str
    trace: str
    id: str
    parent: str = ""
    kind: Kind = ""
    name: str = ""
    started: float | None = None
    ended: float | None = None
    input: Any = None
    """A request or a tool's arguments, as the export has them."""
    output: Any = None
    error: str | None = None
    call_id: str = ""
    session: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    """What it says of the run's task, trial and reward."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Every span is spooled, which takes half as long without the names of its fields."""
        return Span, _FIELDS(self)


_FIELDS = attrgetter(*Span.__match_args__)


def seconds(entry: Entry, time: Any, which: str = "start") -> float | None:
    """Since 1970, from an ISO time (UTC unless it says otherwise) or a count of anything down to nanoseconds."""
    if not (written := text(time)):
        return None
    if (count := number(written)) is not None:
        while count > _LATEST_SECOND:
            count /= 1000
        return count
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise entry.error(
            f"the {which} time must be as in 2026-08-01T09:30:00Z (found {shortened(written, 60)!r})"
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
