"""A generation that wrote a header is paired with the batch of tool calls that its prompt shows."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .trace import Trace

_WORD = re.compile(r"\w+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_CALLS_COMPARED, _CHARACTERS_COMPARED, _OPENING_WORDS = 12, 2000, 8
_FEWEST_WITHOUT_A_TOOL = 5
_CHARACTERS_OF_AN_ANSWER = 80
# A label is written soon after its batch. Looking further would take quadratic time on a long run.
_BATCHES_AROUND = 30


def labelled_batches(prompts: Sequence[str], batches: Sequence[dict[str, Any]], trace: Trace) -> Iterator[int | None]:
    """Yield, for each prompt, the position of the batch that it shows, or None. The batches are given as steps.

    No format links the two, and times mislead because labels are written while the agent goes on. If each prompt shows
    the batch at its own position, that settles it. Otherwise a prompt belongs to the batch that it fits best.
    """
    if not (prompts and batches):
        yield from [None] * len(prompts)
        return
    words = [_BatchWords.of(it) for it in batches]
    all_shown = [set[str]() if _shows_the_answer(it, trace) else _words(it) for it in prompts]
    if len(prompts) == len(batches) and all(map(_BatchWords.are_in, words, all_shown)):
        yield from range(len(batches))
        return
    taken: set[int] = set()
    latest = 0
    for shown in all_shown:
        near = range(max(latest - _BATCHES_AROUND, 0), min(latest + _BATCHES_AROUND, len(batches)))
        fits = {at: words[at].fit(shown) for at in near if words[at].are_in(shown)}
        best = max(fits, key=lambda at: (fits[at], at not in taken), default=None)
        if best in taken:
            # A prompt may show earlier batches too, for context.
            best = next((at for at in fits if at not in taken and words[at].opening <= shown), best)
        if best is not None:
            taken.add(latest := best)
        yield best


def _shows_the_answer(prompt: str, trace: Trace) -> bool:
    """The agent answers after its last batch, so a prompt that holds the answer is about the whole conversation."""
    last = trace.messages[-1]
    is_answer = last.role == "assistant" and not last.calls and len(last.text) > _CHARACTERS_OF_AN_ANSWER
    return is_answer and last.text[:_CHARACTERS_OF_AN_ANSWER] in prompt


class _BatchWords(NamedTuple):
    tools: set[str]
    arguments: set[str]
    opening: set[str]
    """`opening` holds the first words of each argument and result, which even a prompt that clips them will show."""
    every: set[str]

    @classmethod
    def of(cls, step: dict[str, Any]) -> "_BatchWords":
        words = cls(set(), set(), set(), set())
        for call in step["calls"][:_CALLS_COMPARED]:
            words.tools.update(_words(call["tool"]))
            arguments, result = (_WORD.findall(_plain_text(it)[:_CHARACTERS_COMPARED]) for it in _parts_of(call))
            words.arguments.update(arguments[:_OPENING_WORDS])
            words.opening.update(arguments[:_OPENING_WORDS], result[:_OPENING_WORDS])
            words.every.update(arguments, result, words.tools)
        return words

    def fit(self, shown: set[str]) -> float:
        """Count the shared words, discounted if the opening is missing, since a long result shares some by chance."""
        return len(self.every & shown) * ((1 + len(self.opening & shown)) / (1 + len(self.opening))) ** 2

    def are_in(self, shown: set[str]) -> bool:
        if 2 * len(self.tools & shown) <= len(self.tools):
            # A prompt for a title may repeat a short result by way of the answer, so it takes more to be sure.
            return len(self.opening & shown) >= max(0.9 * len(self.opening), _FEWEST_WITHOUT_A_TOOL)
        return 2 * len(self.opening & shown) >= len(self.opening) or bool(self.arguments and self.arguments <= shown)


def _parts_of(call: dict[str, Any]) -> tuple[Any, Any]:
    return call.get("input"), call.get("error", call.get("output"))


def _plain_text(value: Any) -> str:
    """Join the texts and numbers in JSON data. Keys are left out, since a builder may show arguments without them."""
    if isinstance(value, dict | list):
        return " ".join(map(_plain_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None or isinstance(value, bool) else str(value)


def _words(text: str) -> set[str]:
    """JSON's escapes are undone first, since a prompt often shows its calls as JSON."""
    return set(_WORD.findall(_ESCAPE.sub(lambda it: chr(int(it[1], 16)) if it[1] else " ", text)))
