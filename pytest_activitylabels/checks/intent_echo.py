"""The `intent-echo` flag: a label repeats the intent or the user's message, and gives no outcome."""

from functools import lru_cache
from itertools import pairwise

import re
import regex
from ..support.text import shortened
from .context import LabelContext
from .outcomes import ASKING, FINDING, LOOKING, is_past, plain_words, tells_of_trouble
from .scene import Scene, SceneCheck
from .topics import topics_of
from .words import UNSPACED, folded, word_set

_WORD = regex.compile(rf"[{UNSPACED}]|[\w--[{UNSPACED}]]+", regex.V1)
_PERSONAL = word_set("i i'll i'm i've let let's me my need now please we you")
_PLANNING = _PERSONAL | word_set(
    "check examine find get inspect investigate look review run search see test try verify"
)
_MOST = 0.7
_FEWEST_PAIRS = 3


class IntentEcho(SceneCheck):
    name, rule = "intent-echo", "repeats the intent or the user's message, and gives no outcome"

    def reason(self, context: LabelContext, scene: Scene) -> str | None:
        label, topics = context.label, topics_of(context.label)
        for request, theirs in scene.request_topics:
            is_close = len(topics - theirs) <= 1 and (topics & theirs or not theirs)
            if is_close and (_is_empty_header(label, request, scene) if scene.calls else _is_sentence(label, request)):
                return f"only repeats “{shortened(request, 80)}”"
        return None


def _is_sentence(title: str, message: str) -> bool:
    """A title is meant to be made of the user's words, but not to be the message, or to speak as the user."""
    is_question = not ASKING.isdisjoint(plain_words(title)[:1])
    return _quotes(title, message, _MOST if is_question else 1)


def _is_empty_header(label: str, request: str, scene: Scene) -> bool:
    added = set(plain_words(label)).difference(plain_words(request), LOOKING)
    if any(is_past(word) or word in FINDING for word in added) or tells_of_trouble(" ".join(added)):
        return False
    return _quotes(label, request, _MOST) or _rewords(label, request, scene)


def _quotes(label: str, request: str, share: float) -> bool:
    """Word for word: this share of the request, or any part that still speaks in its voice."""
    ours, theirs = _pairs(label), _pairs(request)
    if (shared := len(ours & theirs)) < max(_FEWEST_PAIRS, _MOST * len(ours)):
        return False
    return shared >= share * len(theirs) or not _PERSONAL.isdisjoint(plain_words(label))


def _rewords(label: str, request: str, scene: Scene) -> bool:
    """It has the request's topics, and none that only the calls show."""
    topics, theirs, opener = topics_of(label), topics_of(request), "".join(plain_words(label)[:1])
    if not opener or not topics & theirs:
        return False
    if opener in LOOKING or opener in _PLANNING or opener.endswith("ing"):
        return 2 * len(topics & theirs) >= len(theirs) and scene.topics.isdisjoint(topics - theirs - topics_of(opener))
    # The words of a question, stated as a fact, are its answer.
    return topics == theirs and "?" not in request and ASKING.isdisjoint(plain_words(request))


@lru_cache(maxsize=1024)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(_WORD.findall(folded(text))))
