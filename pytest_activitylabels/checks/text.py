"""These helpers cut a text into words, and say what the words are about."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from regex import Pattern

_STOP_LIST = (
    "the a an to of and or with for in on at is are was were be been it its as by from that this both all no not via"
)
_STOP_WORDS = frozenset(_STOP_LIST.split())
_SUFFIXES = ("ations", "ation", "ence", "ance", "ings", "ing", "ed", "es", "s")
_SHORTEST_STEM = 4

_SOUTH_EAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = rf"\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー{_SOUTH_EAST_ASIAN}"
"""The scripts that put no space between words, as the inside of a character class."""
_EMOJI = regex.compile(
    r"(?:[\p{Emoji_Presentation}✓✗]|(?![©®™↔-↪])\p{Extended_Pictographic}|.\ufe0f)[\ufe0f\u200d\u20e3]*", regex.V1
)

# With no dictionary, a word is taken to be as long as that script's words tend to be.
_WORD = regex.compile(
    rf"\p{{Han}}{{1,2}}\p{{Hiragana}}{{0,4}}|\p{{Hiragana}}{{1,4}}|[\p{{Katakana}}ー]+\p{{Hiragana}}{{0,2}}"
    rf"|(?:[{_SOUTH_EAST_ASIAN}]\p{{M}}*){{1,4}}|[\w--[{UNSPACED}]][^{UNSPACED}]*",
    regex.V1,
)
_UNSPACED = regex.compile(f"[{UNSPACED}]", regex.V1)
_RUN = regex.compile(rf"([{UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}/._\-]--[{UNSPACED}]]+)", regex.V1)


def words_of(label: str) -> list[str]:
    pieces = label.split()
    if label.isascii():
        return pieces
    return [word for piece in pieces for word in (_WORD.findall(piece) if _UNSPACED.search(piece) else [piece])]


def without_emoji(label: str) -> str:
    return label if label.isascii() or not _EMOJI.search(label) else _EMOJI.sub("", label).strip()


def folded(text: str) -> str:
    """Lower case, with one spelling for each accented or full-width letter."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower().replace("’", "'")


@lru_cache(maxsize=4096)
def tokens_of(label: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(map(tokens_in_word, label.split())))


@lru_cache(maxsize=2**16)
def tokens_in_word(word: str) -> tuple[str, ...]:
    tokens: list[str] = []
    for unspaced, spaced in _RUN.findall(folded(word)):
        # Overlapping pairs match wherever a word starts.
        tokens += (unspaced[start : start + 2] for start in range(len(unspaced) - (len(unspaced) > 1)))
        # A full stop ends the sentence; it does not make its last word a path.
        if (token := spaced.rstrip(".")) and token not in _STOP_WORDS:
            tokens.append(_stem(token))
    return tuple(tokens)


def whole_words(pattern: str) -> "Pattern[str]":
    """Matches folded text only where no word runs on at either end."""
    letter = rf"[\w--[{UNSPACED}\p{{Hangul}}]]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    return regex.compile(f"{edge}(?:{pattern}){edge}", regex.V1)


def _stem(token: str) -> str:
    for suffix in _SUFFIXES:
        if token.endswith(suffix) and len(token) - len(suffix) >= _SHORTEST_STEM:
            return token.removesuffix(suffix)
    return token


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PART = regex.compile(
    rf"([{UNSPACED}\p{{Hangul}}]+)|(\p{{Lu}}+(?!\p{{Ll}}{{2}})s?|\p{{Lu}}?[[\p{{L}}\p{{M}}]--[\p{{Lu}}{UNSPACED}]]+|\d+)",
    regex.V1,
)
_ENDING = re.compile(r"(?<=...)(?:ie[sd]|ings?|e[sd]|(?<!s)s|[ey])$")
_DOUBLED = re.compile(r"(?<=..)([b-df-hj-np-tv-z])\1$")
_TOPIC_LENGTH = 5
"""Words that start alike are taken for one word, which serves most languages in place of a stemmer."""


def _topic_stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))


_GRAMMAR = word_set("""
    a about above across after again against all along already also am an and another any anything are around as at
    back be because been before being below between both but by can cannot could couldn did didn do does doesn doing
    don done down during each either else even ever every everything few for from further had has hasn have haven he
    her here him his how however i if in inside instead into is isn it its itself just let ll many may me might more
    most much must my no none nor not nothing now of off on once one only onto or other others our out over own per re
    same several shall she should since so some something still such than that the their them then there these they
    this those through to too under until up upon us ve very via was wasn we well were what when where whether which
    while who whom whose why will with within without won would yet you your
""")
_GENERIC = word_set("""
    accomplish accordingly achieve action activity add additional address advice agent analyse analysis analyze answer
    apply appropriate ask assist assistance assistant attempt available bad based batch began begin call carefully carry
    change chat check collect command complete completion conduct confirm content context continue conversation correct
    correctly current data deal desired detail determine discover discuss discussion encounter ensure error examine
    execute execution expect explore fail failure fetch file final find fine finish first fix follow forward found
    fulfil fully gather gave general get give given goal good got great handle header hello help hi identify important
    info information initial inquiry inspect instruction investigate issue item job key label last latest learn look
    made make matter md miscellaneous move name necessary need new next note objective obtain ok okay operation outcome
    output perform plan please problem proceed process progress properly provide py query question ran receive related
    relevant reply request require resolve response result retrieve return review run saw see set setting show situation
    smoothly start status step stuff success successful successfully summary system take task thing title took tool
    topic try untitled update use used useful user using various verify want way went work
""")


