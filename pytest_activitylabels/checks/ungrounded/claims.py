"""A claim is something in a label that can be looked up: a number, a version, a path or an identifier."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from ..text import word_set

Dimension = Literal["time", "size", "count", "percent", "ratio", "money", "temperature", "unknown"]


class Unit(NamedTuple):
    dimension: Dimension
    factors: tuple[float, ...]
    """One of the unit is worth one of these in seconds, bytes or ones."""


def _sizes(power: int) -> Unit:
    return Unit("size", (1000.0**power, 1024.0**power))


_SPELLINGS = {
    "ns nanosecond": Unit("time", (1e-9,)),
    "us μs microsecond": Unit("time", (1e-6,)),
    "ms msec millisecond": Unit("time", (1e-3,)),
    "s sec second sekunden segundo seconde": Unit("time", (1,)),
    "min minute minuten minuto": Unit("time", (60,)),
    "h hr hour stunden hora heure": Unit("time", (3600,)),
    "d day tage tagen jour": Unit("time", (86400,)),
    "week": Unit("time", (7 * 86400,)),
    "month": Unit("time", (30 * 86400,)),
    "year": Unit("time", (365 * 86400,)),
    "byte": _sizes(0),
    "kb kib ki ko": _sizes(1),
    "mb mib mi mo": _sizes(2),
    "gb gib gi g go": _sizes(3),
    "tb tib ti": _sizes(4),
    "k thousand": Unit("count", (1e3,)),
    "million millionen millones mio": Unit("count", (1e6,)),
    "b bn billion": Unit("count", (1e9,)),
    # This may be minutes, millions, megabytes, metres or millicores.
    "m": Unit("unknown", ()),
    "% percent pct pp point": Unit("percent", (1,)),
    "x × fold": Unit("ratio", (1,)),
}
UNITS = {
    spelling + plural: unit
    for plural in ("s", "")  # The order ensures that "ms" is not the plural of "m".
    for spellings, unit in _SPELLINGS.items()
    for spelling in spellings.split()
}
UNKNOWN_UNIT = UNITS["m"]
MONEY = Unit("money", (1,))
TEMPERATURE = Unit("temperature", (1,))

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
NUMBER_WORDS = {word: value for value, word in enumerate(_WORDS.split())}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
MONTH_NUMBERS = {month: number for number, month in enumerate(_MONTHS.split(), start=1)}

DIGITS = r"\d+(?:[.,]\d+|[_' ]\d{3}(?!\d))*"
TWELVE_HOUR_TIME = re.compile(r"(?<![\w:.])(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))?(?::\d\d)?\s?([AaPp])\.?[Mm]\b")


def hour_of_day(time: re.Match[str]) -> int:
    return int(time[1]) % 12 + (12 if time[3] in "Pp" else 0)


def readings(digits: str) -> list[tuple[float, float]]:
    """Return each value that `digits` has in some locale, with the worth of its last digit."""
    if digits.isdecimal():
        return [(float(digits), 1)]
    found = []
    for point, comma in (".,", ",."):
        whole, _, fraction = digits.partition(point)
        for separator in "_' ":
            whole = whole.replace(separator, comma)
        first, *groups = whole.split(comma)
        # Indian grouping has pairs before the last three digits.
        grouped = not groups or (len(first) <= 3 and float(first) > 0 and len(groups[-1]) == 3)
        if grouped and (not fraction or fraction.isdecimal()):
            found.append((float(f"{first}{''.join(groups)}.{fraction}"), 10.0 ** -len(fraction)))
    return found


# These states plainly exclude each other. Other words do not: `total: 116, results: 20` does support "116 results".
STATES = {
    "passed": r"pass(?:e[sd]|ing)?|succe(?:ss(?:es|ful)?|ed(?:ed|s)?)|healthy",
    "failed": r"fail(?:s|ed|ing|ures?)?|error(?:s|ed)?|unhealthy",
    "skipped": r"skip(?:s|ped)?|ignored",
    "warnings": r"warn(?:ings?)?",
    "pending": r"pending|queued|waiting",
    "open": r"open|unresolved",
    "closed": r"closed|resolved",
    "added": r"added|additions?|inserted|insertions?|created",
    "removed": r"removed|deleted|deletions?",
    "changed": r"changed|updated|modified",
    "used": r"used",
    "free": r"free|available",
    "active": r"active|enabled",
    "inactive": r"inactive|disabled",
    "accepted": r"accepted|approved|valid",
    "rejected": r"rejected|denied|declined|invalid",
}
_STATE = re.compile("|".join(f"(?P<{name}>{words})" for name, words in STATES.items()))
_PLURAL = re.compile(r"[a-z]{2,}[^isu]s")
_ENDS_PHRASE = re.compile(r"in|of|on|at|to|for|from|with|and|or|but|after|before|across|among|than|not|no|that|out")
_PHRASE_WORDS = 3


def subjects_after(words: list[str]) -> tuple[str, ...]:
    """Return what the words after a number say that it counts: "failed" and "tests" for "tests failing"."""
    phrase: list[str] = []
    for word in words[:_PHRASE_WORDS]:
        bare = word.rstrip(".,;:)").lower()
        if not bare.isalpha() or _ENDS_PHRASE.fullmatch(bare):
            break
        phrase.append(bare)
        if not word[-1].isalpha():
            break
    subjects = subjects_in(phrase)
    # "3 large files" may be any part of the files.
    return subjects if subjects and (subjects[0] in STATES or subjects[0] == phrase[0]) else ()


def subjects_in(words: Iterable[str]) -> tuple[str, ...]:
    found = [state.lastgroup if (state := _STATE.fullmatch(word)) else word for word in words if word not in UNITS]
    subjects = [it for it in found if it and (it in STATES or _PLURAL.fullmatch(it))]
    return tuple(sorted(subjects, key=lambda it: it not in STATES))


MAX_LABEL_CHARACTERS = 2000
"""`MAX_LABEL_CHARACTERS` is more than a reply's 256 tokens. The rest of a longer label is not read."""

