"""Telling a secret from what only stands in a secret's place."""

import re
from typing import NamedTuple

import re
import regex

_PLACEHOLDER = re.compile(
    r"""
      \$+[{(].* | \$[A-Z_][A-Z\d_]*(?:[/:.,)-].*)? | \$[a-z_][A-Za-z_]*(?:[.:\[-].*)? | \$\d  # a variable
    | \#?\{.*\}.* | \{[{\w.]* | <.*> | <[A-Za-z_-]* | %(?:[sdr]\b|\(\w+\)|\w+%$).*            # a template's field
    | (?i: \[(?:masked|redacted|filtered|hidden)\b.* | redacted | \W+ | [\w-]{0,14}(?:\*{3,}\w{0,4}|x{4,12}|\.{3}|…)
         | (?:your|insert|enter|replace)[ _-].* | .*[_-]here | (?:pass(?:word|wd)?|secret|token|key) )
    """,
    re.VERBOSE,
)


class Secret(NamedTuple):
    value: str
    kind: str
    start: int

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.value)


def is_placeholder(value: str) -> bool:
    return not value or (len(value) <= 200 and bool(_PLACEHOLDER.fullmatch(value)))


def looks_random(value: str) -> bool:
    """Whether letters alternate with digits, or case with case, more than they do in a name."""
    changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])", value[:64]))
    return changes * 6 >= len(value[:64])


def has_digit(value: str) -> bool:
    """Beside a letter: a plain number does not count."""
    return bool(re.search(r"\d", value)) and not re.fullmatch(r"[\d\W]+", value)
