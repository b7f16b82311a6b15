"""The `language` flag: a label is in the language of neither its instruction nor its prompt."""

import re
from functools import lru_cache
from itertools import repeat
from typing import Annotated

from pydantic import AfterValidator

from ..base import Check, Finding, LabelContext, Outcome
from ..scene import Scene, scene_of
from ..text import folded, words_of
from .signs import languages_of, scores, signs_of
from .table import LANGUAGES

_CLEAR_LEAD = 2
_ENGLISH = frozenset(["English"])
_SOURCE = "(?:user|chat|conversation|message|prompt|input)"
_SAME_LANGUAGE = re.compile(
    rf"\b(?:same language|{_SOURCE}(?:'s|’s)? (?:\w+ )?language|language (?:\w+ ){{0,3}}the {_SOURCE})\b",
    re.IGNORECASE,
)
_ENGLISH_ELSEWHERE = re.compile(r"\b(?:englis|ingl[eéê]s|anglais|engels|angielsk|англ)|英[語语文]|영어")


def _demand(given: str) -> str:
    """`prompt`, or the name of the language that has this name or code."""
    names = {key.lower(): name for name, language in LANGUAGES.items() for key in (name, language.code)}
    if (demand := (names | {"prompt": "prompt"}).get(given.lower())) is None:
        raise ValueError(f"must be `prompt`, or the name or code of one of {', '.join(LANGUAGES)} (found {given!r})")
    return demand


class WrongLanguage(Check):
    name, aspect, needs = "language", "meaning", ("step",)
    settings_type = Annotated[str, AfterValidator(_demand)]

    def __init__(self, settings: str | None = None) -> None:
        self._demand = settings
        wanted = {None: "the language of its instruction or prompt", "prompt": "the language of its prompt"}
        self.rule = f"is not in {wanted.get(settings, settings)}"

    def __call__(self, context: LabelContext) -> Outcome:
        if (scene := scene_of(context)) is None:
            return None
        allowed = _allowed(scene, self._demand, context.instruction or "", context.examples)
        if not allowed or not _has_foreign(context.words, allowed):
            return None
        found = scores(word for word in context.words if not _is_name(word, scene))
        best, most = max(found.items(), key=lambda it: it[1], default=("", 0))
        if most - max(found[name] for name in allowed) < _CLEAR_LEAD:
            return None
        wanted = " or ".join(sorted(allowed)) if len(allowed) < 4 else "the language of its prompt"
        return Finding(f"looks like {best}, not {wanted}")


def is_translated(label: str, scene: Scene) -> bool:
    """Whether the label's words may be a translation of the step's. Tools are taken to answer in English."""
    theirs = _spoken(scene)
    if (not theirs or "English" in theirs) and not _has_foreign(words_of(label), _ENGLISH):
        return False
    ours = languages_of(label)
    return (bool(theirs) and ours.isdisjoint(theirs)) or (bool(scene.calls) and "English" not in ours)


def _has_foreign(words: list[str], allowed: frozenset[str]) -> bool:
    """Far quicker than scoring, and false of most labels."""
    return any(map(_is_foreign, words, repeat(allowed)))


@lru_cache(maxsize=2**16)
def _is_foreign(word: str, allowed: frozenset[str]) -> bool:
    return any(names and allowed.isdisjoint(names) for names in signs_of(word))


def _is_name(word: str, scene: Scene) -> bool:
    """A name or a term that the label took from its prompt, such as La Paz or nginx."""
    return (word[0].isupper() and word in scene.text) or (not signs_of(word).likely and folded(word) in scene.lowered)


@lru_cache(maxsize=4096)
def _spoken(scene: Scene) -> frozenset[str]:
    return _languages_in("\n".join(scene.requests))


@lru_cache(maxsize=2**14)
def _allowed(
    scene: Scene, demand: str | None, instruction: str, examples: tuple[tuple[str, str], ...]
) -> frozenset[str]:
    if demand:
        return (_spoken(scene) or _shown(scene)) if demand == "prompt" else frozenset([demand])
    own, named, asks_for_the_same = _read_instruction(instruction)
    if asks_for_the_same and _spoken(scene):
        return _spoken(scene) | named
    return own.union(named, _spoken(scene), _shown(scene), *(_languages_in(label) for _, label in examples))


@lru_cache(maxsize=4096)
def _shown(scene: Scene) -> frozenset[str]:
    return _languages_in(scene.text) | _named(scene.lowered)


@lru_cache(maxsize=1024)
def _read_instruction(instruction: str) -> tuple[frozenset[str], frozenset[str], bool]:
    return _languages_in(instruction), _named(instruction.lower()), _SAME_LANGUAGE.search(instruction) is not None


@lru_cache(maxsize=1024)
def _languages_in(text: str) -> frozenset[str]:
    """That of the whole, and that of each line which clearly has its own."""
    lines = (languages_of(line) for line in text.splitlines() if len(words_of(line)) > 3)
    return languages_of(text).union(*(found for found in lines if len(found) < 3))


def _named(lowered: str) -> frozenset[str]:
    named = {name for name in LANGUAGES if name.lower() in lowered}
    return frozenset(named | {"English"} if _ENGLISH_ELSEWHERE.search(lowered) else named)
