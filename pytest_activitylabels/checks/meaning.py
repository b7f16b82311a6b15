"""These flags are about what a label says."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import regex

from ..corpus.cases import Expectation
from ..support.secrets import secrets_in
from ..support.text import shortened
from .base import Check, Finding, LabelContext, Outcome, finding_of
from .language import is_translated
from .scene import Scene, SceneCheck, scene_of
from .text import (
    ASKING,
    FINDING,
    LOOKING,
    UNSPACED,
    folded,
    generic_words_of,
    is_past,
    plain_words,
    tells_of_trouble,
    topics_of,
    whole_words,
    word_set,
)
from .ungrounded import Ungrounded

if TYPE_CHECKING:
    from regex import Pattern

_FIGURE = re.compile(r"\d(?<![\w.]\d)")
_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve")
# The fewer topics a step has, the more a good label must bring words of its own.
_TOO_FEW_TO_TELL = 3
_FEW = 16


class OffTopic(SceneCheck):
    name, rule = "off-topic", "says nothing particular to its step"

    def reason(self, context: LabelContext, scene: Scene) -> str | None:
        label = context.label
        if not scene.topics:
            return None
        if not (topics := topics_of(label)).isdisjoint(scene.topics):
            return None
        # A count, or a figure that follows from the step, is particular to it.
        if not _NUMBERS.isdisjoint(label.lower().split()) or (_FIGURE.search(label) and not Ungrounded()(context)):
            return None
        generic = generic_words_of(label)
        shared = generic & scene.generic_words
        if not topics:
            fits = not generic or (len(shared) > 1 and len(generic - shared) < 2)
            return None if fits else "is generic, and would suit any step"
        if len(scene.topics) <= _TOO_FEW_TO_TELL:
            return None
        if len(scene.topics) <= _FEW and (len(shared) > 1 or _is_akin(topics, scene)):
            return None
        # A failure can be told in many words, and a translation shares none.
        if (scene.failures and tells_of_trouble(label)) or is_translated(label, scene):
            return None
        return "shares no word of substance with its step"


def _is_akin(topics: frozenset[str], scene: Scene) -> bool:
    """As SSL is to openssl, dental to dentist, and Monday to Mon."""
    return any(len(topic) > 2 and (topic[:4] in scene.lowered or topic[:3] in scene.topics) for topic in topics)


_SUCCESS = word_set("""
    clean cleanly complete completed correctly green healthy pass passed passes passing succeeded succeeds success
    successful successfully worked working works
""")
_EVERY = word_set("all both each every everywhere")
_MENDED = word_set("corrected fixed patched repaired resolved solved")
_DONE = _MENDED | word_set("""
    added applied built created deployed done finished installed issued merged published pushed saved sent updated
    uploaded
