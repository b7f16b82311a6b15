"""The `example-echo` flag: a label copies an example, or any other passage of its instruction."""

import re
from functools import lru_cache
from typing import NamedTuple

import re
import regex
from ..support.text import shortened
from .context import LabelContext
from .scene import Scene, SceneCheck
from .topics import topics_of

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
