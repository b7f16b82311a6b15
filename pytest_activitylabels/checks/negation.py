"""Whether one label denies what another says."""

from functools import lru_cache

import re
import regex
from .words import folded, tokens_in_word, tokens_of, whole_words

_NEGATION = whole_words(
    r"no|not|never|none|neither|nor|nothing|nobody|nowhere|without|cannot|unable|zero|\w+n't"
    r"|не|нет|ни|ні|без|nicht|nie|kein\w{0,2}|ohne|pas|aucune?|jamais|sans|non|não|nunca|sin|sem|senza|ningún"
    r"|ninguna|niet|geen|inte|ikke|değil|yok|không|tidak|δεν|לא|لا|لم|ليس|नहीं"
    r"|[不没沒未无無非]|ない|なかっ|ません|ไม่|않|없|못"
)
_NEGATING_PREFIX = regex.compile(r"(?:un|in|im|ir|il|non|dis|mis|не)-?(.{4,})", regex.V1)


def differ_by_negation(label: str, other: str) -> bool:
    ours, theirs = tokens_of(label), tokens_of(other)
    denied, denied_there = _denied(label), _denied(other)
    differing = ours ^ theirs
    prefixed = sum(rest[1] in differing for rest in map(_NEGATING_PREFIX.fullmatch, differing) if rest)
    if prefixed:
        # "Not available" and "unavailable" agree.
        return abs(len(denied) - len(denied_there)) != prefixed
    if len(denied) != len(denied_there):
        return True
    moved = set(denied) ^ set(denied_there)
    return bool(moved) and moved <= ours & theirs


@lru_cache(maxsize=4096)
def _denied(label: str) -> tuple[str, ...]:
    """The token that follows each negation."""
    return tuple(
        next((token for word in rest.split() for token in tokens_in_word(word)), "")
        for rest in _NEGATION.split(folded(label))[1:]
    )
