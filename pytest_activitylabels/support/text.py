"""Words and figures are formatted for people, and text from users and models is made harmless to print."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from .secrets import redact

# This matches control characters, line separators, direction overrides, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub, Azure and TeamCity obey ##[…], ##vso[…] and ##teamcity[…] anywhere in a line, and GitHub ::… at its start.
_CI_COMMAND = re.compile(r"##[A-Za-z]*(?=\[)|^\s*:(?=:)")
_LISTED = 10


def printable(text: str) -> str:
    """Return one line that holds no secret, and can command neither a terminal nor a CI service that reads it."""
    return _inert(redact(text))


def printable_lines(text: str) -> str:
    return "\n".join(map(_inert, redact(text).split("\n")))


def _inert(line: str) -> str:
    line = without_controls(line)
    return _CI_COMMAND.sub(r"\g<0>\\", line) if "##" in line or "::" in line else line


def without_controls(text: str) -> str:
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def from_system(name: str) -> str:
    """Return a file's name or an argument as text. In an ASCII locale, other scripts reach Python as surrogates."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    every = list(names)
    return ", ".join(every[:_LISTED]) + (f" and {len(every) - _LISTED:,} more" if len(every) > _LISTED else "")


def percent(share: float) -> str:
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.00005:
        return "under $0.0001"
    return f"${amount:,.{4 if 0 < amount < 1 else 2}f}"


def p_value(p: float) -> str:
    return "1e-20 or less" if p < 1e-20 else f"{p:.2g}"


def shortened(text: str, most: int = 200) -> str:
    """Cut a text short. It is redacted first, since what a cut leaves of a key would not be recognised."""
    text = redact(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def points(difference: float) -> str:
    """Format a difference of rates in percentage points, with its sign."""
    return f"{difference * 100:+.1f}" if round(difference * 100, 1) else "0.0"


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