Stance = Literal["exact", "plain", "rough", "floor", "ceiling"]


class Name(NamedTuple):
    text: str
    kind: Literal["version", "path", "identifier"]


class Figure(NamedTuple):
    text: str
    values: tuple[tuple[float, float], ...]
    """Each way to read the figure is a value and the worth of its last digit."""
    unit: Unit | None = None
    stance: Stance = "plain"
    """A port or a ticket number is never rounded or derived; "about 300" may be well off; "over 300" is a floor."""
    counts_a_subset: bool = False
    """The label has a condition, as in "3 files over 1 GB"."""
    subjects: tuple[str, ...] = ()
    """`subjects` holds what the label says that this number counts."""


_COMMON_TERMS = word_set(
    "2d 3d 2fa 24/7 a11y i18n l10n k8s e2e b2b p2p s3 ec2 oauth2 ipv4 ipv6 utf-8 utf8 utf-16 base64 md5 "
    "sha1 sha-1 sha256 sha-256 x86 x64 arm64 http/2 http2 n+1 p50 p90 p95 p99 q1 q2 q3 q4 h1 h2 f1 mp3 mp4 "
    "32-bit 64-bit iso-8601 covid-19 co2 1st 2nd 3rd 3rd-party 1xx 2xx 3xx 4xx 5xx "
    "e.g i.e a.m p.m u.s u.k ph.d .net asp.net node.js next.js vue.js react.js express.js"
)
_NUMBERED_THINGS = word_set(
    "port line pr mr issue ticket bug order invoice build run job pid id http status code version "
    "revision migration commit shard"
)
_HEDGES: dict[Stance, re.Pattern[str]] = {
    "ceiling": re.compile(
        r"(?:\b(?:under|below|within|up to|at most|(?:less|fewer|lower|smaller|no more) than)|[<≤]=?)$"
    ),
    "floor": re.compile(
        r"(?:\b(?:over|above|at least|exceed\w*|upwards of|(?:more|greater|higher|larger) than)|[>≥]=?)$"
    ),
    "rough": re.compile(r"(?:\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|than|some|close to)|[~≈])$"),
}
# What was "2 failing tests" before such a step is "2 passed" in its output.
_CHANGES = word_set("fixed resolved repaired cleared reran retried closed reopened enabled disabled")
_CONDITIONS = word_set("over under above below than exceed exceeds exceeding past before after since within")

