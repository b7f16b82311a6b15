"""Secrets that can be told by their own shape, or by a fixed form around them."""

import re
from collections.abc import Iterator, Set
from functools import cache

import re
import regex
from .values import Secret, is_placeholder

# After an escaped line break, a key follows a letter.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_ARGUMENT = r"""(?:\\*["']([^\n"'\\]{3,200})\\*["']|([^\s"'\\-][^\s"'\\]{2,200}))"""
_SAME_COMMAND = r"(?: [^\n|;&]{0,200}?)?"

# Each has its kind, clues and pattern. Every match holds a clue, in some case, and looking for those is far quicker
# than matching. Where a pattern has groups, only the last one that matched is the secret.
_SHAPES = (
    (
        "API key",
        "sk- pk-",
        _START + r"(?:[sp]k-(?:ant|proj|lf|or|svcacct|admin)-[\w-]{8,}|sk-(?=[\w-]{0,40}[A-Z\d])[\w-]{20,})",
    ),
    ("API key", "k_live k_test", _START + r"[sr]k_(?:live|test)_\w{10,}"),
    ("API key", "akia asia aiza", _START + r"(?:(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,})"),
    ("API key", "sg.", _START + r"SG\.[\w-]{16,40}\.[\w-]{16,}"),
    (
        "API key",
        "gsk_ xai- pplx- tvly- lsv2_ whsec_",
        _START + r"(?:gsk_|xai-|pplx-|tvly-|lsv2_|whsec_)(?=[\w-]{0,40}\d)[\w-]{28,}",
    ),
    ("access token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat", _START + r"(?:gh[pousr]|github_pat)_\w{20,}"),
    (
        "access token",
        "glpat- xox xapp- pypi-",
        _START + r"(?:glpat-[\w-]{16,}|(?:xox[abeprs]|xapp)-[\w-]{10,}|pypi-[\w-]{40,})",
    ),
    ("access token", "hf_ npm_", _START + r"(?:hf|npm)_[A-Za-z\d]{30,}"),
    ("access token", "dop_v1_ shpat_ hvs.", _START + r"(?:dop_v1_|shpat_|hvs\.)[\w-]{24,}"),
    ("access token", ":aa", r"(?<!\d)\d{8,10}:(AA[\w-]{33})"),
    ("access token", "ya29.", _START + r"ya29\.[\w.-]{20,}"),
    ("access token", "eyj", _START + r"eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}(?:\.[\w-]*)?"),
    (
        "webhook",
        "hooks.slack /api/webhooks/",
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})",
    ),
    ("password in a URL", "://", r"""://[^\s/:@"']{0,100}:([^\s/"']{1,200})@"""),
    ("password in a URL", "@tcp(", r""":([^\s:"']{1,200})@tcp\("""),
    ("token in a URL", "://", r"://(\w{20,200})@"),
    (
        "token in a URL",
        "sig= signature= key=",
        r"[?&](?i:sig|(?:x-\w+-)?signature|key)=((?=[\w%+/-]{0,40}\d)[\w%+/=-]{20,})",
    ),
    (
        "authorization header",
        "bearer authorization",
        r"(?:(?i:bearer)|(?i:authorization)\W{1,8}(?i:basic|token|api-?key|bot)) "
        r"((?=[\w.~+/=-]{0,200}?(?:\d|[a-z][A-Z]))[\w.~+/=-]{8,})",
    ),
    ("password", "curl", rf"""curl{_SAME_COMMAND} (?:-u|--user) ?\\*["']?[^\s:]{{1,100}}:([^\s"'\\]{{3,200}})"""),
    ("password", "mysql mariadb", rf"(?:mysql|mariadb)\w{{0,5}}{_SAME_COMMAND} -p{_ARGUMENT}"),
    ("password", "sshpass login", rf"(?:sshpass|(?:docker|podman|az) login{_SAME_COMMAND}) -p {_ARGUMENT}"),
    ("password", "redis-cli", rf"redis-cli{_SAME_COMMAND} -a {_ARGUMENT}"),
    ("password", "identified", r"(?i:identified (?:with \w+ )?by) '([^\n']{3,200})'"),
)
_BY_CLUE = [(clue, shape) for shape in _SHAPES for clue in shape[1].split()]
SHAPE_CLUES = ("cookie", "private key", *dict(_BY_CLUE))

_COOKIES = re.compile(rf"""(?:(?i:cookies?)\\*["']?(?:: ?| ?= ?| )|curl{_SAME_COMMAND} -b )\\*["']?""")
_COOKIE = re.compile(r"""([\w.-]{1,100})=(?:\\*"(?=[\w%]))?([^\s;"'\\]*)(?:\\*"(?=;))?(; ?)?""")
_COOKIE_ATTRIBUTES = ("domain", "expires", "max-age", "path", "samesite")
_SESSION_COOKIE = re.compile("sess|sid|auth|token|jwt", re.IGNORECASE)

_KEY_MARK = r"-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_PIECE = re.compile(
    rf"{_KEY_MARK}|(?:(?<![A-Za-z\d+/\\])|(?<=\\[nr]))(?=[A-Za-z+/]{{40}}|[A-Za-z+/]*\d)[A-Za-z\d+/]{{20,}}=*"
)
_BARE_KEY_LINES = re.compile(r"(?:(?:\s|\\+[rn])+[A-Za-z\d+/=]+(?=[\r\n\\\"…]|$))+")
_LONGEST_LINE_PREFIX = 300


def shaped_secrets(text: str, clues: Set[str]) -> Iterator[Secret]:
    """`clues` are those that the text holds."""
    if clues.isdisjoint(SHAPE_CLUES):
        return
    for kind, _, pattern in dict.fromkeys(shape for clue, shape in _BY_CLUE if clue in clues):
        for match in _compiled(pattern).finditer(text):
            if not is_placeholder(value := match[match.lastindex or 0]):
                yield Secret(value, kind, match.start(match.lastindex or 0))
    if "cookie" in clues or "curl" in clues:
        yield from _cookies(text)
    if "PRIVATE KEY" in text:
        yield from (Secret(text[start:end], "private key", start) for start, end in _private_keys(text))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _cookies(text: str) -> Iterator[Secret]:
    end = 0
    while header := _COOKIES.search(text, end):
        end = header.end()
        while cookie := _COOKIE.match(text, end):
            name, value, more = cookie.groups()
            shortest = 4 if _SESSION_COOKIE.search(name) else 8
            if len(value) >= shortest and name.lower() not in _COOKIE_ATTRIBUTES and not is_placeholder(value):
                yield Secret(value, "cookie", cookie.start(2))
            end = cookie.end()
            if not more:
                break


def _private_keys(text: str) -> Iterator[tuple[int, int]]:
    """Lines of base64 beside a BEGIN or END mark, whatever stands between them. Output may be cut at either end."""
    start = end = 0
    begun = has_body = False
    for piece in _KEY_PIECE.finditer(text):
        if piece[1] == "BEGIN" or piece.start() - end > _LONGEST_LINE_PREFIX or not (begun or has_body):
            if begun and has_body:
                yield start, end
            start, begun, has_body = piece.start(), piece[1] == "BEGIN", False
        has_body |= not piece[1] or (begun and text.count("\n", end, piece.start()) > 1)
        end = max(end, piece.end())
        if piece[1] == "END":
            if has_body:
                yield start, end
            begun = has_body = False
        elif begun and (piece[1] or piece.end() == end) and (lines := _BARE_KEY_LINES.match(text, end)):
            end, has_body = lines.end(), True
    if begun and has_body:
        yield start, end
