"""The `tool-echo` flag: a label that names a tool of its step."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

import re
import regex
from .check import Check, Finding, Outcome
from .context import LabelContext
from .words import folded, whole_words

if TYPE_CHECKING:
    from regex import Pattern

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
