"""Llama's architecture, as an ONNX graph."""

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, ValueInfoProto, helper

from .decoder import cache_names
from .graph import CONTRIB, Graph
from .settings import Architecture, Rope


def rotary_angles(architecture: Architecture) -> NDArray[np.float64]:
    """The angle by which each position turns each pair of a head's values."""
    rope = architecture.rope_scaling or architecture.rope_parameters or Rope()
    size = architecture.head_size
    frequencies = (rope.rope_theta or architecture.rope_theta) ** -(np.arange(0, size, 2) / size)
    if rope.rope_type == "linear":
        frequencies /= rope.factor
    elif rope.rope_type == "llama3":
        turns = rope.original_max_position_embeddings * frequencies / (2 * np.pi)
        kept = np.interp(turns, [rope.low_freq_factor, rope.high_freq_factor], [0, 1])
        frequencies *= kept + (1 - kept) / rope.factor
    return np.outer(np.arange(architecture.max_position_embeddings), frequencies)


class LlamaGraph(Graph):
    """Maps tokens [sequence, token] to the logits that follow each sequence, and extends their caches."""

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture

    def _build(self) -> tuple[list[ValueInfoProto], list[ValueInfoProto]]:
        model = self._architecture
        table = (model.vocab_size, model.hidden_size)
        angles = rotary_angles(model)
        rotations = [self._constant(turn(angles).astype(np.float32)) for turn in (np.cos, np.sin)]
        embeddings = self._constant(self._weights.read("model.embed_tokens", *table).astype(np.float16))
        state = self._node("Cast", self._node("Gather", embeddings, "tokens"), to=TensorProto.FLOAT)
        for layer in range(model.num_hidden_layers):
            state = self._node("Add", state, self._attention(layer, state, rotations))
            state = self._node("Add", state, self._feed_forward(layer, state))
        last = self._node("Gather", state, self._constant(np.array(-1, np.int64)), axis=1)
        head = self._weights.read("model.embed_tokens" if model.tie_word_embeddings else "lm_head", *table)
        logits = self._project(self._normalise("model.norm", last), head)
        self._nodes.append(helper.make_node("Identity", [logits], ["logits"]))

        declare = helper.make_tensor_value_info
        cache_shape: list[str | int] = ["sequences", model.cached_heads, "capacity", model.head_size]
        caches = [names for layer in range(model.num_hidden_layers) for names in cache_names(layer)]
        inputs = [
            declare("tokens", TensorProto.INT64, ["sequences", "tokens"]),
            declare("last_positions", TensorProto.INT32, ["sequences"]),
            declare("longest", TensorProto.INT32, [1]),
            *(declare(past, TensorProto.FLOAT, cache_shape) for past, _ in caches),
        ]
        outputs = [
            declare("logits", TensorProto.FLOAT, ["sequences", model.vocab_size]),
            *(declare(present, TensorProto.FLOAT, cache_shape) for _, present in caches),
        ]
        return inputs, outputs

    def _attention(self, layer: int, state: str, rotations: list[str]) -> str:
        model, module = self._architecture, f"model.layers.{layer}"
        queries, cached = model.num_attention_heads * model.head_size, model.cached_heads * model.head_size
        matrices = [
            self._weights.read(f"{module}.self_attn.{name}_proj", rows, model.hidden_size)
            for name, rows in (("q", queries), ("k", cached), ("v", cached))
        ]
        packed = self._project(self._normalise(f"{module}.input_layernorm", state), np.concatenate(matrices))
        past, present = zip(*cache_names(layer), strict=True)
        attended = f"attended{layer}"
        self._nodes.append(
            helper.make_node(
                "GroupQueryAttention",
                [packed, "", "", *past, "last_positions", "longest", *rotations],
                [attended, *present],
                domain=CONTRIB,
                num_heads=model.num_attention_heads,
                kv_num_heads=model.cached_heads,
                do_rotary=1,
            )
        )
        return self._project(attended, self._weights.read(f"{module}.self_attn.o_proj", model.hidden_size, queries))

    def _feed_forward(self, layer: int, state: str) -> str:
        module = f"model.layers.{layer}"
        wide, narrow = self._architecture.intermediate_size, self._architecture.hidden_size
        normalised = self._normalise(f"{module}.post_attention_layernorm", state)
        gate, up = (
            self._project(normalised, self._weights.read(f"{module}.mlp.{name}_proj", wide, narrow))
            for name in ("gate", "up")
        )
        # QuickGelu is x * sigmoid(alpha * x): with an alpha of 1, SiLU in one pass.
        gated = self._node("Mul", self._node("QuickGelu", gate, domain=CONTRIB, alpha=1.0), up)
        return self._project(gated, self._weights.read(f"{module}.mlp.down_proj", narrow, wide))

    def _normalise(self, module: str, state: str) -> str:
        scale = self._constant(self._weights.read(module, self._architecture.hidden_size))
        epsilon = self._architecture.rms_norm_eps
        return self._node("SimplifiedLayerNormalization", state, scale, axis=-1, epsilon=epsilon)
