"""The names that secrets are kept under, and what a value must be like under each."""

import re
from functools import lru_cache
from typing import Literal

import re
import regex
from .values import has_digit, is_placeholder, looks_random

# A password may be any text, and a key any long word. A token must be opaque, since a parser's `token` is a word.
# Under a name that is only sometimes a secret's, such as STRIPE_KEY, the value must look random.
Sort = Literal["password", "key", "token", "doubtful"]

NAME_CLUES = ("pass", "pwd", "psk", "secret", "token", "key", "credential", "auth")
"""Each such name holds one."""

_ENDING = r"(?: (?:base|value|data|confirmation|prod|production|staging|dev|test|old|new|v?\d+))?$"
_SORTS: dict[Sort, re.Pattern[str]] = {
    "password": re.compile(
        rf"(?:passw(?:or)?d|pass ?phrase|(?<!^old )\bpwd|\bpsk|(?:store|key|require)pass|\w secret|secret key"
        rf"|(?:db|database|user|admin|root|smtp|mail|ftp|ssh|sudo|become|redis|mysql|pg|auth|default) ?pass){_ENDING}"
    ),
    "key": re.compile(
        rf"(?:secret|(?:api|access|private|secret|signing|encryption|master|auth|account) ?key){_ENDING}"
    ),
    "token": re.compile(rf"token{_ENDING}"),
    "doubtful": re.compile(rf"(?:\w key|\bauth|\bpass|authorization|credentials?){_ENDING}"),
}
_HARMLESS = re.compile(
    r"\b(?:page|next|continuation|sync|public|publishable|cache|idempotency|gpg|host|sort|partition|primary|foreign"
    r"|object|row|routing|dedup|trace|span|[bes]os|pad|unk) (?:token|key)|^(?:no|has|is|use|ask|show|reset|forgot) "
)

_LOCATION = re.compile(r"(?:~|\.\.?)?(?:/[a-z_.][\w.-]*){2,}|\w+://.*")
ORDINARY_WORD = re.compile(
    r"(?:none|null|nil|undefined|true|false|yes|no|str|string|bytes|bool|boolean|int|any|text|optional|required|missing"
    r"|empty|unset|value|await|new|lambda|self|not|the|an?|is|to|for|of|or|if|must|in|be|was|set|invalid|incorrect"
    r"|expired|changed|updated|failed|ok|and|with|requires|options?|flag)\W?",
    re.IGNORECASE,
)


def is_secret_field(name: str, text: str) -> bool:
    """Whether all of this text is a secret, given the key that JSON data has it under."""
    if name.lower().endswith(("authorization", "cookie")):
        return not is_placeholder(text)
    sort = sort_of(name[-72:])
    return sort is not None and may_be_secret(text, "password" if sort == "key" else sort)


@lru_cache(maxsize=4096)
def sort_of(name: str) -> Sort | None:
    if not any(clue in name.lower() for clue in NAME_CLUES):
        return None
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
    if _HARMLESS.search(words):
        return None
    if name.endswith(("_PASS", "_TOKEN")):
        return "password" if name.endswith("_PASS") else "key"
    return next((sort for sort, pattern in _SORTS.items() if pattern.search(words)), None)


def may_be_secret(value: str, sort: Sort) -> bool:
    if is_placeholder(value) or _LOCATION.fullmatch(value) or ORDINARY_WORD.fullmatch(value):
        return False
    if sort == "password":
        return len(value) >= 3
    if " " in value or not value.isascii():
        return False
    if sort == "doubtful":
        return len(value) >= 16 and looks_random(value)
    return len(value) >= 8 and (sort == "key" or has_digit(value) or (len(value) >= 16 and looks_random(value)))


def is_a_name(value: str) -> bool:
    """As in API_KEY = "x-api-key", which says where a key is kept."""
    if not re.fullmatch(r"[A-Za-z]+(?:[_.-][A-Za-z]+){1,5}", value):
        return False
    sort = sort_of(value.lower().removesuffix("_id"))
    return sort is not None and (value.isupper() or sort in ("key", "token"))
