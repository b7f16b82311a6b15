"""These flags are about a label's form."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import regex
from pydantic import Field, model_validator

from ..corpus.fields import FilledText, Strict
from ..support.text import shortened
from .base import Check, Finding, LabelContext, Outcome, finding_of
from .text import differ_by_negation, folded, tokens_of, whole_words, without_emoji, word_set

if TYPE_CHECKING:
    from regex import Pattern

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
        kind = "short" if words < self._fewest else "long"
        return finding_of({kind: f"its word count is {words}, outside {self._fewest} to {self._most}"}, str(words))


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
        # A name that the prompt shows, such as __init__, is no emphasis.
        emphases = _EMPHASIS.finditer(label) if "_" in label or "~" in label else ()
        found = {
            "emphasis": "*" in label or any(it[0] not in (context.prompt or "") for it in emphases),
            "code": "`" in label,
            "heading": label.startswith("#"),
            "link": "](" in label and _LINK.search(label),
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
    """For each tool, a piece that any echo of it holds. Most labels are cleared by that alone."""
    return [(tool, max(names[-1].split("_"), key=len)) for tool in tools if (names := _names(tool))]


@lru_cache(maxsize=2**12)
def _tool_pattern(tool: str) -> "Pattern[str]":
    return whole_words("|".join(r"[_\s]+".join(map(re.escape, filter(None, name.split("_")))) for name in _names(tool)))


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


_START = r"^(?:[^\w\n]|_)*"
_NAMES = r"title|label|header|heading|headline|summary|status line|caption|subject line"
_CUES = (
    rf"{_NAMES}|status|answer|output|response|reply|result|intent|reasoning|thinking|assistant|user|good|bad|example"
    r"|note|topic|activity|tool calls|previous headers"
    r"|título|titre|titel|titolo|tytuł|заголовок|название|标题|標題|タイトル|제목"
)
_BEFORE_A_CUE = r"action|activity|chat|conversation|final|new|proposed|session|short|step|suggested|the|thread"
_KINDS = {
    "json": [r"""^(?:```\w*\s*)?(?:\{\s*["']?\w+["']?\s*:|\[\s*["{])"""],
    "tag": [r"</[a-z][\w:-]*>|<\w+ ?/>|<\|\w+\|>|\[/?inst\]", r"^<[a-z][\w:-]*>(?!.* (?:tag|element))"],
    "cue": [
        rf"{_START}(?:(?:{_BEFORE_A_CUE}) )?(?:{_CUES})"
        r"(?: in this run)?(?: \([^()\n]*\))?[*_\"]*(?: ?[:：=]|\])"
    ],
    "preamble": [
        rf"{_START}(?:sure|certainly|of course|okay|ok|alright|absolutely|got it|understood)[,.!:]",
        rf"{_START}here(?:'s| is| are)\b[^\n:]{{0,60}}(?::|\b(?:{_NAMES}))",
        rf"{_START}(?:a|the|my|this) (?:[\w-]+ ){{0,2}}(?:{_NAMES})(?: for [\w ]{{1,30}}?)? (?:is:|\w+(?:ld|ht) be)",
        rf"{_START}based on (?:the|this|your) [\w ]{{1,30}}[,:]",
    ],
    "call": [r"\b\w+\(\{\""],
    "list": [r"\A(?:[-•]|\d\d?[.)]) \S+"],
    "remark": [r"\(\d+ words\)"],
    "apology": [
        rf"{_START}(?:sorry(?:[,.!]| about| for| but)|apologies\b|unfortunately,)",
        r"\b(?:(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|i apologi[sz]e|my apologies)\b",
    ],
    "refusal": [
        r"\b(?:i (?:cannot|can't|can not|won't|will not|(?:do not|don't) (?:have|see))|as an ai)\b",
        r"\b(?:i'm|i am) (?:unable|not able)\b",
        rf"\b(?:unable to|cannot|can't) (?:generate|create|write|provide) an? (?:{_NAMES})\b",
        r"\b(?:no \w+(?: \w+)?|nothing) to summari[sz]e",
    ],
    "talk": [
        rf"{_START}(?:hello|hi|hey)(?: there)?[,.!]",
        r"\b(?:let me know|would you like|do you (?:want|need)|want me to|shall i|feel free to)\b",
        r"\b(?:(?:how|what) (?:can|may) i (?:help|assist|do for)|(?:happy to|glad to|i can) (?:help|assist))\b",
        r"\b(?:please|could you|can you) (?:provide|share|clarify|specify)\b",
        r"\b(?:(?:great|good) question|you're welcome|hope (?:this|that) helps|thanks? (?:you )?for (?:your|asking))\b",
    ],
}
_FAULTS = {
    "json": "is wrapped in JSON",
    "tag": "holds a tag",
    "cue": "has a cue",
    "preamble": "has a preamble",
    "call": "copies a tool call",
    "list": "is a list item",
    "remark": "remarks on itself",
    "apology": "apologises",
    "refusal": "refuses",
    "talk": "talks to the user",
}
# Every match holds one of these marks or words, and most labels are cleared by that alone.
_MARKS = re.compile(r"[:：=<\[(),.!?]|^[-•]")
_CLUES = word_set("""
    ai apologies assist be can't cannot free help helps here here's i i'm me please question sorry summarise summarize
    thank thanks unable you you're
""")
_ASKS_FOR_EMOJI = re.compile(r"(?:^|[.\n])(?:(?!\b(?:no|not|never|without|avoid|\w+n't)\b)[^.\n])*emoji", re.IGNORECASE)


class Meta(Check):
    name, rule, aspect = "meta", "is not just a label", "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        label, reasons = context.label.replace("’", "'"), {}
        if _MARKS.search(label) or not _CLUES.isdisjoint(label.lower().split()):
            for kind, pattern in _patterns().items():
                if (found := pattern.search(label)) and not _is_quoted(kind, found[0], context):
                    reasons[kind] = f"{_FAULTS[kind]}: “{shortened(found[0].strip(), 60)}”"
        if without_emoji(label) != label and not _wants_emoji(context.instruction or ""):
            reasons["emoji"] = "holds an emoji"
        return finding_of(reasons)


def _is_quoted(kind: str, words: str, context: LabelContext) -> bool:
    """A title may well take "I can't" or a tag from the text that it is about."""
    return kind in ("tag", "refusal") and words in (context.prompt or "")


@lru_cache(maxsize=1)
def _patterns() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile("|".join(ways), re.IGNORECASE | re.MULTILINE) for kind, ways in _KINDS.items()}


@lru_cache(maxsize=256)
def _wants_emoji(instruction: str) -> bool:
    return _ASKS_FOR_EMOJI.search(instruction) is not None
