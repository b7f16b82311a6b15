"""Secrets that are told by the name they are given: in settings, code, commands, markup and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import re
import regex
from .names import NAME_CLUES, ORDINARY_WORD, Sort, is_a_name, may_be_secret, sort_of
from .values import Secret, has_digit, looks_random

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
# It ends at a space, an escaped line break, or the quote that closes the text around it.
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
        """Of the environment, as opposed to a parameter in a URL or a connection string."""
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
    """Where it starts, and its text. That is empty if what follows the name is no literal value."""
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
