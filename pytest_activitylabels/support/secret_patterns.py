"""A secret is recognised by its own shape, or by the name that it is kept under."""

import re
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from typing import Literal, NamedTuple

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
    """Return whether letters alternate with digits, or case with case, more than they do in a name."""
    changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])", value[:64]))
    return changes * 6 >= len(value[:64])


def has_digit(value: str) -> bool:
    """Return whether a value mixes digits with letters. A plain number does not count."""
    return bool(re.search(r"\d", value)) and not re.fullmatch(r"[\d\W]+", value)


# A password may be any text, and a key any long word. A token must be opaque, since a parser's `token` is a word.
# Under a name that is only sometimes a secret's, such as STRIPE_KEY, the value must look random.
Sort = Literal["password", "key", "token", "doubtful"]

NAME_CLUES = ("pass", "pwd", "psk", "secret", "token", "key", "credential", "auth")
"""Every name that may be a secret's holds one of these."""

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
    """Return whether all of this text is a secret, given the key that JSON data has it under."""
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
    """Return whether a value only says where a key is kept, as in API_KEY = "x-api-key"."""
    if not re.fullmatch(r"[A-Za-z]+(?:[_.-][A-Za-z]+){1,5}", value):
        return False
    sort = sort_of(value.lower().removesuffix("_id"))
    return sort is not None and (value.isupper() or sort in ("key", "token"))


_CLUE = re.compile(rf"(?:{'|'.join(NAME_CLUES)})[\w-]{{0,24}}", re.ASCII)
_NAME_BEFORE = re.compile(r"(?:\\+[nrt])?([\w.-]*)\Z", re.ASCII)
_QUOTE = r"""\\*["']"""
_SPACE = r"(?:[ \t]|\\t)"
_SEPARATOR = re.compile(
    rf"""
      (?P<entry> (?:{_QUOTE})? ,? (?:\s|\\+n){{1,40}} (?:{_QUOTE})? [Vv]alue (?:{_QUOTE})? \ ?[:=]\ ? )
    | (?P<assignment> (?:{_QUOTE}\]?)? {_SPACE}{{0,40}}
        (?: :\ ?&?(?:str|[Ss]tring)\ ?= | => | := | :-(?=[^\s}}]+\}}) | =(?![=~]) | :(?![:=]) ) {_SPACE}{{0,40}} )
    | (?P<argument> {_QUOTE},\ ?(?={_QUOTE}) )
    | (?P<element> >(?=[^<>\n]{{1,200}}</) )
    | (?P<space> (?:\ (?:is|was|to):?)? {_SPACE}{{1,40}} )
    """,
    re.VERBOSE,
)
_QUOTED = re.compile(r"""[bru]?(\\*)(["'`])([^\n]{0,4000}?)(?<!\\)\1\2""")
# A bare value ends at a space, an escaped line break, or the quote that closes the text around it.
_BARE = re.compile(r"""(?:\\*["'])?((?:[^\s"'`\\]|\\(?!\\*[nrt"])|["'](?=\w))+)""")
_READ_TO_DECIDE = 200
_REST_OF_VALUE = re.compile(r"""[^\s"'\\]*""")
_NEXT_PARAMETER = re.compile(r"[&;,](?=[A-Za-z][\w.]+=|[A-Z][a-z]+$)|</\w")
_REST_OF_LINE = re.compile(r"""((?: [^\s"\\#][^\s"\\]*){0,7})[ \t]*(?: #|\r|\n|\\+[nr]|\\*"|$)""")
_LINE_START = re.compile(r"""(?:^|\n|\\n|[→"]|\d[:\t])[ \t+-]*$""")

_LOOKUP = re.compile(r"""(?i:env\w*|environ\.\w+|ENV\.fetch|define|setProperty)\( ?\\*["']$""")

_CODE = re.compile(
    r"(?:[A-Za-z_][\w.:>-]*)?[(\[{][\w.,:=()\[\]*'\"-]*|[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]+)+!?"
    r"|[A-Z]+(?:_[A-Z]+)+|[\w.]*[a-z\d]Key[A-Za-z]*|[*&!@][A-Za-z_]+|-.*"
)
# In `input("Password: ")` the quote closes a string. It does not open one.
_AFTER_A_STRING = re.compile(r" |[,)}\]]+(?:[\s;:]|$)")
_TECHNICAL_TERM = re.compile(r"sha-?\d|argon2|base64|pbkdf2|oauth2|utf-?8|\d+-[a-z]", re.IGNORECASE)
_SPEAKS_OF_SECRETS = re.compile(r"pass|pwd|secret|token|key|cred|auth", re.IGNORECASE)


