"""The `redundant` flag is raised on a label that an earlier one implies, as an entailment model reads the two."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import regex

from ..support.errors import InputError, missing_extra
from .base import Check, Finding, LabelContext
from .text import folded

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# The commit is fixed so that a verdict cannot drift.
_REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
_MOST_CHARACTERS = 400
# This was chosen on the two tuning sets in benchmarks/data.
_LEAST_ENTAILMENT = 0.1
_MOST_ALIKE = 2

_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


class Redundant(Check):
    name, rule = "redundant", "says nothing that an earlier label had not"
    aspect, on_by_default, at_once, version = "meaning", False, 1, 3

    def prepare(self) -> None:
        self._entailments = _load_model()

    def __call__(self, context: LabelContext) -> Finding | None:
        earlier = self._source_of(context.label, context.previous)
        return None if earlier is None else Finding(f"it says nothing that “{earlier}” had not")

    def _source_of(self, label: str, previous: Sequence[str]) -> str | None:
        if same := [earlier for earlier in previous if folded(earlier) == folded(label)]:
            return same[0]
        if not _is_readable(label) or not (candidates := _candidates(label, list(filter(_is_readable, previous)))):
            return None
        chance, earlier = max(zip(self._entailments(candidates, label), candidates, strict=True))
        return earlier if chance >= _LEAST_ENTAILMENT else None


def _is_readable(label: str) -> bool:
    """The model knows short English texts, and would only guess at others."""
    return len(label) <= _MOST_CHARACTERS and any(map(str.isalpha, label)) and not _OTHER_SCRIPT.search(label)


def _candidates(label: str, previous: list[str]) -> tuple[str, ...]:
    """The model is slow, so it reads only the earlier labels that share most words with this one, and the last."""
    words = _word_starts(label)
    alike = sorted(dict.fromkeys(reversed(previous)), key=lambda it: -len(words & _word_starts(it)))
    return tuple(dict.fromkeys([*alike[:_MOST_ALIKE], *previous[-1:]]))


@lru_cache(maxsize=4096)
def _word_starts(label: str) -> frozenset[str]:
    """The first word is left out, since labels share their opening verbs whatever they are about."""
    return frozenset(regex.findall(r"\b\w{4}", folded(label).partition(" ")[2]))


@lru_cache(maxsize=1)
def _load_model() -> Callable[[tuple[str, ...], str], list[float]]:
    """Return a function that gives the chance that each text implies another. The first use downloads the model."""
    try:
        import torch
        import transformers
    except ImportError:
        raise missing_extra("the `redundant` check", "redundant") from None
    transformers.logging.disable_progress_bar()
    try:
        classify = transformers.pipeline(
            "text-classification", model=MODEL, revision=_REVISION, dtype=torch.float32, device="cpu"
        )
    except OSError as error:
        raise InputError(f"the `redundant` check cannot load {MODEL}: {error}") from None

    @lru_cache(maxsize=2**14)
    def entailments(premises: tuple[str, ...], hypothesis: str) -> list[float]:
        # Most of the model's work is the same for each pair of a batch, so one batch is far quicker than several.
        pairs = [{"text": premise, "text_pair": hypothesis} for premise in premises]
        results = classify(pairs, batch_size=len(pairs), top_k=None, truncation=True)
        return [it["score"] for scores in results for it in scores if it["label"] == "entailment"]

    return entailments