# Letters end at U+058F: later scripts attach words or particles to a name with no space between.
_PIECE = re.compile(r"(?:[0-9A-Za-z_À-ÖØ-öø-֏./\\:@#~*+%×-]|\d|(?<=\d)[,'](?=\d))+")
_FIGURE = re.compile(rf"([~#+-]?)({DIGITS}|\.\d+)-?([^\W\d_]*|[%×])(\+?)(?:/[a-z]+)?")
_VERSION = re.compile(r"[vV]\d+(?:\.\d+)*(?:\.x|\+)?|\d+(?:\.\d+){2,}(?:\.x|\+)?|\d+(?:\.\d+)*\.x")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d(?::\d\d)?")
_TWO_UNITS = re.compile(r"\d+[hm]\d+[ms]?|\d+[x×]\d+|\d+(?:\.\d+)?e-?\d+")
_PATH = re.compile(r"^[~.]*/[\w.]|\\\w|://|\w/$|\w\.[A-Za-z]\w*$|^\.[A-Za-z]\w")
_IDENTIFIER = re.compile(
    r"_|\d|::|\w\.[A-Za-z]|^--\w|^[a-z]{2,}[A-Z][a-z]|^(?:[A-Z][a-z]+){3}"
    r"|[a-z](?:Error|Exception|Warning|Service|Controller|Handler|Manager|Client|Provider|Factory|Test)s?$"
)
_SPACED_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")


def claims_of(label: str) -> list[Figure | Name]:
    label = label[:MAX_LABEL_CHARACTERS]
    claims: list[Figure | Name] = [it for time in TWELVE_HOUR_TIME.finditer(label) for it in _figures_in_time(time)]
    words = (TWELVE_HOUR_TIME.sub(" ", label) if claims else label).split()
    found = list(map(_claims_in_word, words))
    for position, in_word in enumerate(found):
        for claim in in_word:
            if isinstance(claim, Figure):
                claim = _in_context(claim, words, position)
            claims.append(claim)
    return claims


def _figures_in_time(time: re.Match[str]) -> list[Figure]:
    """A time such as 6:30 PM may stand in the prompt as 18:30."""
    hour = Figure(time[0], ((hour_of_day(time), 1), (int(time[1]), 1)), stance="exact")
    return [hour, hour._replace(values=((int(time[2]), 1),))] if int(time[2] or 0) else [hour]


def _in_context(figure: Figure, words: list[str], position: int) -> Figure:
    word, earlier, later = words[position], words[max(0, position - 3) : position], words[position + 1 :]
    before, after = "".join(earlier[-1:]).lower(), "".join(later[:1]).lower().rstrip(".,;:)").partition("/")[0]
    values, unit, stance = figure.values, figure.unit, figure.stance
    # "12 480" may be one number, so each half may stand for the whole.
    for pair in (f"{before} {figure.text}", f"{figure.text} {after}"):
        if (joined := _SPACED_THOUSANDS.sub("", pair, count=1)).isdecimal():
            values += tuple(readings(joined))
    if unit is None:
        unit = UNITS.get(after) or (None if after.isascii() else UNKNOWN_UNIT)
    lead = " ".join([*earlier, word.partition(figure.text)[0].rstrip("$€£")]).rstrip().lower()
    if hedge := next((name for name, pattern in _HEDGES.items() if pattern.search(lead)), None):
        stance = hedge
    elif before in _NUMBERED_THINGS and unit is None and not after.endswith("s"):
        stance = "exact"
    is_a_count = word == figure.text and stance == "plain" and before != "of" and words[0].lower() not in _CHANGES
    subjects = subjects_after(later) if is_a_count else ()
    return Figure(figure.text, values, unit, stance, not _CONDITIONS.isdisjoint(later), subjects)


