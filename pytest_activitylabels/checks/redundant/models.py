"""The two small English models behind the flag, at fixed commits so that a verdict cannot drift."""

from functools import lru_cache

import numpy as np

from .encoder import Encoder, Floats, softmax

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
ENTAILMENT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"

_ENTAILMENT_CLASS = 1
_REMEMBERED = 2**14


class MeaningModels:
    def __init__(self) -> None:
        self._embedder, self._judge = Encoder(*EMBEDDER), Encoder(*ENTAILMENT_MODEL)
        self._embedding = lru_cache(_REMEMBERED)(self._embed)
        self.entailment = lru_cache(_REMEMBERED)(self._entailment)

    def similarity(self, text: str, other: str) -> float:
        return float(self._embedding(text) @ self._embedding(other))

    def _embed(self, text: str) -> Floats:
        mean = self._embedder.states(self._embedder.tokens(text)).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))

    def _entailment(self, premise: str, hypothesis: str) -> float:
        """The chance that the premise implies the hypothesis."""
        judge = self._judge
        first, second = judge.tokens(premise), judge.tokens(hypothesis)
        # RoBERTa parts two texts with a doubled closing mark.
        state = judge.states([*first, first[-1], *second[1:]], first_only=True)
        scores = judge.dense("classifier.out_proj", np.tanh(judge.dense("classifier.dense", state)))
        return float(softmax(scores)[0, _ENTAILMENT_CLASS])
