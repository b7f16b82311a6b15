"""BERT's and RoBERTa's architecture, as an ONNX graph."""

from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from ...models.local.graph import CONTRIB, Graph


class EncoderGraph(Graph):
    """Maps one text's tokens to class probabilities if the model is a classifier, else to their mean state."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        self._size = config["hidden_size"]
        self._classifies = config["model_type"] == "roberta"
        self._prefix = "roberta." if self._classifies else ""

    def _build(self) -> tuple[list[ValueInfoProto], list[ValueInfoProto]]:
        state = self._embeddings()
        for layer in range(self._config["num_hidden_layers"]):
            state = self._layer(f"{self._prefix}encoder.layer.{layer}", state)
        if self._classifies:
            first = self._node("Gather", state, self._constant(np.array(0, np.int64)), axis=1)
            pooled = self._node("Tanh", self._dense("classifier.dense", first, self._size, self._size))
            scores = self._dense("classifier.out_proj", pooled, len(self._config["id2label"]), self._size)
            result = self._node("Softmax", scores)
        else:
            result = self._node("ReduceMean", state, self._constant(np.array([1], np.int64)), keepdims=0)
        self._nodes.append(helper.make_node("Identity", [result], ["result"]))
        declare = helper.make_tensor_value_info
        inputs = [declare(name, TensorProto.INT64, [1, "tokens"]) for name in ("word", "position")]
        return inputs, [declare("result", TensorProto.FLOAT, [1, "values"])]

    def _embeddings(self) -> str:
        module, config = f"{self._prefix}embeddings", self._config
        words, positions, types = (
            self._weights.read(f"{module}.{kind}_embeddings", config[rows], self._size)
            for kind, rows in (
                ("word", "vocab_size"),
                ("position", "max_position_embeddings"),
                ("token_type", "type_vocab_size"),
            )
        )
        # RoBERTa counts positions from after its padding token.
        first = config["pad_token_id"] + 1 if self._classifies else 0
        word = self._node(
            "Cast", self._node("Gather", self._constant(words.astype(np.float16)), "word"), to=TensorProto.FLOAT
        )
        return self._normalised_sum(
            module, word, self._node("Gather", self._constant(positions[first:] + types[0]), "position")
        )

    def _layer(self, module: str, state: str) -> str:
        size, wide = self._size, self._config["intermediate_size"]
        parts = [
            self._dense(f"{module}.attention.self.{name}", state, size, size) for name in ("query", "key", "value")
        ]
        attended = self._node(
            "MultiHeadAttention", *parts, domain=CONTRIB, num_heads=self._config["num_attention_heads"]
        )
        mixed = self._dense(f"{module}.attention.output.dense", attended, size, size)
        state = self._normalised_sum(f"{module}.attention.output", state, mixed)
        widened = self._node("Gelu", self._dense(f"{module}.intermediate.dense", state, wide, size))
        return self._normalised_sum(
            f"{module}.output", state, self._dense(f"{module}.output.dense", widened, size, wide)
        )

    def _dense(self, module: str, state: str, rows: int, columns: int) -> str:
        bias = self._constant(self._weights.read(module, rows, part="bias"))
        return self._node("Add", self._project(state, self._weights.read(module, rows, columns)), bias)

    def _normalised_sum(self, module: str, *terms: str) -> str:
        scale, shift = (
            self._constant(self._weights.read(f"{module}.LayerNorm", self._size, part=part))
            for part in ("weight", "bias")
        )
        return self._node(
            "LayerNormalization", self._node("Add", *terms), scale, shift, epsilon=self._config["layer_norm_eps"]
        )
