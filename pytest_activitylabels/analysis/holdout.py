"""The holdout splits the cases in two, so that a search is judged on cases that it has never seen."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from typing import NamedTuple

from ..corpus.cases import Case
from ..support.errors import InputError
from ..support.text import counted

FEWEST_GROUPS = 12
"""Half are held out, and six is the fewest that would all improve by chance in under 1 run in 40."""

# Text that more than this share of the cases hold, such as a call to `submit`, does not relate them.
_COMMONPLACE = 0.25


class Holdout(NamedTuple):
    search: list[Case]
    held_out: list[Case]
    groups: dict[str, str]
    """`groups` maps each case's id to that of the first case in its group of related cases."""

    @property
    def fewest_labels(self) -> int:
        """`fewest_labels` is how many labels it takes to reach the fewest held-out groups that can show a gain."""
        return sum(len(case.steps) for case in self.held_out[: FEWEST_GROUPS // 2])


def hold_out(cases: Sequence[Case], seed: int) -> Holdout:
    """Deal the groups of related cases into two halves. Raises InputError if there are too few groups."""
    groups = related_groups(cases)
    if len(groups) < FEWEST_GROUPS:
        related = f", in {counted(len(groups), 'group')} of related cases" * (len(groups) < len(cases))
        raise InputError(
            f"too few cases to hold half of them out: there are {len(cases):,} that count{related}, and a search needs "
            f"{FEWEST_GROUPS} unrelated ones (40 are better); write more, or run `activitylabels import`"
        )
    groups.sort(key=lambda group: hashlib.sha256(f"{seed} {group[0].id}".encode(errors="replace")).digest())
    names = {case.id: group[0].id for group in groups for case in group}
    return Holdout(_one_of_each_in_turn(groups[1::2]), _one_of_each_in_turn(groups[::2]), names)


def related_groups(cases: Sequence[Case]) -> list[list[Case]]:
    """Group the cases that are copies, or that share a step, their opening words or an earlier turn."""
    holders: dict[str, list[str]] = defaultdict(list)
    copies: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        copies[case.hash].append(case.id)
        for text in set(_telling_texts(case)):
            holders[text].append(case.id)
    most = max(len(cases) * _COMMONPLACE, 2)
    group_of = {case.id: [case] for case in cases}
    for ids in (*copies.values(), *(ids for ids in holders.values() if len(ids) <= most)):
        for case_id in ids[1:]:
            smaller, larger = sorted([group_of[ids[0]], group_of[case_id]], key=len)
            if smaller is not larger:
                larger += smaller
                group_of.update({case.id: larger for case in smaller})
    distinct = {id(group): group for group in group_of.values()}
    return [sorted(group, key=lambda case: case.id) for group in distinct.values()]


def _telling_texts(case: Case) -> Iterator[str]:
    texts = [case.steps[0].intent]
    for step in case.steps:
        texts.append(step.model_dump_json(include={"intent", "reasoning", "calls", "verbatim", "turns", "vars"}))
        texts += [turn.content for turn in step.turns[:1]]
    return (" ".join(text.casefold().split()) for text in texts if text)


def _one_of_each_in_turn(groups: list[list[Case]]) -> list[Case]:
    """Interleave the groups, so that a few draws from the front of the list cover as many groups as they can."""
    return [case for turn in zip_longest(*groups) for case in turn if case]


def first_draws(cases: Sequence[Case], labels: int) -> list[tuple[Case, int]]:
    """Return the (case, sample) pairs that fit in this many labels. A larger number only extends the list."""
    draws: list[tuple[Case, int]] = []
    for sample in count(1) if cases else ():
        for case in cases:
            if (labels := labels - len(case.steps)) < 0:
                return draws
            draws.append((case, sample))
    return draws
