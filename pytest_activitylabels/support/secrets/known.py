"""The values that this process knows to be secret, whatever their shape."""

import base64
import json
import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

import re
import regex
from .values import looks_random

Span = tuple[int, int]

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
        """It grows whenever something more is known, so that a text is not redacted from memory with too little."""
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
        """With its telling pieces, since a label or a flag may quote just one."""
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
        """Credentials anywhere, and all values where they stand as words, in any case."""
        yield from self.credential_spans_in(text)
        if self._heads and not self._heads.isdisjoint(_HEADS.findall(text.lower())):
            end = 0
            for head in _HEADS.finditer(text):
                start = head.start()
                if start >= end and head[1].lower() in self._heads and (end := self._end_of_value(text, start)):
                    yield start, end

    def _end_of_value(self, text: str, start: int) -> int:
        """0 if none starts here."""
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
