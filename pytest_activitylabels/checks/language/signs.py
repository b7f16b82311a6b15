"""The languages that a word is a sign of: by its script, its letters, its ending, or as one of the commonest words."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from ..text import folded, words_of
from .table import LANGUAGES

_SCRIPTS = dict.fromkeys(script for language in LANGUAGES.values() for script in language.script.split())
_PLAIN_WORD = regex.compile(r"[^\w<{/@=-]*+([\p{L}\p{M}'’]++)(?:\W*$|(?<!\p{Latin}))", regex.V1)


class Signs(NamedTuple):
    possible: tuple[str, ...] = ()
    """The languages that are written in the word's script."""
    likely: tuple[str, ...] = ()


@cache
def _written_in(script: str) -> dict[str, tuple[frozenset[str], re.Pattern[str]]]:
    return {
        name: (frozenset(language.words.split()), re.compile(language.spelling or "(?!)"))
        for name, language in LANGUAGES.items()
        if script in language.script.split()
    }


@cache
def _script_of(letter: str) -> str:
    return next((script for script in _SCRIPTS if regex.compile(rf"\p{{{script}}}", regex.V1).match(letter)), "unknown")


@lru_cache(maxsize=2**16)
def signs_of(word: str) -> Signs:
    """Code, paths, numbers and acronyms are signs of no language."""
    if not (plain := _PLAIN_WORD.match(word)) or (len(plain[1]) > 1 and plain[1].isascii() and plain[1].isupper()):
        return Signs()
    text = folded(plain[1]).strip("'")
    languages = _written_in(_script_of(text[:1]))
    likely = [name for name, (words, _) in languages.items() if text in words]
    likely = likely or [name for name, (_, spelling) in languages.items() if spelling.search(text)]
    return Signs(tuple(languages), tuple(likely))


def scores(words: Iterable[str]) -> Counter[str]:
    """For each language, a point for each word in its script, and one more for each that is a sign of it."""
    return Counter(name for word in words for names in signs_of(word) for name in names)


def languages_of(text: str) -> frozenset[str]:
    """Those that a text may be in: many if it gives little away, and none if it has no words."""
    found = scores(words_of(text))
    latin = {name: found.pop(name) for name in _written_in("Latin") if name in found}
    best = _best(latin)
    # Text in any script may hold Latin names and code, and English may hold a foreign word.
    if found and len(best) == len(_written_in("Latin")):
        best = set()
    elif latin and latin["English"] + 1 >= max(latin.values()):
        best.add("English")
    return frozenset(best | _best(found))


def _best(found: Mapping[str, int]) -> set[str]:
    most = max(found.values(), default=0)
    return {name for name, score in found.items() if score == most}
