"""The `restate` and `template` flags: a label made of an earlier label's words."""

import re

from .negation import differ_by_negation
from .words import tokens_of

_PAYLOAD = re.compile(r"[\d/.]")


class ChainOverlap:
    """Takes the labels of one chain in order."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._earlier: dict[str, frozenset[str]] = {}

    def add(self, label: str) -> str | None:
        tokens = tokens_of(label)
        highest, flag = self._threshold, None
        for other, theirs in self._earlier.items():
            shared = len(tokens & theirs)
            union = len(tokens) + len(theirs) - shared
            if not shared or shared / union <= highest:
                continue
            if _PAYLOAD.search(" ".join(tokens ^ theirs)):
                name = "template"
            elif label != other and differ_by_negation(label, other):
                continue
            else:
                name = "restate"
            hundredths = (200 * shared + union) // (2 * union)
            highest, flag = shared / union, f"{name}:{hundredths / 100:.2f}"
        self._earlier[label] = tokens
        return flag
