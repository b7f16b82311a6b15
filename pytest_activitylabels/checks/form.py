"""The flags of form that need only the label."""

import re

from pydantic import Field, model_validator

from ..corpus.fields import FilledText, Strict
import re
import regex
from .check import Check, Finding, Outcome
from .context import LabelContext
from .words import without_emoji

_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}…]", regex.V1)
_QUOTE = regex.compile(r"[\p{Quotation_Mark}`]", regex.V1)
_LINK = re.compile(r"\[[^\[\]]*\]\(")
_EMPHASIS = re.compile(r"(?<!\w)(__?|~~)[^\s_].{0,300}?(?<![\s_])\1(?!\w)")
_COUNT_ECHO = re.compile(r"\b\d+\s+(?:tool|command|call)s?\b", re.IGNORECASE)
_DEFAULT_OPENERS = ("ran", "used", "executed", "called", "invoked", "performed")


class WordRange(Strict):
    min: int = Field(4, ge=0)
    max: int = Field(9, ge=1)

    @model_validator(mode="after")
    def _is_ordered(self) -> "WordRange":
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class Length(Check):
    name, settings_type = "len", WordRange

    def __init__(self, settings: WordRange | None = None) -> None:
        allowed = settings or WordRange.model_construct()
        self._fewest, self._most = allowed.min, allowed.max
        self.rule = f"fewer than {self._fewest} or more than {self._most} words"

    def __call__(self, context: LabelContext) -> Outcome:
        if self._fewest <= (words := len(context.words)) <= self._most:
            return None
        return Finding(f"its word count is {words}, outside {self._fewest} to {self._most}", str(words))


class Punctuation(Check):
    name, rule, version = "punct", "ends in punctuation", 2

    def __call__(self, context: LabelContext) -> Outcome:
        last = without_emoji(context.label)[-1:]
        return not last.isalnum() and bool(_CLOSING.match(last))


class Quote(Check):
    name, rule, version = "quote", "starts or ends with a quote or a backtick", 2

    def __call__(self, context: LabelContext) -> Outcome:
        label = without_emoji(context.label)
        ends = label[:1] + label[-1:]
        return not ends.isalnum() and bool(_QUOTE.search(ends))


class Markdown(Check):
    name, rule, version = "md", "holds Markdown", 2

    def __call__(self, context: LabelContext) -> Outcome:
        label = context.label
        if "*" in label or "`" in label or label[:1] == "#" or ("](" in label and _LINK.search(label)):
            return True
        # A name that the prompt shows, such as __init__, is no emphasis.
        emphases = _EMPHASIS.finditer(label) if "_" in label or "~" in label else ()
        return any(found[0] not in (context.prompt or "") for found in emphases)


class Opener(Check):
    name, settings_type = "opener", list[FilledText]

    def __init__(self, settings: list[str] | None = None) -> None:
        self._openers = frozenset(map(str.lower, _DEFAULT_OPENERS if settings is None else settings))
        self.rule = f"opens with one of {', '.join(sorted(self._openers))}"

    def __call__(self, context: LabelContext) -> Outcome:
        if context.words and (first := context.words[0].lower().rstrip(".,:;")) in self._openers:
            return Finding(f"opens with “{first}”")
        return None


class CountEcho(Check):
    name, rule = "count-echo", "counts tools, commands or calls"

    def __call__(self, context: LabelContext) -> Outcome:
        text = context.label.lower()
        return ("tool" in text or "call" in text or "command" in text) and bool(_COUNT_ECHO.search(text))


class Multiline(Check):
    name, rule = "multiline", "has more than one line"

    def __call__(self, context: LabelContext) -> Outcome:
        return len(context.label.splitlines()) > 1
