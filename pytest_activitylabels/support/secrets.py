"""Keys, tokens and passwords are kept out of what is shown, stored or committed."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote, unquote

import ahocorasick

from .secret_patterns import (
    NAME_CLUES,
    SHAPE_CLUES,
    Secret,
    is_secret_field,
    looks_random,
    named_secrets,
    shaped_secrets,
)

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

Span = tuple[int, int]

_MASKED = "[masked]"
_REDACTED = "[redacted]"
_SHORT = 400

_CREDENTIAL_NAME = re.compile(r"(?:^|_)(?:API_?KEY|ACCESS_KEY|SECRET(?:_KEY)?|TOKEN|PASSWORD|BASE_URL|PROXY)$", re.I)
_LOGIN = re.compile(r"//([^/:@]*)(?::(.*))?@")
# Servers that want no key are given words such as these, and so are throwaway databases. Any text may hold them.
_STAND_INS = re.compile(
    "admin|anything|changeme|default|dummy|empty|example|fake|false|guest|local|lm-studio|mysql|none|not-needed|null"
    "|ollama|pass|password|placeholder|postgres|redis|root|secret|test|testing|token|true|unused|user"
)
_SHORTEST = 4
_SHORTEST_CREDENTIAL_IN_A_RECORD = 12
# A longer value is known by this much of its start, since a label may be cut off in the middle of it.
_TELLING_START = 16
_HEADS = re.compile(rf"(?<![^\W_])(?=(\S.{{{_SHORTEST - 1}}}))")
_PIECE = re.compile(r"[A-Za-z\d]{8,}")
_REST_OF_WORD = re.compile(r"[\w+/=-]*", re.ASCII)


class KnownSecrets:
    def __init__(self) -> None:
        self._credentials: tuple[str, ...] = ()
        self._by_start: dict[str, str] = {}
        self._heads: set[str] = set()
        self._added = 0
        self._variables_read = -1

    def count(self) -> int:
        """Return a number that grows with each new secret, so that a redaction cached before it is not used again."""
        self._read_environment()
        return self._added

    def add_credential(self, credential: str) -> None:
        values = {credential.strip()}
        if "://" in credential:
            login = _LOGIN.search(credential)
            user, password = login.groups("") if login else ("", "")
            header = base64.b64encode(unquote(f"{user}:{password}").encode(errors="replace")).decode()
            values = {password or user, unquote(password or user), header} if login else set()
        for value in values:
            for form in (value, quote(value, safe="", errors="replace"), json.dumps(value)[1:-1]):
                self.add_shown(form)
                if len(form) >= _SHORTEST_CREDENTIAL_IN_A_RECORD and form not in self._credentials:
                    self._credentials += (form,)
                    self._added += 1

    def add_shown(self, value: str) -> None:
        """Add a value and its random-looking pieces, since a label or a flag may quote just one of them."""
        value = value.strip()
        pieces = filter(looks_random, _PIECE.findall(value))
        for form in map(str.lower, (value, unquote(value), *pieces)):
            if len(form) >= _SHORTEST and not _STAND_INS.fullmatch(form):
                self._by_start[form[:_TELLING_START]] = form
                self._heads.add(form[:_SHORTEST])
                self._added += 1

    def credential_spans_in(self, text: str) -> Iterator[Span]:
        self._read_environment()
        for credential in self._credentials:
            start = text.find(credential)
            while start >= 0:
                yield start, start + len(credential)
                start = text.find(credential, start + len(credential))

    def spans_in(self, text: str) -> Iterator[Span]:
        """Yield the credentials wherever they are, and the other values where they stand as words, in any case."""
        yield from self.credential_spans_in(text)
        if self._heads and not self._heads.isdisjoint(_HEADS.findall(text.lower())):
            end = 0
            for head in _HEADS.finditer(text):
                start = head.start()
                if start >= end and head[1].lower() in self._heads and (end := self._end_of_value(text, start)):
                    yield start, end

    def _end_of_value(self, text: str, start: int) -> int:
        """Return where the known value that starts here ends, or 0 if none starts here."""
        if value := self._by_start.get(text[start : start + _TELLING_START].lower()):
            here = text[start : start + len(value)].lower()
            shared = next(
                (at for at, pair in enumerate(zip(value, here, strict=False)) if pair[0] != pair[1]), len(here)
            )
            rest = _REST_OF_WORD.match(text, start + shared)
            return rest.end() if rest else len(text)
        for end in range(min(start + _TELLING_START - 1, len(text)), start + _SHORTEST - 1, -1):
            if text[start:end].lower() in self._by_start and not text[end : end + 1].isalnum():
                return end
        return 0

    def _read_environment(self) -> None:
        # A project's own code may load a .env file at any time. Counting is quick enough to do for each text.
        if len(os.environ) != self._variables_read:
            self._variables_read = len(os.environ)
            for name, value in list(os.environ.items()):
                if _CREDENTIAL_NAME.search(name) and ("://" in value or not name.upper().endswith(("URL", "PROXY"))):
                    self.add_credential(value)


KNOWN = KnownSecrets()


def secrets_in(text: str) -> list[Secret]:
    """Find the secrets that their shape or their name gives away. They come in order, and no two overlap."""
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
    """Have this process redact a key, or the login of a URL, wherever it appears."""
    KNOWN.add_credential(credential)


def protect_shown(shown: Iterable[object]) -> None:
    """Have `redact` remove what these texts, or JSON data, show to be secret, also where a label repeats it bare."""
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
    """Remove credentials, protected values and recognised secrets. All that people are shown passes through here."""
    return (_redacted_again if len(text) <= _SHORT else _redacted)(text, KNOWN.count())


def _redacted(text: str, _known: int) -> str:
    return _replaced(text, [*KNOWN.spans_in(text), *(secret.span for secret in secrets_in(text))], _REDACTED)


# Each report shows the same labels, flags and names, and they pass through here more than once.
_redacted_again = lru_cache(maxsize=2**15)(_redacted)


def redact_data(value: object) -> object:
    """Return a redacted copy of JSON data. A key that is one word stays, since a script may look it up."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key if str(key).isalpha() else redact_data(key): redact_data(it) for key, it in value.items()}
    return list(map(redact_data, value)) if isinstance(value, list | tuple) else value


def redact_known(text: str) -> str:
    """Remove only this process's credentials, from a text that is stored to be graded again."""
    return _replaced(text, list(KNOWN.credential_spans_in(text)), _REDACTED)


def masked(text: str, name: str = "") -> tuple[str, list[str]]:
    """Return the text with its secrets masked, and their kinds. `name` is the key that it is stored under."""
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
    """Yield every key and text in JSON data, with its place."""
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