@cache
def _generic_stems() -> frozenset[str]:
    return frozenset(map(_topic_stem, _GENERIC))


@lru_cache(maxsize=2**16)
def _read(word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The topics and the generic stems in what stands between two spaces, such as `maxRetries=5`."""
    topics: list[str] = []
    generic: list[str] = []
    for unspaced, part in _PART.findall(word):
        topics += (unspaced[start : start + 2] for start in range(len(unspaced) - 1))
        if len(part := folded(part)) > 1 and part not in _GRAMMAR:
            if (stem := _topic_stem(part)) in _generic_stems():
                generic.append(stem)
            else:
                topics.append(stem[:_TOPIC_LENGTH])
    return tuple(topics), tuple(generic)


@lru_cache(maxsize=64)
def topics_of(text: str) -> frozenset[str]:
    return frozenset([topic for word in text.split() for topic in _read(word)[0]])


def generic_words_of(text: str) -> frozenset[str]:
    return frozenset([stem for word in text.split() for stem in _read(word)[1]])


_NEGATION = whole_words(
    r"no|not|never|none|neither|nor|nothing|nobody|nowhere|without|cannot|unable|zero|\w+n't"
    r"|не|нет|ни|ні|без|nicht|nie|kein\w{0,2}|ohne|pas|aucune?|jamais|sans|non|não|nunca|sin|sem|senza|ningún"
    r"|ninguna|niet|geen|inte|ikke|değil|yok|không|tidak|δεν|לא|لا|لم|ليس|नहीं"
    r"|[不没沒未无無非]|ない|なかっ|ません|ไม่|않|없|못"
)
_NEGATING_PREFIX = regex.compile(r"(?:un|in|im|ir|il|non|dis|mis|не)-?(.{4,})", regex.V1)


def differ_by_negation(label: str, other: str) -> bool:
    ours, theirs = tokens_of(label), tokens_of(other)
    denied, denied_there = _denied(label), _denied(other)
    differing = ours ^ theirs
    prefixed = sum(rest[1] in differing for rest in map(_NEGATING_PREFIX.fullmatch, differing) if rest)
    if prefixed:
        # "Not available" and "unavailable" agree.
        return abs(len(denied) - len(denied_there)) != prefixed
    if len(denied) != len(denied_there):
        return True
    moved = set(denied) ^ set(denied_there)
    return bool(moved) and moved <= ours & theirs


@lru_cache(maxsize=4096)
def _denied(label: str) -> tuple[str, ...]:
    """The token that follows each negation."""
    return tuple(
        next((token for word in rest.split() for token in tokens_in_word(word)), "")
        for rest in _NEGATION.split(folded(label))[1:]
    )


_ENGLISH_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_IRREGULAR_PAST = word_set("""
    bought brought built cut found gave got kept made paid put ran rebuilt reset rewrote saw sent set shut sold split
    took undid went wrote written
""")
LOOKING = word_set("""
    analysed analyzed asked attempted began checked examined explored inspected investigated looked probed queried ran
    read reran retried reviewed scanned searched started tested tried viewed
""")
"""Verbs that say what was tried, and nothing of how it went."""
FINDING = word_set("""
    blamed caught concluded confirmed counted detected determined diagnosed discovered encountered established exposed
    flagged found got hit identified isolated learned located measured narrowed noted noticed observed pinpointed
    proved reached received reported reproduced revealed ruled saw showed spotted surfaced traced triggered uncovered
    verified
""")
"""Verbs that report a finding, which may well be a failure."""
ASKING = word_set("how if sure that what what's when where whether which who why")
"""Words that make a request a question, which a failure may answer."""

_TROUBLE = re.compile(
    r"\b(?:no|not|never|none|nothing|cannot|but|except|only|still|already|too|red|down|out of|gone|stuck|instead"
    r"|again|40[0-9]|429|50[0-4]|\d+ of \d+|pass rate"
    r"|\w+n't|un(?:able|a[uv]|succ|re[as]|defined|declared|known|supp|health)\w*|in(?:valid|suff|compat|compl)\w*"
    r"|(?:fail|error|den[iy]|refus|reject|declin|block|miss|lack|need|requir|crash|broke|abort|stopp|halt|stall|kill"
    r"|expir|exceed|exhaust|time[d ]*out|forbid|prevent|conflict|bounc|throttl|corrupt|exception|problem|partial|skipp"
    r"|await|pending|lost|absent|limit|mismatch|interrupt|exit)\w*)\b"
)
_NO_TROUBLE = re.compile(r"\b(?:with no|without(?: any)?|no|zero|0) (?:errors?|failures?|problems?|issues?)\b")


@lru_cache(maxsize=64)
def plain_words(text: str) -> list[str]:
    return _ENGLISH_WORD.findall(text.lower().replace("’", "'"))


def is_past(word: str) -> bool:
    return word in _IRREGULAR_PAST or (word.endswith("ed") and len(word) > 4 and not word.endswith("eed"))


def tells_of_trouble(label: str) -> bool:
    return _TROUBLE.search(_NO_TROUBLE.sub("", label.lower().replace("’", "'"))) is not None
