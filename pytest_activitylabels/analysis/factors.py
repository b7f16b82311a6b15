"""This module finds what differs between two variants, so that a reader can tell which edit caused a result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from ..corpus.instructions import split_sentences
from ..corpus.variants import Variant
from ..support.secrets import redact
from ..support.text import shortened

QUOTED_LENGTH = 120

# Two sentences count as one that was reworded only if they share this much of their wording.
_LEAST_LIKENESS = 0.6
# The search for a reworded sentence looks only this far ahead, so that it stays quick in a long instruction.
_MOST_CANDIDATES = 20
_TOO_LONG_TO_QUOTE = ("framing", "template", "prompt", "parse", "request")


class DiffLine(NamedTuple):
    """A line was kept, reworded, dropped (`new` is None) or added (`old` is None)."""

    old: str | None
    new: str | None


@dataclass(frozen=True)
class Factors:
    """The factors are the separate differences between two variants. `changes` describes each in one line."""

    changes: list[str]
    old_instruction: str
    new_instruction: str
    old_examples: Sequence[tuple[str, str]] = ()
    new_examples: Sequence[tuple[str, str]] = ()
    of_wording: Sequence[str] = ()
    """`of_wording` holds the changes that are about the instruction's sentences."""

    @property
    def warning(self) -> str:
        if len(self.changes) > 1:
            return f"They differ in {len(self.changes)} ways, so this run cannot tell which one matters."
        return "" if self.changes else "The requests are the same, so any difference comes from chance or the model."

    @property
    def beyond_wording(self) -> list[str]:
        """Return the changes that `diff` does not show, such as those to settings."""
        return [change for change in self.changes if change not in self.of_wording]

    def diff(self) -> list[DiffLine]:
        """Return the instruction's sentences and then the example turns, old beside new."""
        old, new = (
            [*_sentences(instruction).values(), *(f"Example: {redact(ask)} → {redact(label)}" for ask, label in turns)]
            for instruction, turns in (
                (self.old_instruction, self.old_examples),
                (self.new_instruction, self.new_examples),
            )
        )
        return diff_lines(old, new)


def factors(old: Variant, new: Variant) -> Factors:
    of_wording = _sentence_changes(old, new)
    changes = list(of_wording)
    for name, before in old.settings.items():
        if (after := new.settings[name]) == before:
            continue
        if name == "examples":
            changes.append(f"example turns changed ({len(before)} → {len(after)})")
        elif name in _TOO_LONG_TO_QUOTE:
            changes.append(f"{name} changed")
        else:
            changes.append(f"{name} {before} → {after}".replace("None", "unset"))
    return Factors(changes, old.instruction, new.instruction, old.example_turns, new.example_turns, of_wording)


def diff_lines(old: Sequence[str], new: Sequence[str]) -> list[DiffLine]:
    """Line up two texts. A dropped line is paired with an added one only if they are alike and in the same place."""
    lines: list[DiffLine] = []
    on_one_side = set(old) ^ set(new)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            lines += [DiffLine(line, line) for line in old[start:end]]
        else:
            lines += _replaced(old[start:end], new[new_start:new_end], on_one_side)
    return lines


def from_the_difference(old: str, new: str, most: int) -> tuple[str, str]:
    """Shorten two versions of a line, dropping their common start if the difference would otherwise be cut off."""
    old, new = redact(old), redact(new)
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    start = next(differing, min(len(old), len(new))) - most // 4
    if start > 0 and max(len(old), len(new)) > most:
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return shortened(old, most), shortened(new, most)


def words_to_diff(line: str) -> list[str]:
    """Cut a line into words, marks and spaces. Each Chinese or Japanese character counts as a word."""
    return re.findall(r"[^\W\u3040-\u9fff]+|\s+|.", line)


def _replaced(dropped: Sequence[str], added: Sequence[str], on_one_side: set[str]) -> Iterator[DiffLine]:
    taken = 0
    for line in dropped:
        nearby = range(taken, min(taken + _MOST_CANDIDATES, len(added)))
        likeness = {at: _likeness(line, added[at]) for at in nearby if {line, added[at]} <= on_one_side}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is None or likeness[best] < _LEAST_LIKENESS:
            yield DiffLine(line, None)
        else:
            yield from (DiffLine(None, it) for it in added[taken:best])
            yield DiffLine(line, added[best])
            taken = best + 1
    yield from (DiffLine(None, it) for it in added[taken:])


def _likeness(one: str, other: str) -> float:
    first, second = ([word for word in words_to_diff(line.lower()) if word.isalnum()] for line in (one, other))
    return SequenceMatcher(None, first, second).ratio()


def _sentences(instruction: str) -> dict[str, str]:
    # Redaction comes first, since a cut could part a secret from the name that gives it away.
    return split_sentences(redact(instruction))


def _sentence_changes(old: Variant, new: Variant) -> list[str]:
    if old.instruction == new.instruction:
        return []
    tables = [old.sentences, new.sentences]
    if any("s1" in table or not table for table in tables) and new.ablation_of != old.name:
        # A named piece may hold several sentences, so both sides are cut alike unless both have names.
        tables = [_sentences(old.instruction), _sentences(new.instruction)]
    before, after = ({text: name for name, text in table.items()} for table in tables)

    def named(text: str, names: dict[str, str], excerpt: str = "") -> str:
        quoted = f"“{excerpt or shortened(text, QUOTED_LENGTH)}”"
        return quoted if re.fullmatch(r"s\d+", names[text]) else f"{names[text]} {quoted}"

    changes, moved = [], []
    for was, now in diff_lines(list(before), list(after)):
        if was == now:
            continue
        if was is not None and now is not None:
            excerpts = from_the_difference(was, now, QUOTED_LENGTH)
            changes.append(f"{named(was, before, excerpts[0])} became {named(now, after, excerpts[1])}")
        elif was is not None and was not in after:
            changes.append(f"dropped {named(was, before)}")
        elif now is not None and now not in before:
            changes.append(f"added {named(now, after)}")
        elif now is not None:
            moved.append(named(now, after))
    if moved:
        changes.append(f"moved {', '.join(moved)}")
    return changes or ["the instruction changed only in white space, a repeated sentence or a secret"]