@lru_cache(maxsize=2**16)
def _claims_in_word(word: str) -> tuple[Figure | Name, ...]:
    word = unicodedata.normalize("NFKC", word.replace("…", " "))
    # "One" and "two" are mostly figures of speech.
    if (spelled := NUMBER_WORDS.get(word.lower(), 0)) > 2:
        return (Figure(word, ((spelled, 1),)),)
    claims = []
    for piece in _PIECE.finditer(word):
        following = word[piece.end() : piece.end() + 1]
        for claim in _claims_in_piece(piece[0].rstrip(".:-").strip("*")):
            if isinstance(claim, Figure) and claim.unit is None:
                claim = claim._replace(unit=_unit_by_sign(word, following))
            claims.append(claim)
    return tuple(claims)


def _unit_by_sign(word: str, following: str) -> Unit | None:
    if following == "°":
        return TEMPERATURE
    if any(sign in word for sign in "$€£"):
        return MONEY
    return UNKNOWN_UNIT if following.isalpha() else None


def _claims_in_piece(piece: str) -> list[Figure | Name]:
    if piece.lower() in _COMMON_TERMS or not any(map(str.isalnum, piece)):
        return []
    if figure := _figure(piece):
        return [figure]
    if _VERSION.fullmatch(piece):
        return [Name(piece, "version")]
    if _DATE_OR_TIME.fullmatch(piece) or _TWO_UNITS.fullmatch(piece):
        parts = re.findall(r"\d+", piece)
        return [Figure(piece, ((float(part), 1),), stance="exact") for part in parts if float(part)]
    if _PATH.search(piece):
        return [Name(piece, "path")]
    if piece.startswith("--"):
        return [Name(piece, "identifier")]
    for separator in ("/", ":", "@", "#", "+", "-"):
        if separator in piece and not (separator == ":" and "::" in piece):
            return _claims_in_compound(piece, separator)
    return [Name(piece, "identifier")] if _IDENTIFIER.search(piece) else []


def _claims_in_compound(piece: str, separator: str) -> list[Figure | Name]:
    parts = piece.split(separator)
    claims = [claim for part in parts for claim in _claims_in_piece(part)]
    if separator != "/" and parts[0][:1].isalpha() and parts[-1].isdecimal():
        # PROJ-142 and web-3 name something; they do not count it.
        return [claim._replace(text=piece, stance="exact") if isinstance(claim, Figure) else claim for claim in claims]
    if separator == "/" and not claims and piece.islower():
        return [Name(piece, "path")]
    # The unit of "2-3s" belongs to both ends.
    unit = claims[-1].unit if claims and isinstance(claims[-1], Figure) else None
    return [c._replace(unit=c.unit or unit) if isinstance(c, Figure) else c for c in claims]


def _figure(piece: str) -> Figure | None:
    if not (match := _FIGURE.fullmatch(piece)):
        return None
    sign, digits, suffix, plus = match.groups()
    values = tuple(readings(f"0{digits}" if digits[0] == "." else digits))
    if len(values) > 1 and digits.endswith("000"):  # Nobody writes 1,000 for one.
        values = (max(values),)
    # Past 15 digits a float cannot tell neighbours apart, and 3fa is a hash.
    if not values or len(digits) > 15 or (suffix.lower() not in UNITS and re.fullmatch("[a-f]+", suffix)):
        return None
    unit = UNITS.get(suffix.lower()) or (None if suffix.isascii() else UNKNOWN_UNIT)
    if suffix == "s" and len(digits) == 3:  # "500s" are statuses as often as seconds.
        unit = UNKNOWN_UNIT
    text = piece if suffix.lower() in UNITS or sign == "#" else digits
    return Figure(
        text, values, unit, "exact" if sign == "#" else "rough" if sign == "~" else "floor" if plus else "plain"
    )