class _Setting(NamedTuple):
    before: str
    name: str
    sort: Sort
    separator: re.Match[str]

    @property
    def is_variable(self) -> bool:
        """Return whether this is an environment variable, and not a parameter in a URL or a connection string."""
        return self.name.isupper() and not self.before.endswith(("?", "&", ";"))

    @property
    def is_prose(self) -> bool:
        return self.separator.lastgroup == "space" and self.name[0] != "-" and not self.before.endswith("ENV ")


def named_secrets(text: str, lowered: str) -> Iterator[Secret]:
    end = 0
    for clue in _CLUE.finditer(lowered):
        if clue.start() < end or not (separator := _SEPARATOR.match(text, clue.end())):
            continue
        before = text[max(0, clue.start() - 48) : clue.start()]
        stem = _NAME_BEFORE.search(before)
        assert stem
        name, before = stem[1] + text[clue.start() : clue.end()], before[: stem.start(1)]
        if before.lower().endswith(("api ", "access ", "secret ")):
            name = f"{before.split()[-1]} {name}"
        if not (sort := sort_of(name)):
            continue
        start, value = _value_of(_Setting(before, name, sort, separator))
        if may_be_secret(value, sort):
            end = start + len(value)
            if len(value) >= _READ_TO_DECIDE - 2 and (rest := _REST_OF_VALUE.match(text, end)):
                end = rest.end()
            yield Secret(text[start:end], "password" if re.search("(?i)pass|pwd", name) else "secret value", start)


def _value_of(setting: _Setting) -> tuple[int, str]:
    """Return where a setting's value starts, and its text, which is empty unless a literal follows the name."""
    before, name, _, separator = setting
    text, start = separator.string, separator.end()
    if separator.lastgroup == "element":
        return start, text[start : text.index("<", start)] if before.endswith("<") else ""
    if separator.lastgroup == "argument" and not (name.startswith("--") or _LOOKUP.search(before)):
        return start, ""
    if quoted := _QUOTED.match(text, start):
        value = quoted[3]
        is_quoted_word = setting.is_prose and name != "PASSWORD" and not has_digit(value)  # In capitals, it is SQL.
        return quoted.start(3), "" if is_quoted_word or _AFTER_A_STRING.match(value) or is_a_name(value) else value
    bare = _BARE.match(text, start, start + _READ_TO_DECIDE)
    return (bare.start(1), _unquoted_value(setting, bare)) if bare else (start, "")


def _unquoted_value(setting: _Setting, bare: re.Match[str]) -> str:
    value = (bare[1] if setting.is_variable else _NEXT_PARAMETER.split(bare[1], maxsplit=1)[0]).rstrip(",;:.)]}")
    is_code, separator = _CODE.fullmatch(value), setting.separator[0]
    if setting.is_prose:
        unlike_a_word = len(value) >= 6 and value[0].isalnum() and has_digit(value) and not _TECHNICAL_TERM.match(value)
        is_opaque = setting.sort == "password" or may_be_secret(value, "doubtful")
        return value if unlike_a_word and is_opaque and not is_code else ""
    # A shell has no expressions in NAME=value and --name value.
    if (setting.is_variable and separator == "=") or (setting.name.startswith("--") and separator in ("=", " ")):
        is_usage = separator == " " and (value.startswith("-") or (value.isupper() and not has_digit(value)))
        return "" if is_usage or (is_code and bare[1].endswith((",", ")"))) else value
    if is_code:
        return ""
    if re.fullmatch(r"[A-Za-z_]+", value) and not looks_random(value):
        return _plain_words(setting, value, bare.start(1) + len(value))
    return value


def _plain_words(setting: _Setting, word: str, end: int) -> str:
    """A word is a password in a file of settings, a variable in code, and just a word in prose."""
    text, separator = setting.separator.string, setting.separator[0]
    names_a_variable = _SPEAKS_OF_SECRETS.search(word) and not setting.is_variable
    if len(word) < 4 or names_a_variable or text.startswith((",", ")", "."), end):
        return ""
    if separator in ("=", ":-"):
        return word
    rest = _REST_OF_LINE.match(text, end)
    is_indented_code = "=" in separator and setting.before.endswith((" ", "\t"))
    if not rest or is_indented_code:
        return ""
    if setting.is_variable:
        return "" if any(map(ORDINARY_WORD.fullmatch, (word + rest[1]).split())) else word + rest[1]
    return word if _LINE_START.search(setting.before) and not rest[1] else ""


# After an escaped line break, a key follows a letter.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_ARGUMENT = r"""(?:\\*["']([^\n"'\\]{3,200})\\*["']|([^\s"'\\-][^\s"'\\]{2,200}))"""
_SAME_COMMAND = r"(?: [^\n|;&]{0,200}?)?"

# Each shape has a kind, clues and a pattern. Every match holds a clue, in some case, and finding those is far quicker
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
    """Yield the secrets that have a known shape, trying only the shapes whose `clues` the text holds."""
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
    """Yield the span of base64 lines beside a BEGIN or an END mark. One mark is enough, since output may be cut."""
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
