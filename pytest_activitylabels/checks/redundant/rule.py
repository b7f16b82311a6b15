"""A label is redundant when an earlier one implies each of its clauses. Similarity picks those to ask about."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from ..text import folded
from ..ungrounded.grounding import states_all_of
from .clauses import acts, as_sentence, claims_in, clauses_of, closing_check, only_looks
from .models import MeaningModels


class _Least(NamedTuple):
    similarity: float
    entailment: float


# Chosen on the two tuning sets in benchmarks/data.
_FOR_ONE_CLAUSE = _Least(similarity=0.35, entailment=0.1)
_FOR_SEVERAL = _Least(similarity=0.48, entailment=0.3)
_LEAST_FOR_A_RESULT = 0.02
_LEAST_FOR_ITS_CHECK = 0.8
_CANDIDATES = 2

_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


class Repeats:
    def __init__(self) -> None:
        self._models = MeaningModels()

    def source_of(self, label: str, previous: Sequence[str]) -> str | None:
        """The earlier label that says all that this one does."""
        if not label.strip():
            return None
        if same := [earlier for earlier in previous if folded(earlier) == folded(label)]:
            return same[0]
        candidates = [earlier for earlier in set(previous) if _may_imply(earlier, label)]
        ranked = sorted(((self._models.similarity(it, label), it) for it in candidates), reverse=True)
        for similarity, earlier in ranked[:_CANDIDATES]:
            least = _FOR_ONE_CLAUSE if len(clauses_of(earlier)) == len(clauses_of(label)) == 1 else _FOR_SEVERAL
            implied = (self._implies(earlier, claim, least.entailment) for claim in claims_in(label, earlier))
            if similarity >= least.similarity and all(implied):
                return earlier
        return None

    def _implies(self, earlier: str, claim: str, least: float) -> bool:
        entailment, sentence = self._models.entailment, as_sentence(claim)
        chance = entailment(as_sentence(*clauses_of(earlier)), sentence)
        if chance >= least:
            return True
        # "It accepts writes" only spells out "checked write access". The model sees that the other way round.
        check = closing_check(earlier)
        return (
            check is not None and chance >= _LEAST_FOR_A_RESULT and entailment(sentence, check) >= _LEAST_FOR_ITS_CHECK
        )


def _may_imply(earlier: str, label: str) -> bool:
    claims = claims_in(label, earlier)
    if _OTHER_SCRIPT.search(earlier + label) or not claims or not clauses_of(earlier):  # The models would only guess.
        return False
    # Fixing what was found is news, though the model often takes one for the other.
    return not (only_looks(earlier) and any(map(acts, claims))) and states_all_of(earlier, label)
