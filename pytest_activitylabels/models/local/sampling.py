"""Drawing a request's tokens from a random stream of its own."""

import hashlib
import json
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from ..protocol import Request


class Sampler:
    def __init__(self, request: Request, recommended: dict[str, float]) -> None:
        settings = recommended | request.sampling
        self._temperature = float(settings.get("temperature", 1))
        self._top_k = int(settings.get("top_k", 0))
        self._top_p = float(settings.get("top_p", 1))
        # Seeded by the sample number alone, every chain of a sample would have the same luck.
        identity = asdict(request) | {"sampling": [self._temperature, self._top_k, self._top_p]}
        seed = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()
        self._random = np.random.default_rng(int.from_bytes(seed))

    def choose(self, logits: NDArray[np.float32]) -> int:
        """Apply the temperature, then top_k, then top_p, and draw."""
        if self._temperature == 0:
            return int(logits.argmax())
        weights = np.exp((logits - logits.max()).astype(np.float64) / self._temperature)
        if 0 < self._top_k < len(weights):
            weights[logits < np.partition(logits, -self._top_k)[-self._top_k]] = 0
        total = weights.sum()
        # Tokens below this weight cannot add up to what top_p leaves out, so they need no sorting.
        candidates = np.flatnonzero(weights >= min(1, (1 - self._top_p) * total / len(weights)))
        if self._top_p < 1:
            candidates = candidates[np.argsort(-weights[candidates], kind="stable")]
            candidates = candidates[: weights[candidates].cumsum().searchsorted(self._top_p * total) + 1]
        cumulative = weights[candidates].cumsum()
        return int(candidates[cumulative.searchsorted(self._random.random() * cumulative[-1], side="right")])
