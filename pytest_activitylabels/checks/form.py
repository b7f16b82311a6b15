"""The flags that need only the label and its step's tool names."""

import re
from collections.abc import Iterator
from functools import lru_cache

import regex

from ..corpus.check_settings import CheckSettings
from .words import folded, whole_words

_SHORTEST_TOOL_NAME = 4
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}…]")
_QUOTE = regex.compile(r"[\p{Quotation_Mark}`]")
_LINK = re.compile(r"\[[^\[\]]*\]\(")
_COUNT_ECHO = re.compile(r"\b\d+\s+(?:tool|command|call)s?\b", re.IGNORECASE)
# A server's name comes before the tool's, or after it in LibreChat.
_SERVER = re.compile(r"^.*(?:__|[.:/])|_mcp_.*$")


class FormChecks:
    def __init__(self, settings: CheckSettings) -> None:
        self._fewest, self._most = settings.word_range.min, settings.word_range.max
        self._openers = settings.openers

    def flags(self, label: str, words: list[str], tools: tuple[str, ...]) -> Iterator[str]:
        if not self._fewest <= len(words) <= self._most:
            yield f"len:{len(words)}"
        if not words:
            return
        first, last = label[0], label[-1]
        if not last.isalnum() and _CLOSING.match(last):
            yield "punct"
        if not (first + last).isalnum() and _QUOTE.search(first + last):
            yield "quote"
        if "*" in label or "`" in label or first == "#" or ("](" in label and _LINK.search(label)):
            yield "md"
        if words[0].lower().rstrip(".,:;") in self._openers:
            yield "opener"
        text = folded(label)
        for tool, clue in _clues(tools):
            if clue in text and _tool_pattern(tool).search(text):
                yield f"tool-echo:{tool}"
                break
        if ("tool" in text or "call" in text or "command" in text) and _COUNT_ECHO.search(label):
            yield "count-echo"


def _names(tool: str) -> list[str]:
    return [name for name in (folded(tool), _SERVER.sub("", folded(tool))) if len(name) >= _SHORTEST_TOOL_NAME]


@lru_cache(maxsize=2**14)
def _clues(tools: tuple[str, ...]) -> list[tuple[str, str]]:
    """For each tool, a piece that any echo of it holds. Most labels are cleared by that alone."""
    return [(tool, max(names[-1].split("_"), key=len)) for tool in tools if (names := _names(tool))]


@lru_cache(maxsize=2**12)
def _tool_pattern(tool: str) -> regex.Pattern[str]:
    return whole_words(
        "|".join(r"[_\s]+".join(map(regex.escape, filter(None, name.split("_")))) for name in _names(tool))
    )
