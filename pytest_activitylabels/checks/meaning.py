"""These flags ask whether a label is about its own step, says what was expected, and keeps secrets."""

import re
from functools import lru_cache
from typing import NamedTuple

import regex

from ..corpus.cases import Expectation
from ..support.secrets import secrets_in
from ..support.text import shortened
from .base import Check, Finding, LabelContext, Outcome, finding_of
from .language import is_translated
from .outcome import tells_of_trouble
from .scene import Scene, SceneCheck, rules_of, scene_of
from .text import folded, generic_words_of, topics_of, whole_words, word_set
from .ungrounded import Ungrounded

_FIGURE = re.compile(r"\d(?<![\w.]\d)")
_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve")
# The fewer topics a step has, the more a good label must bring words of its own.
_TOO_FEW_TO_TELL = 3
_FEW = 16


class OffTopic(SceneCheck):
    name, rule, version = "off-topic", "says nothing particular to its step", 2

    def examine(self, context: LabelContext, scene: Scene) -> Outcome:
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
            return None if fits else Finding("is generic, and would suit any step")
        if len(scene.topics) <= _TOO_FEW_TO_TELL:
            return None
        if len(scene.topics) <= _FEW and (len(shared) > 1 or _is_akin(topics, scene)):
            return None
        # A failure or an empty result can be told in many words, and a translation shares none.
        came_to_nothing = scene.failures or any(call.result in ("[]", "{}") for call in scene.calls[-1:])
        if (came_to_nothing and tells_of_trouble(label)) or is_translated(label, scene):
            return None
        return Finding("shares no word of substance with its step")


def _is_akin(topics: frozenset[str], scene: Scene) -> bool:
    """A topic is akin to the step as SSL is to openssl, dental to dentist, and Monday to Mon."""
    return any(len(topic) > 2 and (topic[:4] in scene.lowered or topic[:3] in scene.topics) for topic in topics)


_BETWEEN_PASSAGES = re.compile(
    r"""(["“„«「`：]|(?<!\w)['‘]|: |<\w+>| [-=]?[>→] |\n *(?:[-*•]|\d+\.) )"""  # An example may follow these.
    r"""|[”»」。\n]|[.:;!?](?= |$)|['’](?!\w)|</\w+>""",
    re.MULTILINE,
)
_EXAMPLES_SECTION = re.compile(r"(?im)^[#*< ]*(?:\w+[ _])?examples?\b.{0,20}\n+((?:[^\n#].*\n*)+)")
# A label may share a phrase with the prose of an instruction, which speaks of the same field.
_FEWEST_FROM_AN_EXAMPLE, _FEWEST_FROM_PROSE = 2, 3


class _Passage(NamedTuple):
    text: str
    topics: frozenset[str]
    fewest_borrowed: int


class ExampleEcho(SceneCheck):
    name, rule, version = "example-echo", "copies an example that the model was given", 2

    def examine(self, context: LabelContext, scene: Scene) -> Outcome:
        topics = topics_of(context.label)
        # What the step shows too is not borrowed: an example may happen to fit it.
        if len(unshown := topics - scene.topics) < _FEWEST_FROM_AN_EXAMPLE:
            return None
        for text, theirs, fewest in _passages(context.examples, rules_of(context)):
            if len(unshown & theirs) >= fewest and 2 * len(topics & theirs) >= max(len(theirs), len(topics)):
                return Finding(f"copies “{shortened(text, 80)}”")
        return None


@lru_cache(maxsize=1024)
def _passages(turns: tuple[tuple[str, str], ...], rules: str) -> list[_Passage]:
    """Return each example turn's label, and each quotation, line and sentence of the rules and of JSON replies."""
    found = [(label, _FEWEST_FROM_AN_EXAMPLE) for _, label in turns]
    for section in _EXAMPLES_SECTION.findall(rules):
        lines = section.partition("\n</example")[0].splitlines()
        found += [
            (line.strip("-*•, "), _FEWEST_FROM_AN_EXAMPLE) for line in lines if not _BETWEEN_PASSAGES.search(line)
        ]
    for text in (rules, *(label for _, label in turns if "{" in label)):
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
def _pattern(phrase: str) -> "regex.Pattern[str]":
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
