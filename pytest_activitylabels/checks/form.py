"""These flags are about a label's form."""

import re
from functools import lru_cache
from typing import Annotated

import regex
from pydantic import Field, model_validator

from ..corpus.fields import FilledText, Strict
from .base import Check, Finding, LabelContext, Leniency, Outcome, finding_of
from .text import differ_by_negation, folded, tokens_of, whole_words, without_emoji, words_of

_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}…]", regex.V1)
_QUOTE = regex.compile(r"[\p{Quotation_Mark}`]", regex.V1)
_QUOTED_WHOLE = regex.compile(r"([\p{Quotation_Mark}`])[^\p{Quotation_Mark}`]*(?:\w['’]\w[^\p{Quotation_Mark}`]*)*(?1)")
_CHARACTER = regex.compile(r"\X")
_GLOB = re.compile(r"(?:\*\*/)?\*\.\w+|\w[/_.-]\*\*?(?![\w*])")
_STARRED = re.compile(r"(?<![\w*/])(\*\*?)(?![\s*./]|args)[^*]{1,300}(?<![\s/])\1|^\* ")
_MARKDOWN_SIGN = re.compile(r"[*_~`#\]]")
_LINK = re.compile(r"\[[^\[\]]*\]\(")
_EMPHASIS = re.compile(r"(?<!\w)(__?|~~)[^\s_].{0,300}?(?<![\s_])\1(?!\w)")
_COUNT_ECHO = re.compile(r"\b\d+\s+(?:tool|command|call)s?\b", re.IGNORECASE)
_DEFAULT_OPENERS = ("ran", "used", "executed", "called", "invoked", "performed")


class LengthLimits(Strict):
    min: int = Field(4, ge=0)
    max: int = Field(9, ge=1)
    max_chars: int | None = Field(None, ge=1, description="The most characters, spaces included.")
    separators: str = Field("", description="Characters that part words, besides white space.")

    @model_validator(mode="after")
    def _is_ordered(self) -> "LengthLimits":
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


class Length(Check):
    name, settings_type = "len", LengthLimits

    def __init__(self, settings: LengthLimits | None = None) -> None:
        self._limits = limits = settings or LengthLimits.model_construct()
        self._as_spaces = dict.fromkeys(map(ord, limits.separators), " ")
        self.rule = f"fewer than {limits.min} or more than {limits.max} words"
        if limits.max_chars:
            self.rule += f", or more than {limits.max_chars} characters"

    def __call__(self, context: LabelContext) -> Outcome:
        limits, reasons, detail = self._limits, {}, ""
        words = len(words_of(context.label.translate(self._as_spaces)) if self._as_spaces else context.words)
        if not limits.min <= words <= limits.max:
            kind, detail = "short" if words < limits.min else "long", str(words)
            reasons[kind] = f"its word count is {words}, outside {limits.min} to {limits.max}"
        if limits.max_chars and (size := len(_CHARACTER.findall(context.label))) > limits.max_chars:
            reasons["chars"] = f"it has {size} characters, over the limit of {limits.max_chars}"
            detail = detail or f"{size} chars"
        return finding_of(reasons, detail)


class Punctuation(Check):
    name, rule, version = "punct", "ends in punctuation", 2

    def __call__(self, context: LabelContext) -> Outcome:
        last = without_emoji(context.label)[-1:]
        return not last.isalnum() and bool(_CLOSING.match(last))


class Quote(Check):
    name, rule, version = "quote", "starts or ends with a quote or a backtick", 2
    settings_type = Leniency

    def __init__(self, settings: Leniency | None = None) -> None:
        self._lenient = settings is not None
        if self._lenient:
            self.rule = "is wrapped in quotes or backticks"

    def __call__(self, context: LabelContext) -> Outcome:
        label = without_emoji(context.label)
        if self._lenient:
            return bool(_QUOTED_WHOLE.fullmatch(label.rstrip(".")))
        ends = label[:1] + label[-1:]
        return not ends.isalnum() and bool(_QUOTE.search(ends))


class Markdown(Check):
    name, rule, version = "md", "holds Markdown", 3
    settings_type = Leniency

    def __init__(self, settings: Leniency | None = None) -> None:
        self._lenient = settings is not None
        if self._lenient:
            self.rule = "holds Markdown other than inline code"

    def __call__(self, context: LabelContext) -> Outcome:
        label, prompt = context.label, context.prompt or ""
        if not _MARKDOWN_SIGN.search(label):
            return None
        # A name or a pattern that the prompt shows, such as __init__ or *.log, is no emphasis.
        unshown = _GLOB.sub(lambda glob: "" if glob[0] in prompt else glob[0], label)
        starred = _STARRED.search(label) if self._lenient else "*" in unshown
        found = {
            "emphasis": starred or any(it[0] not in prompt for it in _EMPHASIS.finditer(label)),
            "code": ("```" if self._lenient else "`") in label,
            "heading": label.startswith("#") and not (self._lenient and label[1:2].isdigit()),
            "link": _LINK.search(label),
        }
        kinds = tuple(kind for kind, is_there in found.items() if is_there)
        return Finding(self.rule, kinds=kinds) if kinds else None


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


class Truncated(Check):
    name, rule, needs = "truncated", "the reply was cut off at max_tokens", ("reply",)

    def __call__(self, context: LabelContext) -> Outcome:
        return context.stop_reason == "truncated"


class Refusal(Check):
    name, rule, needs, aspect = "refusal", "the model refused", ("reply",), "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        return context.stop_reason == "refusal"


class Empty(Check):
    name, rule, aspect = "empty", "the reply held no text", "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        return not context.words and context.stop_reason != "refusal"


class Unparsed(Check):
    name, rule, needs, aspect = "unparsed", "the variant's `parse` could not read the reply", ("reply",), "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        return Finding(context.parse_error) if context.parse_error else None


_SHORTEST_TOOL_NAME = 4
# A server's name comes before the tool's, or after it in LibreChat.
_SERVER = re.compile(r"^.*(?:__|[.:/])|_mcp_.*$")


class ToolEcho(Check):
    name, rule = "tool-echo", "names a tool of its step"

    def __call__(self, context: LabelContext) -> Outcome:
        text = folded(context.label)
        for tool, clue in _clues(context.tools):
            if clue in text and _tool_pattern(tool).search(text):
                return Finding(f"names the tool {tool}", tool)
        return None


def _names(tool: str) -> list[str]:
    return [name for name in (folded(tool), _SERVER.sub("", folded(tool))) if len(name) >= _SHORTEST_TOOL_NAME]


@lru_cache(maxsize=2**14)
def _clues(tools: tuple[str, ...]) -> list[tuple[str, str]]:
    """Return a piece of each tool's name that any echo of it holds. Most labels are cleared by that alone."""
    return [(tool, max(names[-1].split("_"), key=len)) for tool in tools if (names := _names(tool))]


@lru_cache(maxsize=2**12)
def _tool_pattern(tool: str) -> "regex.Pattern[str]":
    return whole_words("|".join(r"[_\s]+".join(map(re.escape, filter(None, name.split("_")))) for name in _names(tool)))


_PAYLOAD = re.compile(r"[\d/.]")


class Restate(Check):
    name, version = "restate", 2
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
    """Return the flag that the label earns from the earlier one that it overlaps most."""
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
