"""The `restate` and `template` flags: a label made of an earlier label's words."""

from functools import lru_cache
from typing import Annotated

from pydantic import Field

import re
import regex
from .check import Check, Finding, Outcome
from .context import LabelContext
from .negation import differ_by_negation
from .words import tokens_of

_PAYLOAD = re.compile(r"[\d/.]")


class Restate(Check):
    name = "restate"
    settings_key, settings_type = "overlap", Annotated[float, Field(ge=0, lt=1)]

    def __init__(self, settings: float | None = None) -> None:
        self._threshold = 0.5 if settings is None else settings
        self.rule = f"overlaps an earlier label by more than {self._threshold:g}, with no new number or path"

    def __call__(self, context: LabelContext) -> Outcome:
        if not context.previous or context.stop_reason == "refusal":
            return None
        name, finding = _closest(context.label, context.previous, self._threshold)
        return finding if name == self.name else None


class Template(Restate):
    name = "template"

    def __init__(self, settings: float | None = None) -> None:
        super().__init__(settings)
        self.rule = "repeats an earlier label's wording around a new number or path"


@lru_cache(maxsize=1)  # Both checks ask, one after the other.
def _closest(label: str, previous: tuple[str, ...], threshold: float) -> tuple[str, Finding | None]:
    """The flag that the label earns from the earlier one that it overlaps most."""
    tokens = tokens_of(label)
    highest, name, finding = threshold, "", None
    for other in previous:
        theirs = tokens_of(other)
        shared = len(tokens & theirs)
        union = len(tokens) + len(theirs) - shared
        if not shared or shared / union <= highest:
            continue
        has_news = _PAYLOAD.search(" ".join(tokens ^ theirs))
        if has_news or label == other or not differ_by_negation(label, other):
            hundredths = (200 * shared + union) // (2 * union)
            highest, name = shared / union, "template" if has_news else "restate"
            finding = Finding(f"shares most of its words with the earlier “{other}”", f"{hundredths / 100:.2f}")
    return name, finding
