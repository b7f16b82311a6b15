"""The `meta` flag: a reply that is not just a label."""

import re
from functools import lru_cache

import re
import regex
from ..support.text import shortened
from .check import Check, Finding, Outcome
from .context import LabelContext
from .words import without_emoji, word_set

_START = r"^(?:[^\w\n]|_)*"
_NAMES = r"title|label|header|heading|headline|summary|status line|caption|subject line"
_CUES = (
    rf"{_NAMES}|status|answer|output|response|reply|result|intent|reasoning|thinking|assistant|user|good|bad|example"
    r"|note|topic|activity|tool calls|previous headers"
    r"|título|titre|titel|titolo|tytuł|заголовок|название|标题|標題|タイトル|제목"
)
_BEFORE_A_CUE = r"action|activity|chat|conversation|final|new|proposed|session|short|step|suggested|the|thread"
_KINDS = {
    "is wrapped in JSON": [r"""^(?:```\w*\s*)?(?:\{\s*["']?\w+["']?\s*:|\[\s*["{])"""],
    "holds a tag": [r"</[a-z][\w:-]*>|<\w+ ?/>|<\|\w+\|>|\[/?inst\]", r"^<[a-z][\w:-]*>(?!.* (?:tag|element))"],
    "has a cue": [
        rf"{_START}(?:(?:{_BEFORE_A_CUE}) )?(?:{_CUES})"
        r"(?: in this run)?(?: \([^()\n]*\))?[*_\"]*(?: ?[:：=]|\])"
    ],
    "has a preamble": [
        rf"{_START}(?:sure|certainly|of course|okay|ok|alright|absolutely|got it|understood)[,.!:]",
        rf"{_START}here(?:'s| is| are)\b[^\n:]{{0,60}}(?::|\b(?:{_NAMES}))",
        rf"{_START}(?:a|the|my|this) (?:[\w-]+ ){{0,2}}(?:{_NAMES})(?: for [\w ]{{1,30}}?)? (?:is:|\w+(?:ld|ht) be)",
        rf"{_START}based on (?:the|this|your) [\w ]{{1,30}}[,:]",
    ],
    "copies a tool call": [r"\b\w+\(\{\""],
    "is a list item": [r"\A(?:[-•]|\d\d?[.)]) \S+"],
    "remarks on itself": [r"\(\d+ words\)"],
    "apologises": [
        rf"{_START}(?:sorry(?:[,.!]| about| for| but)|apologies\b|unfortunately,)",
        r"\b(?:(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|i apologi[sz]e|my apologies)\b",
    ],
    "refuses": [
        r"\b(?:i (?:cannot|can't|can not|won't|will not|(?:do not|don't) (?:have|see))|as an ai)\b",
        r"\b(?:i'm|i am) (?:unable|not able)\b",
        rf"\b(?:unable to|cannot|can't) (?:generate|create|write|provide) an? (?:{_NAMES})\b",
        r"\b(?:no \w+(?: \w+)?|nothing) to summari[sz]e",
    ],
    "talks to the user": [
        rf"{_START}(?:hello|hi|hey)(?: there)?[,.!]",
        r"\b(?:let me know|would you like|do you (?:want|need)|want me to|shall i|feel free to)\b",
        r"\b(?:(?:how|what) (?:can|may) i (?:help|assist|do for)|(?:happy to|glad to|i can) (?:help|assist))\b",
        r"\b(?:please|could you|can you) (?:provide|share|clarify|specify)\b",
        r"\b(?:(?:great|good) question|you're welcome|hope (?:this|that) helps|thanks? (?:you )?for (?:your|asking))\b",
    ],
}
# Every match holds one of these marks or words, and most labels are cleared by that alone.
_MARKS = re.compile(r"[:：=<\[(),.!?]|^[-•]")
_CLUES = word_set("""
    ai apologies assist be can't cannot free help helps here here's i i'm me please question sorry summarise summarize
    thank thanks unable you you're
""")
_ASKS_FOR_EMOJI = re.compile(
    r"(?:^|[.\n])(?:(?!\b(?:no|not|never|without|avoid|\w+n't)\b)[^.\n])*emoji", re.IGNORECASE
)


class Meta(Check):
    name, rule, aspect = "meta", "is not just a label", "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        label = context.label.replace("’", "'")
        if _MARKS.search(label) or not _CLUES.isdisjoint(label.lower().split()):
            for kind, pattern in _patterns().items():
                if (found := pattern.search(label)) and not _is_quoted(kind, found[0], context):
                    return Finding(f"{kind}: “{shortened(found[0].strip(), 60)}”")
        if without_emoji(label) != label and not _wants_emoji(context.instruction or ""):
            return Finding("holds an emoji")
        return None


def _is_quoted(kind: str, words: str, context: LabelContext) -> bool:
    """A title may well take "I can't" or a tag from the text that it is about."""
    return kind in ("holds a tag", "refuses") and words in (context.prompt or "")


@lru_cache(maxsize=1)
def _patterns() -> dict[str, re.Pattern[str]]:
    return {kind: re.compile("|".join(ways), re.IGNORECASE | re.MULTILINE) for kind, ways in _KINDS.items()}


@lru_cache(maxsize=256)
def _wants_emoji(instruction: str) -> bool:
    return _ASKS_FOR_EMOJI.search(instruction) is not None
