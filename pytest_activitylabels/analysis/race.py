"""These pure functions score a candidate against the original, and decide who stays in a race.

A race picks its leader for looking good, so its figures overstate the truth and are never reported as a gain. Only
finalist.py makes a claim.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ..checks.base import flag_name
from ..checks.text import topics_of
from ..corpus.prompt import prompt_text
from ..records.record import Record
from .statistics import Interval, difference_interval

Goal = Literal["quality", "cost"]

OFF_TOPIC = "off-topic"
_NO_LABEL = frozenset({"empty", "refusal", "unparsed", OFF_TOPIC})


class LabelPair(NamedTuple):
    """A pair holds the original's and a candidate's records for the same step and sample."""

    old: Record
    new: Record


def saying_nothing(records: Sequence[Record]) -> list[bool]:
    """Tell, for each record of one variant, whether it lacks a label that is about its step.

    Such a label raises few flags, or none, so a search that only counted flags would be drawn to it.
    """
    cases_with = Counter(label for label, _ in {(record.label, record.case_id) for record in records})

    def says_nothing(record: Record) -> bool:
        if not record.enters_history or not _NO_LABEL.isdisjoint(map(flag_name, record.flags or ())):
            return True
        topics = topics_of(str(record.label))
        suits_any_step = not topics or cases_with[record.label] > 1
        return suits_any_step and topics.isdisjoint(topics_of(prompt_text(record.prompt or "")))

    return list(map(says_nothing, records))


def _stock_labels(records: Sequence[Record]) -> list[bool]:
    """Tell, for each record of one variant, whether labels on just the same topics were written for many cases."""
    topics = [topics_of(record.label or "") for record in records]
    cases = [record.case_id for record in records]
    cases_with = Counter(it for it, _ in set(zip(topics, cases, strict=True)))
    many = max(len(set(cases)) / 4, 3)
    return [cases_with[it] >= many for it in topics]


@dataclass(frozen=True)
class Score:
    """A candidate's faults beside the original's, pair by pair."""

    cases: list[str]
    old: list[int]
    new: list[int]

    @cached_property
    def rise(self) -> float:
        """The change in faults for each label, which is negative for a gain."""
        return (sum(self.new) - sum(self.old)) / len(self.new)

    @cached_property
    def noise(self) -> float:
        """`noise` is the rise's standard error, with the pairs taken as independent, which only the race may do."""
        squares = sum((new - old - self.rise) ** 2 for old, new in zip(self.old, self.new, strict=True))
        return math.sqrt(squares + 1) / len(self.new)

    def interval(self, groups: Mapping[str, str]) -> Interval:
        """Return the rise's 95% interval on other cases like these. Related cases count as one piece of evidence."""
        rises: dict[str, list[int]] = defaultdict(list)
        for case, old, new in zip(self.cases, self.old, self.new, strict=True):
            rises[groups[case]].append(new - old)
        return difference_interval(list(map(sum, rises.values())), list(map(len, rises.values())))


def score(pairs: Sequence[LabelPair], flags: Collection[str]) -> Score:
    """Count these flags on both sides.

    A label that says nothing counts one fault more than a partner that says something, and ties with one that
    does not. A lost label counts against the candidate, whichever side lost it.
    """
    olds, news = [pair.old for pair in pairs], [pair.new for pair in pairs]
    result = Score([record.case_id for record in news], [], [])
    old_voids, new_voids = saying_nothing(olds), saying_nothing(news)
    # Cases may share a subject. A label that fits them all says nothing, if the original could tell them apart.
    if not any(stock and not void for stock, void in zip(_stock_labels(olds), old_voids, strict=True)):
        new_voids = [void or stock for void, stock in zip(new_voids, _stock_labels(news), strict=True)]
    for old, new, old_is_void, new_is_void in zip(olds, news, old_voids, new_voids, strict=True):
        before, after = (sum(flag_name(flag) in flags for flag in it.flags or ()) for it in (old, new))
        if old.fault:
            before, old_is_void = 0, False
        if new.fault or (new_is_void and not old_is_void):
            after = max(after, before + 1)
        elif old_is_void and new_is_void:
            before = after = max(before, 1)
        elif old_is_void:
            before = max(before, after + 1)
        result.old.append(before)
        result.new.append(after)
    return result


class Standing(NamedTuple):
    """A candidate's scores: on every gated flag, on the flags of meaning, and on saying nothing alone."""

    flags: Score
    meaning: Score
    silence: Score

    @classmethod
    def of(cls, pairs: Sequence[LabelPair], gated: Collection[str], meaning: Collection[str]) -> "Standing":
        return cls(score(pairs, gated), score(pairs, meaning), score(pairs, ()))

    @property
    def loses_meaning(self) -> bool:
        return any(it.rise > 2 * it.noise for it in (self.meaning, self.silence))

    @property
    def looks_better(self) -> bool:
        return self.flags.rise < -self.flags.noise and not self.loses_meaning

    @property
    def looks_worse(self) -> bool:
        return any(it.rise > it.noise for it in self)


def ranked(standings: Mapping[str, Standing]) -> list[str]:
    """Order the candidates from the best. Those that lose meaning come last, since they could not be confirmed."""
    return sorted(standings, key=lambda name: (standings[name].loses_meaning, standings[name].flags.rise))


def better_half(standings: Mapping[str, Standing]) -> list[str]:
    return ranked(standings)[: math.ceil(len(standings) / 2)]


def leader(standings: Mapping[str, Standing], edits: Mapping[str, int]) -> str:
    """Return the best candidate, or one with fewer `edits` that is within the noise of it."""
    order = ranked(standings)
    best = standings[order[0]]
    close = [
        name
        for name in order
        if standings[name].flags.rise <= best.flags.rise + best.flags.noise / 2
        and standings[name].loses_meaning == best.loses_meaning
    ]
    return min(close, key=edits.__getitem__)


def pairs_of(old: Iterable[Sequence[Record]], new: Iterable[Sequence[Record]]) -> list[LabelPair]:
    """Pair two variants' finished chains, which are given in the same order."""
    return [LabelPair(*both) for chains in zip(old, new, strict=True) for both in zip(*chains, strict=True)]
