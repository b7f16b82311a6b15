"""The flags of production's labels are counted as they stream past, in all and by day, model and instruction."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from ..checks.base import Check, flag_name
from ..corpus.thresholds import OPENER_COLLAPSE
from ..records.record import Record
from ..support.text import counted, listed
from .measures import opener_measure
from .pairs import Row
from .statistics import Interval, share_interval
from .thresholds import Limits, threshold_verdicts
from .verdicts import Verdict

ANY_FLAG = "any flag"
OTHERS = "(all others)"

# The labels of a session are not independent, so intervals are over sessions. Pooling the sessions into this many
# clusters keeps those intervals valid, and keeps memory the same however many labels there are.
_CLUSTERS = 128
_MOST_GROUPS = 400
# Many groups and flags are looked at, so a rate stands out only if it is well clear of the rest's interval.
_STANDS_OUT = 1.5
_LEAST_TO_STAND_OUT = 5
_VARYING = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?|\b\w{8}(?:-\w{4}){3}-\w{12}\b")


class LabelOrigin(NamedTuple):
    session: int
    started: float | None
    name: str
    model: str
    instruction: str


class FlagCounts:
    """`FlagCounts` holds the counts of one group of labels, by cluster."""

    def __init__(self, judges: Collection[str]) -> None:
        self._judges = judges
        self._labels: Counter[int] = Counter()
        self._judged: Counter[int] = Counter()
        self._flagged: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self.days: set[str] = set()

    def add(self, cluster: int, flags: Collection[str], day: str, *, was_judged: bool) -> None:
        self._labels[cluster] += 1
        self._judged[cluster] += was_judged
        self.days.add(day)
        for flag in flags:
            self._flagged[flag][cluster] += 1

    def labels(self, flag: str = ANY_FLAG) -> int:
        """Return how many labels were checked for this flag. A judge sees only a sample."""
        return self._checked(flag).total()

    def flagged(self, flag: str = ANY_FLAG) -> int:
        return self._flagged[flag].total() if flag in self._flagged else 0

    @property
    def raised(self) -> list[str]:
        """Return the flags that some label has, the commonest first."""
        return sorted(self._flagged.keys() - {ANY_FLAG}, key=lambda it: (-self.flagged(it) / self.labels(it), it))

    def rate(self, flag: str = ANY_FLAG) -> Interval | None:
        checked, flagged = +self._checked(flag), self._flagged.get(flag, Counter())
        return share_interval([flagged[it] for it in checked], list(checked.values())) if checked else None

    def without(self, part: "FlagCounts") -> "FlagCounts":
        rest = FlagCounts(self._judges)
        rest._labels, rest._judged = self._labels - part._labels, self._judged - part._judged
        rest._flagged.update({flag: it - part._flagged.get(flag, Counter()) for flag, it in self._flagged.items()})
        return rest

    def _checked(self, flag: str) -> Counter[int]:
        return self._judged if flag in self._judges else self._labels


class Outlier(NamedTuple):
    """`Outlier` is a group of labels in which a flag is far commoner than in all the rest."""

    dimension: str
    group: str
    flag: str
    rate: float
    rate_elsewhere: float


@dataclass
class _Limited:
    """`_Limited` holds the labels of one generation's name to which the same thresholds apply."""

    counts: FlagCounts
    models: set[str] = field(default_factory=set)
    openers: Counter[str] = field(default_factory=Counter)


