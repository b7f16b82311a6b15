"""The `ungrounded` flag is raised by a number, a name or a change for which the prompt gives no ground."""

from functools import lru_cache

from ...corpus.prompt import HISTORY_HEADING
from ...support.secrets import secrets_in
from ..base import Check, Finding, LabelContext, Leniency, finding_of
from ..scene import scene_of
from .changes import impossible_change
from .claims import Figure, Name, claims_of
from .names import ShownNames
from .numbers import ShownNumbers


class Ungrounded(Check):
    name, rule = "ungrounded", "holds a number, version, path, identifier or change that the model was not shown"
    aspect, needs, version = "meaning", ("step",), 3
    settings_type = Leniency

    def __init__(self, settings: Leniency | None = None) -> None:
        self._only_numbers = settings is not None
        if self._only_numbers:
            self.rule = "holds a number or a version that the model was not shown"

    def __call__(self, context: LabelContext) -> Finding | None:
        if context.prompt is None:
            return None
        reasons: dict[str, str] = {}
        details = []
        for claim, doubt in _doubts(context.label, context.prompt):
            kind = "name" if isinstance(claim, Name) and claim.kind != "version" else "number"
            if kind == "number" or not self._only_numbers:
                reasons.setdefault(kind, doubt)
                details.append(claim.text)
        scene = None if self._only_numbers else scene_of(context)
        if scene and (verb := impossible_change(context.label, scene)):
            reasons["change"] = f"says “{verb}”, but no call could have changed anything"
            details.append(verb)
        return finding_of(reasons, details[0]) if details else None


def _doubts(label: str, prompt: str) -> list[tuple[Figure | Name, str]]:
    """Return each claim of the label that neither stands in the prompt nor follows from it, with the reason."""
    if not (claims := claims_of(label)):
        return []
    # Only the history differs between the prompts of a step, so the rest is read once for all of them.
    history, step = "", prompt
    if step.startswith(HISTORY_HEADING):
        history, _, step = step.partition("\n\n")
    shown, doubts = _read(step), []
    for claim in claims:
        if not (doubt := shown.doubt(claim)) or (history and _Shown(history).states(claim)):
            continue
        # A piece of a secret, once quoted alone, could not be redacted. Such a label is for `leak`.
        if not any(claim.text in it.value or it.value in claim.text for it in secrets_in(label)):
            doubts.append((claim, doubt))
    return doubts


class _Shown:
    def __init__(self, text: str) -> None:
        self._names = ShownNames(text)
        self._numbers = ShownNumbers(text)
        self._doubts: dict[Figure | Name, str | None] = {}

    def states(self, claim: Figure | Name) -> bool:
        return self._names.holds(claim) if isinstance(claim, Name) else self._numbers.states(claim)

    def doubt(self, claim: Figure | Name) -> str | None:
        """Say why the text does not support the claim, if it does not."""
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
