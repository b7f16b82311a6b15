"""What a text is about: its words, less grammar and less those that would suit any step."""

from functools import cache, lru_cache

import re
import regex
from .words import UNSPACED, folded, word_set

_PART = regex.compile(
    rf"([{UNSPACED}\p{{Hangul}}]+)|(\p{{Lu}}+(?!\p{{Ll}}{{2}})s?|\p{{Lu}}?[[\p{{L}}\p{{M}}]--[\p{{Lu}}{UNSPACED}]]+|\d+)", regex.V1,
)
_ENDING = re.compile(r"(?<=...)(?:ie[sd]|ings?|e[sd]|(?<!s)s|[ey])$")
_DOUBLED = re.compile(r"(?<=..)([b-df-hj-np-tv-z])\1$")
_TOPIC_LENGTH = 5
"""Words that start alike are taken for one word, which serves most languages in place of a stemmer."""


def _stem(word: str) -> str:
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
    return frozenset(map(_stem, _GENERIC))


@lru_cache(maxsize=2**16)
def _read(word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The topics and the generic stems in what stands between two spaces, such as `maxRetries=5`."""
    topics: list[str] = []
    generic: list[str] = []
    for unspaced, part in _PART.findall(word):
        topics += (unspaced[start : start + 2] for start in range(len(unspaced) - 1))
        if len(part := folded(part)) > 1 and part not in _GRAMMAR:
            if (stem := _stem(part)) in _generic_stems():
                generic.append(stem)
            else:
                topics.append(stem[:_TOPIC_LENGTH])
    return tuple(topics), tuple(generic)


@lru_cache(maxsize=64)
def topics_of(text: str) -> frozenset[str]:
    return frozenset([topic for word in text.split() for topic in _read(word)[0]])


def generic_words_of(text: str) -> frozenset[str]:
    return frozenset([stem for word in text.split() for stem in _read(word)[1]])
