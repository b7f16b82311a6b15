"""The `off-topic` flag: a label says nothing particular to its step."""

import re
import regex
from .context import LabelContext
from .language import is_translated
from .outcomes import tells_of_trouble
from .scene import Scene, SceneCheck
from .topics import generic_words_of, topics_of
from .ungrounded import Ungrounded
from .words import word_set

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
