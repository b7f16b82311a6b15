"""Finding the sentences of an instruction that was given as one text."""

import difflib

import re
import regex

_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])\s*|\s*\n\s*(?=[-*•\n]|\d+\.)")


def assemble(text: str, table: dict[str, str]) -> dict[str, str] | None:
    """The table's sentences that give `text` when joined with one space, in order; None if none do."""
    padded = text.strip() + " "
    routes: dict[int, tuple[str, ...]] = {0: ()}
    starts = [0]
    for start in starts:
        for name, sentence in table.items():
            end = start + len(sentence) + 1
            if end not in routes and name not in routes[start] and padded.startswith(sentence + " ", start):
                routes[end] = (*routes[start], name)
                starts.append(end)
    return {name: table[name] for name in routes[len(padded)]} if len(padded) in routes else None


def split_sentences(text: str) -> dict[str, str]:
    """Sentences named by position, for a text that the table does not cover."""
    pieces = filter(None, map(str.strip, _SENTENCE_BREAK.split(text)))
    return {f"s{number}": piece for number, piece in enumerate(pieces, start=1)}


def drift(text: str, composed: list[str]) -> list[str]:
    """How `text` differs from the nearest composed instruction, as lines of a diff."""
    ours = list(split_sentences(text).values())
    diffs = (list(difflib.unified_diff(list(split_sentences(other).values()), ours, n=0))[2:] for other in composed)
    changed = min(([f"{line[0]} {line[1:]!r}" for line in diff if line[0] != "@"] for diff in diffs), key=len)
    return changed or ["only the white space between sentences differs"]