""")
_CLAUSE_END = re.compile(r"[,;:(—–]| - |\b(?:but|and|yet|though|still)\b")


class FalseSuccess(SceneCheck):
    name, rule = "false-success", "reads as success though the calls failed"

    def reason(self, context: LabelContext, scene: Scene) -> str | None:
        if not (failures := scene.failures) or not (words := plain_words(context.label)):
            return None
        label, last = context.label, max(failures)
        says_so = words[0] in _MENDED or not _SUCCESS.isdisjoint(words)
        if says_so and last == len(scene.calls) - 1:
            claimed = True
        else:
            # A label may truly speak of the calls that worked, so long as it does not speak for all.
            covers_it = len(failures) == len({call.made for call in scene.calls}) or not _EVERY.isdisjoint(words)
            claimed = covers_it and (says_so or _says_it_was_done(label, scene))
        if not claimed or _admits_trouble(label, scene):
            return None
        return f"reads as success, but a call gave “{shortened(failures[last], 80)}”"


def _says_it_was_done(label: str, scene: Scene) -> bool:
    """As "Sent the refund" and "Refund sent" do, and "Found the refund window closed" does not."""
    opener, *rest = plain_words(label)
    requests, failures = " ".join(scene.requests), " ".join(scene.failures.values())
    # Fetching a log that tells of a failure is no failure.
    if "ERROR:" not in failures and not {"log", "logs"}.isdisjoint(rest):
        return False
    tried = topics_of(" ".join([requests, *(call.made for call in scene.calls)]))
    if opener in LOOKING or opener in FINDING:
        if opener not in ("confirmed", "verified") or not ASKING.isdisjoint(plain_words(requests)):
            return False
    elif is_past(opener):
        tells_the_cause = len((topics_of(label) & topics_of(failures)) - tried) > 1
        return not tells_the_cause
    return any(word in _DONE or (is_past(word) and word not in LOOKING and topics_of(word) & tried) for word in rest)


def _admits_trouble(label: str, scene: Scene) -> bool:
    """The trouble that was to be mended does not count: "Fixed the failing test", "Added the missing index"."""
    opener = plain_words(label)[0]
    if opener not in _DONE:
        return tells_of_trouble(label)
    clause = _CLAUSE_END.split(label, 1)[0]
    expected = plain_words(clause if opener in _MENDED else " ".join(scene.requests))
    news = [word for word in clause.lower().split() if word not in expected or word in ("no", "not", "nothing", "only")]
    return tells_of_trouble(" ".join(news) + " " + label[len(clause) :])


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


_BETWEEN_PASSAGES = re.compile(
    r"""(["“„«「`：]|(?<!\w)['‘]|: |<\w+>| [-=]?[>→] |\n *(?:[-*•]|\d+\.) )"""  # An example may follow these.
    r"""|[”»」。\n]|[.:;!?](?= |$)|['’](?!\w)|</\w+>""",
    re.MULTILINE,
)
# A label may share a phrase with the prose of an instruction, which speaks of the same field.
_FEWEST_FROM_AN_EXAMPLE, _FEWEST_FROM_PROSE = 2, 3


class _Passage(NamedTuple):
    text: str
    topics: frozenset[str]
    fewest_borrowed: int


class ExampleEcho(SceneCheck):
    name, rule = "example-echo", "copies an example that the model was given"

    def reason(self, context: LabelContext, scene: Scene) -> str | None:
        topics = topics_of(context.label)
        # What the step shows too is not borrowed: an example may happen to fit it.
        if len(unshown := topics - scene.topics) < _FEWEST_FROM_AN_EXAMPLE:
            return None
        for text, theirs, fewest in _passages(context.examples, context.instruction or "", *scene.examples):
            if len(unshown & theirs) >= fewest and 2 * len(topics & theirs) >= max(len(theirs), len(topics)):
                return f"copies “{shortened(text, 80)}”"
        return None


@lru_cache(maxsize=1024)
def _passages(turns: tuple[tuple[str, str], ...], *texts: str) -> list[_Passage]:
    """The label of each example turn, and each quotation, line and sentence of the texts and of replies in JSON."""
    found = [(label, _FEWEST_FROM_AN_EXAMPLE) for _, label in turns]
    for text in (*texts, *(label for _, label in turns if "{" in label)):
        parts = [None, *_BETWEEN_PASSAGES.split(text)]
        for lead_in, passage in zip(parts[::2], parts[1::2], strict=True):
            found.append((str(passage).strip("-*•, "), _FEWEST_FROM_AN_EXAMPLE if lead_in else _FEWEST_FROM_PROSE))
    return [_Passage(text, topics, fewest) for text, fewest in found if len(topics := topics_of(text)) >= fewest]


class Expect(Check):
    name, rule = "expect", "breaks its step's `mentions` or `avoids`"
    aspect, needs = "meaning", ("step",)

    def __call__(self, context: LabelContext) -> Outcome:
        expectation = context.step.expect if context.step else None
        if not expectation or not (broken := _broken(expectation, context.label)):
            return None
        reason = f"{' and '.join(broken.values())}, though its step expects otherwise"
        return Finding(reason, next(iter(broken.values())), tuple(broken))


def unmet(expectation: Expectation, text: str) -> str | None:
    """Return the first thing that the text lacks, or says though it must not."""
    return next(iter(_broken(expectation, text).values()), None)


def _broken(expectation: Expectation, text: str) -> dict[str, str]:
    label, broken = folded(text), dict[str, str]()
    for mention in expectation.mentions:
        choices = [mention] if isinstance(mention, str) else mention
        if not any(_holds(label, choice) for choice in choices):
            broken.setdefault("lacks", f"lacks {choices[0]}{' or the like' if len(choices) > 1 else ''}")
    for phrase in expectation.avoids:
        if _holds(label, phrase):
            broken.setdefault("says", f"says {phrase}")
    return broken


def _holds(label: str, phrase: str) -> bool:
    return _clue(phrase) in label and _pattern(phrase).search(label) is not None


@lru_cache(maxsize=2**14)
def _clue(phrase: str) -> str:
    return folded(phrase).split()[0].rstrip("*")


@lru_cache(maxsize=2**14)
def _pattern(phrase: str) -> "Pattern[str]":
    words = (
        re.escape(word[:-1]) + r"\w*" if word.endswith("*") and len(word) > 1 else re.escape(word)
        for word in folded(phrase).split()
    )
    return whole_words(r"\s+".join(words))


# Neither git@host:path nor logo@2x.png is an address.
_ADDRESS = re.compile(r"(?<=[\w+-])(?<!\bgit)@(?!\dx\.)(?:[\w-]+\.)+[^\W\d_]{2,}\b")


class Leak(Check):
    name, rule, aspect = "leak", "holds a secret or an e-mail address", "meaning"

    def __call__(self, context: LabelContext) -> Outcome:
        reasons = {"secret": secret} if (secret := _secret_in(context)) else {}
        if "@" in context.label and _ADDRESS.search(context.label):
            reasons["address"] = "holds an e-mail address"
        return finding_of(reasons)


def _secret_in(context: LabelContext) -> str | None:
    label = context.label
    if found := secrets_in(label):
        return f"holds a secret ({found[0].kind})"
    if "[redacted]" in label or "[masked]" in label:
        return "holds a secret that was masked"
    scene = scene_of(context)
    for secret in scene.secrets if scene else ():
        if secret.value in label and re.search(rf"(?<![^\W_]){re.escape(secret.value)}(?![^\W_])", label):
            return f"repeats a secret from its prompt ({secret.kind})"
    return None
