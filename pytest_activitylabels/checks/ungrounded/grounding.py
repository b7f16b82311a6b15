"""Holding a label's claims against the text that its model was shown."""

from functools import lru_cache

from ...corpus.prompt import HISTORY_HEADING
from ...support.secrets import secrets_in
from ..base import Finding
from .claims import Figure, Name, claims_of
from .names import ShownNames
from .numbers import ShownNumbers


def first_ungrounded(label: str, prompt: str) -> Finding | None:
    """The first thing in the label that neither stands in the prompt nor follows from it."""
    if not (claims := claims_of(label)):
        return None
    # Only the history differs between the prompts of a step, so the rest is read once for all of them.
    history, step = "", prompt
    if step.startswith(HISTORY_HEADING):
        history, _, step = step.partition("\n\n")
    shown = _read(step)
    for claim in claims:
        if not (doubt := shown.doubt(claim)) or (history and _Shown(history).states(claim)):
            continue
        # A piece of a secret, once quoted alone, could not be redacted. Such a label is for `leak`.
        if not any(claim.text in it.value or it.value in claim.text for it in secrets_in(label)):
            return Finding(doubt, claim.text)
    return None


def states_all_of(text: str, label: str) -> bool:
    """Whether every number, version, path and identifier of the label stands in the text."""
    return all(_read(text).states(claim) for claim in claims_of(label))


class _Shown:
    def __init__(self, text: str) -> None:
        self._names = ShownNames(text)
        self._numbers = ShownNumbers(text)
        self._doubts: dict[Figure | Name, str | None] = {}

    def states(self, claim: Figure | Name) -> bool:
        return self._names.holds(claim) if isinstance(claim, Name) else self._numbers.states(claim)

    def doubt(self, claim: Figure | Name) -> str | None:
        """Why the text does not support the claim, if it does not."""
        if claim not in self._doubts:
            self._doubts[claim] = self._doubt(claim)
        return self._doubts[claim]

    def _doubt(self, claim: Figure | Name) -> str | None:
        if isinstance(claim, Name):
            return None if self.states(claim) else f"the {claim.kind} {claim.text} is not in the prompt"
        if self.states(claim) or self._numbers.implies(claim):
            return self._numbers.mix_up(claim)
        bound = {"floor": "a number just over ", "ceiling": "a number just under "}.get(claim.stance, "")
        return f"the prompt neither states nor implies {bound}{claim.text}"


_read = lru_cache(maxsize=2048)(_Shown)
