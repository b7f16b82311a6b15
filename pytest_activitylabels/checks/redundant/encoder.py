"""A BERT-style encoder in NumPy. Labels are so short that a runtime and a conversion would gain little."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from ...files import read_text
from ...models.local.store import pinned_file

Floats = NDArray[np.float32]

_MOST_TOKENS = 256


class Encoder:
    def __init__(self, repository: str, revision: str) -> None:
        config = json.loads(read_text(pinned_file(repository, revision, "config.json")))
        self._tokenizer = Tokenizer.from_str(read_text(pinned_file(repository, revision, "tokenizer.json"))).compile()
        weights = load_file(pinned_file(repository, revision, "model.safetensors"))
        self._weights: dict[str, Floats] = {name.removeprefix("roberta."): it for name, it in weights.items()}
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._first_position = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0

    def tokens(self, text: str) -> list[int]:
        """With the marks that open and close a text."""
        return list(self._tokenizer.encode(text, padding=None, truncation=None).ids)[:_MOST_TOKENS]

    def states(self, tokens: list[int], *, first_only: bool = False) -> Floats:
        """A row for each token, or for the first alone."""
        tables = (self._weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type"))
        words, positions, types = tables
        state = words[tokens] + positions[self._first_position :][: len(tokens)] + types[0]
        state = self._normalised("embeddings", state)
        for layer in range(self._layers):
            module = f"encoder.layer.{layer}"
            asking = state[:1] if first_only and layer == self._layers - 1 else state
            attended = self.dense(f"{module}.attention.output.dense", self._attention(module, asking, state))
            state = self._normalised(f"{module}.attention.output", asking + attended)
            wide = _gelu(self.dense(f"{module}.intermediate.dense", state))
            state = self._normalised(f"{module}.output", state + self.dense(f"{module}.output.dense", wide))
        return state

    def dense(self, module: str, state: Floats) -> Floats:
        return (self._weights[f"{module}.weight"] @ state.T).T + self._weights[f"{module}.bias"]

    def _attention(self, module: str, asking: Floats, state: Floats) -> Floats:
        queries, keys, values = (
            self.dense(f"{module}.attention.self.{name}", rows).reshape(len(rows), self._heads, -1).swapaxes(0, 1)
            for name, rows in (("query", asking), ("key", state), ("value", state))
        )
        shares = softmax(queries @ keys.swapaxes(1, 2) * keys.shape[2] ** -0.5)
        return (shares @ values).swapaxes(0, 1).reshape(asking.shape)

    def _normalised(self, module: str, state: Floats) -> Floats:
        centred = state - state.mean(axis=1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(axis=1, keepdims=True) + self._epsilon)
        scale, shift = (self._weights[f"{module}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(centred / spread * scale + shift)


def softmax(scores: NDArray[Any]) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def _gelu(x: Floats) -> Floats:
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978846 * x * (1 + 0.044715 * x * x))))
