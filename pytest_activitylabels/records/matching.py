"""Today's variants and cases are matched with those of an earlier run, or of an earlier revision."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from ..corpus.cases import Case, Step
from ..corpus.variants import Variant

_POSITION = re.compile(r"-\d+$")


def counterparts(old: Mapping[str, Variant | None], new: Mapping[str, Variant | None]) -> dict[str, str]:
    """Return the old name of each new variant that has one. LibreChat's results have names alone, and so None.

    A variant is found by its name or else its earlier name, and on its own model if the old side ran several.
    """
    by_declared_name = defaultdict(list)
    for name, variant in old.items():
        by_declared_name[variant.declared if variant else name].append(name)
    found = {}
    for name, variant in new.items():
        names = (variant.declared, variant.renamed_from or "") if variant else (name,)
        if candidates := next((by_declared_name[it] for it in names if it in by_declared_name), None):
            same_model = (it for it in candidates if (before := old[it]) and variant and before.model == variant.model)
            found[name] = next(same_model, candidates[0])
    return found


def same_cases(old: Mapping[str, Case], new: Mapping[str, Case]) -> dict[str, str]:
    """Return the old id of each new case that holds what it held, though it was moved or its columns were renamed."""
    same = {name: name for name, case in new.items() if name in old and _holds_the_same(old[name], case)}
    moved = defaultdict(list)
    for name in (it for it in old if it not in same):
        moved[max(_contents(old[name]), key=len)].append(name)
    for name in (it for it in new if it not in same):
        candidates = (it for content in _contents(new[name]) for it in moved.get(content, ()))
        if found := next((it for it in candidates if _holds_the_same(old[it], new[name])), None):
            same[name] = found
            moved[max(_contents(old[found]), key=len)].remove(found)
    return same


def edited_cases(old: Iterable[str], new: Iterable[str]) -> dict[str, str]:
    """Pair off the cases that `same_cases` left: by id, and then the rows of one file, whose ids are mere positions."""
    before, after = list(old), dict.fromkeys(new)
    edited = {name: name for name in before if name in after}
    rows: dict[str, list[str]] = defaultdict(list)
    for name in (it for it in reversed(before) if it not in edited):
        rows[_POSITION.sub("", name)] += [name] if _POSITION.search(name) else []
    for name in (it for it in after if it not in edited and _POSITION.search(it)):
        if others := rows[_POSITION.sub("", name)]:
            edited[name] = others.pop()
    return edited


def _contents(case: Case) -> list[str]:
    """Return what to look a case up by: its hash or, for a row, the values of its columns."""
    return [repr(value) for value in case.steps[0].vars.values()] or [case.hash]


def _holds_the_same(old: Case, new: Case) -> bool:
    if old.hash == new.hash:
        return True
    return len(old.steps) == len(new.steps) and all(map(_differs_only_in_columns, old.steps, new.steps))


def _differs_only_in_columns(old: Step, new: Step) -> bool:
    """Columns may be added or renamed, but one that keeps its name must keep its value."""
    if any(getattr(old, part) != getattr(new, part) for part in ("intent", "reasoning", "calls", "verbatim", "turns")):
        return False
    gone = Counter(repr(value) for name, value in old.vars.items() if name not in new.vars)
    come = Counter(repr(value) for name, value in new.vars.items() if name not in old.vars)
    return gone <= come and all(new.vars.get(name, value) == value for name, value in old.vars.items())
