"""A label's words and tokens, in spaced and unspaced scripts alike."""

import unicodedata
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import re
import regex

if TYPE_CHECKING:
    from regex import Pattern

_STOP_LIST = (
    "the a an to of and or with for in on at is are was were be been it its as by from that this both all no not via"
)
_STOP_WORDS = frozenset(_STOP_LIST.split())
_SUFFIXES = ("ations", "ation", "ence", "ance", "ings", "ing", "ed", "es", "s")
_SHORTEST_STEM = 4

_SOUTH_EAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = rf"\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー{_SOUTH_EAST_ASIAN}"
"""The scripts that put no space between words, as the inside of a character class."""
_EMOJI = regex.compile(
    r"(?:[\p{Emoji_Presentation}✓✗]|(?![©®™↔-↪])\p{Extended_Pictographic}|.\ufe0f)[\ufe0f\u200d\u20e3]*", regex.V1
)

# With no dictionary, a word is taken to be as long as that script's words tend to be.
_WORD = regex.compile(
    rf"\p{{Han}}{{1,2}}\p{{Hiragana}}{{0,4}}|\p{{Hiragana}}{{1,4}}|[\p{{Katakana}}ー]+\p{{Hiragana}}{{0,2}}"
    rf"|(?:[{_SOUTH_EAST_ASIAN}]\p{{M}}*){{1,4}}|[\w--[{UNSPACED}]][^{UNSPACED}]*", regex.V1,
)
_UNSPACED = regex.compile(f"[{UNSPACED}]", regex.V1)
_RUN = regex.compile(rf"([{UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}/._\-]--[{UNSPACED}]]+)", regex.V1)


def words_of(label: str) -> list[str]:
    pieces = label.split()
    if label.isascii():
        return pieces
    return [word for piece in pieces for word in (_WORD.findall(piece) if _UNSPACED.search(piece) else [piece])]


def without_emoji(label: str) -> str:
    return label if label.isascii() or not _EMOJI.search(label) else _EMOJI.sub("", label).strip()


def folded(text: str) -> str:
    """Lower case, with one spelling for each accented or full-width letter."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower().replace("’", "'")


@lru_cache(maxsize=4096)
def tokens_of(label: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(map(tokens_in_word, label.split())))


@lru_cache(maxsize=2**16)
def tokens_in_word(word: str) -> tuple[str, ...]:
    tokens: list[str] = []
    for unspaced, spaced in _RUN.findall(folded(word)):
        # Overlapping pairs match wherever a word starts.
        tokens += (unspaced[start : start + 2] for start in range(len(unspaced) - (len(unspaced) > 1)))
        # A full stop ends the sentence; it does not make its last word a path.
        if (token := spaced.rstrip(".")) and token not in _STOP_WORDS:
            tokens.append(_stem(token))
    return tuple(tokens)


def whole_words(pattern: str) -> "Pattern[str]":
    """Matches folded text only where no word runs on at either end."""
    letter = rf"[\w--[{UNSPACED}\p{{Hangul}}]]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    return regex.compile(f"{edge}(?:{pattern}){edge}", regex.V1)


def _stem(token: str) -> str:
    for suffix in _SUFFIXES:
        if token.endswith(suffix) and len(token) - len(suffix) >= _SHORTEST_STEM:
            return token.removesuffix(suffix)
    return token


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
