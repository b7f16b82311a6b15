"""Keeping keys, tokens and passwords out of what is shown, stored or committed."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import ahocorasick

from .known import KNOWN
from .names import NAME_CLUES, is_secret_field
from .settings import named_secrets
from .shapes import SHAPE_CLUES, shaped_secrets
from .values import Secret

__all__ = [
    "Secret",
    "masked",
    "protect",
    "protect_shown",
    "redact",
    "redact_data",
    "redact_known",
    "secrets_in",
    "strings_in",
]

_MASKED = "[masked]"
_REDACTED = "[redacted]"
_SHORT = 400


def secrets_in(text: str) -> list[Secret]:
    """What is a secret by its shape, or by the name that the text gives it. In order, and no two overlap."""
    # Clues are ASCII, and bytes are the quickest to lower.
    if not (found := list(_clue_finder().iter(text.encode(errors="replace").lower().decode("latin-1")))):
        return []
    clues = {clue for _, clue in found}
    lowered = text.replace("İ", "I").lower()  # That letter alone grows longer in lower case.
    apart: list[Secret] = []
    for secret in sorted([*shaped_secrets(text, clues), *named_secrets(text, lowered)], key=lambda it: it.start):
        if not apart or secret.start >= apart[-1].span[1]:
            apart.append(secret)
        elif secret.span[1] > apart[-1].span[1]:
            apart[-1] = apart[-1]._replace(value=text[apart[-1].start : secret.span[1]])
    return apart


@cache
def _clue_finder() -> Any:
    """Every secret comes with a clue. One pass finds them all, and most texts hold none."""
    finder = ahocorasick.Automaton()
    for clue in (*SHAPE_CLUES, *NAME_CLUES):
        finder.add_word(clue, clue)
    finder.make_automaton()
    return finder


def protect(credential: str) -> None:
    """Has this process redact a key, or the login of a URL, wherever it appears."""
    KNOWN.add_credential(credential)


def protect_shown(shown: Iterable[object]) -> None:
    """Has `redact` remove what these texts, or JSON data, show to be secret, also where a label repeats it bare."""
    texts: set[str] = set()
    for item in shown:
        for place, text in strings_in(item):
            texts.add(text)
            if place and is_secret_field(str(place[-1]), text):
                KNOWN.add_shown(text)
    for text in texts:
        for secret in secrets_in(text):
            KNOWN.add_shown(secret.value)


def redact(text: str) -> str:
    """For all that people are shown: without credentials, protected values and secrets of known shapes."""
    return (_redacted_again if len(text) <= _SHORT else _redacted)(text, KNOWN.count())


def _redacted(text: str, _known: int) -> str:
    return _replaced(text, [*KNOWN.spans_in(text), *(secret.span for secret in secrets_in(text))], _REDACTED)


# Each report shows the same labels, flags and names, and they pass through here more than once.
_redacted_again = lru_cache(maxsize=2**15)(_redacted)


def redact_data(value: object) -> object:
    """A copy of JSON data, redacted. A key that is one word stays, since a script may look it up."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key if str(key).isalpha() else redact_data(key): redact_data(it) for key, it in value.items()}
    return list(map(redact_data, value)) if isinstance(value, list | tuple) else value


def redact_known(text: str) -> str:
    """For what is stored to be graded again: without this process's credentials, and otherwise as it was."""
    return _replaced(text, list(KNOWN.credential_spans_in(text)), _REDACTED)


def masked(text: str, name: str = "") -> tuple[str, list[str]]:
    """The text with its secrets masked, and their kinds. `name` is the key that it is stored under."""
    if is_secret_field(name, text):
        return _MASKED, [f"value of {name[-40:]}"]
    found = secrets_in(text)
    return _replaced(text, [secret.span for secret in found], _MASKED), [secret.kind for secret in found]


def _replaced(text: str, spans: list[tuple[int, int]], mask: str) -> str:
    if not spans:
        return text
    pieces: list[str] = []
    end = 0
    for start, stop in sorted(spans):
        if start > end or not pieces:
            pieces += [text[end:start], mask]
        end = max(end, stop)
    return "".join([*pieces, text[end:]])


def strings_in(value: object, location: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Every key and text in JSON data, with its place."""
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str):
                yield location, key
            if isinstance(child, str):
                yield (*location, key), child
            else:
                yield from strings_in(child, (*location, key))