class ProductionTally:
    def __init__(self, checks: Mapping[str, Check], judges: Collection[str], limits: Callable[[str], Limits]) -> None:
        """`judges` names the checks that see only a sample, and `limits` gives the thresholds for a model."""
        self.checks, self.judges = checks, judges
        self.total = FlagCounts(judges)
        self.groups: dict[str, dict[str, FlagCounts]] = {"day": {}, "model": {}, "instruction": {}, "name": {}}
        self._limits = lru_cache(_MOST_GROUPS)(lambda model: tuple(limits(model).items()))
        self._limited: dict[tuple[str, tuple[tuple[str, str | int], ...]], _Limited] = {}
        self._unchecked = 0
        self._first_error = ""

    def add(self, record: Record, origin: LabelOrigin, *, was_judged: bool) -> None:
        if record.check_error:
            self.add_unchecked(1, f"as in trace {record.case_id}: {record.check_error}")
            return
        flags = set(map(flag_name, record.flags or ()))
        if not flags.issubset(self.judges):
            flags.add(ANY_FLAG)
        day = day_of(origin.started)
        keys = day, origin.model, _steady(origin.instruction), origin.name
        counted_in = [self.total, *map(self._group, self.groups.values(), keys)]
        if limits := self._limits(origin.model):
            if (limited := self._limited.get((origin.name, limits))) is None:
                limited = self._limited[origin.name, limits] = _Limited(FlagCounts(self.judges))
            limited.models.add(origin.model)
            limited.openers[opener_measure(record.first_word) or ""] += 1
            counted_in.append(limited.counts)
        for counts in counted_in:
            counts.add(origin.session % _CLUSTERS, flags, day, was_judged=was_judged)

    def add_unchecked(self, labels: int, why: str) -> None:
        """A label that could not be checked is not clean, so it enters no rate, and fails the run."""
        self._unchecked += labels
        self._first_error = self._first_error or why

    def outliers(self) -> Iterator[Outlier]:
        """Yield, for each dimension and flag, every group that stands out. A bad deploy shows here."""
        for dimension, groups in self.groups.items():
            for key, counts in groups.items() if len(groups) > 1 else ():
                rest = self.total.without(counts)
                for flag in [it for it in counts.raised if counts.flagged(it) >= _LEAST_TO_STAND_OUT]:
                    here, elsewhere = counts.rate(flag), rest.rate(flag)
                    if here and elsewhere and here.lower > _STANDS_OUT * elsewhere.upper:
                        yield Outlier(dimension, key, flag, here.estimate, elsewhere.estimate)

    def verdicts(self) -> Iterator[Verdict]:
        if self._unchecked:
            message = f"{counted(self._unchecked, 'label')} could not be checked, {self._first_error}"
            yield Verdict("error", "checks", False, message)
        for (name, limits), limited in self._limited.items():
            models = listed(sorted(it or "no recorded model" for it in limited.models))
            arm = f"{name or 'production'} on {models}" if len(self._limited) > 1 else "production"
            for flag, limit in limits:
                if why := self._why_not_measured(flag, limit, limited):
                    message = f"{arm}: the threshold on {flag} measured nothing, since {why}"
                    yield Verdict("threshold", f"{arm}-{flag}", False, message, variant=arm, flag=flag)
                else:
                    measures = limited.openers if flag == OPENER_COLLAPSE else {flag: limited.counts.flagged(flag)}
                    row = Row(arm, "", 1, measures, limited.counts.labels(flag), source=[])
                    yield from threshold_verdicts(arm, [row], {flag: limit}, {}, self.checks)

    def _why_not_measured(self, flag: str, limit: str | int, limited: _Limited) -> str | None:
        if isinstance(limit, int) and limit:
            return f"its limit of {limit} counts among the corpus's steps, and there are none; write it as a share"
        if limited.counts.labels(flag):
            return None
        if self.total.labels(flag):
            return "its judge saw none of these labels; raise --sample"
        return "its judge saw no label; give --ask to pay for a sample, or --no-ask to go without"

    def _group(self, groups: dict[str, FlagCounts], key: str) -> FlagCounts:
        if key not in groups:
            key = key if len(groups) < _MOST_GROUPS else OTHERS
            groups.setdefault(key, FlagCounts(self.judges))
        return groups[key]


def day_of(started: float | None) -> str:
    """Return the date in UTC, or nothing if the export gives no usable time."""
    return _date(int(started // 86_400)) if started and started > 0 else ""


@lru_cache(maxsize=_MOST_GROUPS)
def _date(days_since_1970: int) -> str:
    return datetime.fromtimestamp(days_since_1970 * 86_400, UTC).date().isoformat()


@lru_cache(maxsize=_MOST_GROUPS)
def _steady(instruction: str) -> str:
    """An instruction that states today's date, or the id of a request, is still the same instruction."""
    return _VARYING.sub("…", instruction.strip())
