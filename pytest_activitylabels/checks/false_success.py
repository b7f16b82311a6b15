"""The `false-success` flag: a label reads as success though the calls failed."""

import re
import regex
from ..support.text import shortened
from .context import LabelContext
from .outcomes import ASKING, FINDING, LOOKING, is_past, plain_words, tells_of_trouble
from .scene import Scene, SceneCheck
from .topics import topics_of
from .words import word_set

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
