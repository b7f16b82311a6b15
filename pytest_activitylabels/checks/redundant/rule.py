"""A label is redundant when an earlier one implies it. Similarity only picks which earlier ones to ask about."""

import regex

from ..context import LabelContext
from ..ungrounded import states_all_of
from ..words import folded
from .models import MeaningModels

# Chosen on benchmarks/data/redundant-tuning.yaml.
_LEAST_SIMILARITY = 0.35
_LEAST_ENTAILMENT = 0.1
_CANDIDATES = 2

# These report a finding, and which of them opens a label makes no difference to it.
_FINDING = regex.compile(
    r"(?:found|confirmed|verified|checked|identified|spotted|showed|saw|located|measured|counted|discovered"
    r"|observed|noticed|detected|determined|established|learned)\s+(?:that\s+)?",
    regex.IGNORECASE,
)
_OTHER_REPORTS = ("traced", "pinned", "failed", "ruled", "narrowed")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


class RedundancyCheck:
    def __init__(self) -> None:
        self._models = MeaningModels()

    def __call__(self, context: LabelContext) -> bool:
        label = context.label
        if not label.strip():
            return False
        if folded(label) in map(folded, context.previous):
            return True
        candidates = [earlier for earlier in set(context.previous) if _may_imply(earlier, label)]
        ranked = sorted(((self._models.similarity(it, label), it) for it in candidates), reverse=True)
        return any(
            self._models.entailment(_as_sentence(earlier), _as_sentence(label)) >= _LEAST_ENTAILMENT
            for similarity, earlier in ranked[:_CANDIDATES]
            if similarity >= _LEAST_SIMILARITY
        )


def _may_imply(earlier: str, label: str) -> bool:
    if _OTHER_SCRIPT.search(earlier + label):  # The models would only guess.
        return False
    opener = label.split()[0].lower()
    acts = not _FINDING.match(label) and opener not in _OTHER_REPORTS and opener.endswith("ed")
    # Fixing what was found is news, though the model often takes one for the other.
    return not (acts and _FINDING.match(earlier)) and states_all_of(earlier, label)


def _as_sentence(label: str) -> str:
    """The entailment model was trained on whole sentences."""
    text = label.strip().rstrip(".")
    finding = _FINDING.match(text)
    return f"We found {text[finding.end() :]}." if finding else f"We {text[:1].lower()}{text[1:]}."
