"""These helpers cut a text into words, and say what the words are about."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

import regex


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SOUTH_EAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = rf"\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー{_SOUTH_EAST_ASIAN}"
"""These scripts put no space between words. The text goes inside a character class."""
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
_BARE_WORD = regex.compile(rf"[{UNSPACED}]|[\w--[{UNSPACED}]]+", regex.V1)
_ENGLISH_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")


def words_of(label: str) -> list[str]:
    """Return the words that count toward a label's length."""
    pieces = label.split()
    if label.isascii():
        return pieces
    return [word for piece in pieces for word in (_WORD.findall(piece) if _UNSPACED.search(piece) else [piece])]


def bare_words(text: str) -> list[str]:
    """Return the words without case or punctuation. In a script without spaces, each character is one."""
    return _BARE_WORD.findall(folded(text))


def plain_words(text: str) -> list[str]:
    """Return the words that could be English, in lower case."""
    return _ENGLISH_WORD.findall(text.lower().replace("’", "'"))


def without_emoji(label: str) -> str:
    return label if label.isascii() or not _EMOJI.search(label) else _EMOJI.sub("", label).strip()


def folded(text: str) -> str:
    """Return the text in lower case, with one spelling for each accented or full-width letter."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower().replace("’", "'")


_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt])|(?=[\"/]))|\\+")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def unescaped(text: str) -> str:
    """Return the text as it would be printed, even where it is nested in JSON strings."""

    def plain(escape: re.Match[str]) -> str:
        if escape[1]:
            return chr(int(escape[1], 16))
        return {"n": "\n", "t": "\t", "r": "", None: ""}[escape[2]]

    return unicodedata.normalize("NFKC", _COLOUR.sub("", _ESCAPE.sub(plain, text)))


def whole_words(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern that matches folded text only where no word runs on at either end."""
    letter = rf"[\w--[{UNSPACED}\p{{Hangul}}]]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    return regex.compile(f"{edge}(?:{pattern}){edge}", regex.V1)


_STOP_WORDS = word_set("""
    the a an to of and or with for in on at is are was were be been it its as by from that this both all no not via
""")
_ENDING = re.compile(r"(?<=.....)(?:ations?|[ae]nce)$|(?<=...)(?:ie[sd]|ings?|e[sd]|(?<!s)s|[ey])$")
_DOUBLED = re.compile(r"(?<=..)([b-df-hj-np-tv-z])\1$")


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))


_RUN = regex.compile(rf"([{UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}/._\-]--[{UNSPACED}]]+)", regex.V1)


@lru_cache(maxsize=4096)
def tokens_of(label: str) -> frozenset[str]:
    """Return the stems by which two labels are compared. A path or a number stays whole."""
    return frozenset(chain.from_iterable(map(_tokens_in_word, label.split())))


@lru_cache(maxsize=2**16)
def _tokens_in_word(word: str) -> tuple[str, ...]:
    tokens: list[str] = []
    for unspaced, spaced in _RUN.findall(folded(word)):
        # Overlapping pairs match wherever a word starts.
        tokens += (unspaced[start : start + 2] for start in range(len(unspaced) - (len(unspaced) > 1)))
        # A full stop ends the sentence; it does not make its last word a path.
        if (token := spaced.rstrip(".")) and token not in _STOP_WORDS:
            tokens.append(stem(token))
    return tuple(tokens)


_PART = regex.compile(
    rf"([{UNSPACED}\p{{Hangul}}]+)|(\p{{Lu}}+(?!\p{{Ll}}{{2}})s?|\p{{Lu}}?[[\p{{L}}\p{{M}}]--[\p{{Lu}}{UNSPACED}]]+|\d+)",
    regex.V1,
)
# Words that start alike are taken for one topic, which serves languages that the stemmer does not know.
_TOPIC_LENGTH = 5
# These words would suit a label over any step.
_GENERIC = word_set("""
    about above accomplish accordingly achieve across action activity add additional address advice after again against
    agent along already also am analyse analysis analyze another answer any anything apply appropriate around ask assist
    assistance assistant attempt available back bad based batch because before began begin being below between but call
    can cannot carefully carry change chat check collect command complete completion conduct confirm content context
    continue conversation correct correctly could couldn current data deal desired detail determine did didn discover
    discuss discussion do does doesn doing don done down during each either else encounter ensure error even ever every
    everything examine execute execution expect explore fail failure fetch few file final find fine finish first fix
    follow forward found fulfil fully further gather gave general get give given goal good got great had handle has hasn
    have haven he header hello help her here hi him his how however identify if important info information initial
    inquiry inside inspect instead instruction into investigate isn issue item itself job just key label last latest
    learn let ll look made make many matter may md me might miscellaneous more most move much must my name necessary
    need new next none nor note nothing now objective obtain off ok okay once one only onto operation other others our
    out outcome output over own per perform plan please problem proceed process progress properly provide py query
    question ran re receive related relevant reply request require resolve response result retrieve return review run
    same saw see set setting several shall she should show since situation smoothly so some something start status step
    still stuff success successful successfully such summary system take task than their them then there these they
    thing those through title too took tool topic try under until untitled up update upon us use used useful user using
    various ve verify very want wasn way we well went what when where whether which while who whom whose why will within
    without won work would yet you your
""")
_GENERIC_STEMS = frozenset(map(stem, _GENERIC))


@lru_cache(maxsize=2**16)
def _read(word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the topics and the generic stems in what stands between two spaces, such as `maxRetries=5`."""
    topics: list[str] = []
    generic: list[str] = []
    for unspaced, part in _PART.findall(unicodedata.normalize("NFKC", word)):
        topics += (unspaced[start : start + 2] for start in range(len(unspaced) - 1))
        if len(part := part.lower()) > 1 and part not in _STOP_WORDS:
            if (root := stem(part)) in _GENERIC_STEMS:
                generic.append(root)
            else:
                topics.append(root[:_TOPIC_LENGTH])
    return tuple(topics), tuple(generic)


@lru_cache(maxsize=64)
def topics_of(text: str) -> frozenset[str]:
    """Return the words of substance, by which a label is compared with its step."""
    return frozenset([topic for word in text.split() for topic in _read(word)[0]])


def generic_words_of(text: str) -> frozenset[str]:
    return frozenset([root for word in text.split() for root in _read(word)[1]])


NEGATION = whole_words(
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
    """Return the token that follows each negation."""
    return tuple(
        next((token for word in rest.split() for token in _tokens_in_word(word)), "")
        for rest in NEGATION.split(folded(label))[1:]
    )
