"""A Llama model's safetensors weights are converted into an ONNX graph with 8-bit matrices."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16, in which most weights are published.
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from ...support.errors import InputError
from .engine import cache_names
from .settings import Architecture, Rope

# Weights and activations get one scale to a block of this many values. The runtime's kernels for larger
# blocks round a row differently according to its place in the batch.
BLOCK = 64
INT8_ARITHMETIC = 4
# Aligned tensors can be mapped into memory on every platform.
ALIGNMENT = 2**16
CONTRIB = "com.microsoft"

Floats = NDArray[np.float32]


class Weights:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._folder = paths[0].parent
        self._files: dict[str, Any] = {}
        for path in paths:
            try:
                file: Any = safe_open(path, framework="numpy")
            except (SafetensorError, OSError) as error:
                raise InputError(f"{path}: not a whole safetensors file ({error}); fetch it again") from None
            self._files.update(dict.fromkeys(file.keys(), file))

    def read(self, module: str, *shape: int) -> Floats:
        name = f"{module}.weight"
        if name not in self._files:
            raise InputError(f"{self._folder}: the weights lack {name}, which config.json calls for")
        stored = self._files[name].get_slice(name)
        if tuple(stored.get_shape()) != shape or stored.get_dtype() not in ("BF16", "F16", "F32"):
            raise InputError(
                f"{self._folder}: {name} is {stored.get_dtype()} {stored.get_shape()}, "
                f"but config.json calls for floats of shape {list(shape)}"
            )
        return np.asarray(self._files[name].get_tensor(name), np.float32)


def rotary_angles(architecture: Architecture) -> NDArray[np.float64]:
    """Return the angle by which each position turns each pair of a head's values."""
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


class LlamaGraph:
    """The graph maps rows of tokens to the logits that follow each row, and extends the rows' caches."""

    _weights: Weights
    _data: BinaryIO
    _nodes: list[NodeProto]
    _tensors: list[TensorProto]

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture

    def write(self, weight_files: Sequence[Path], target: Path) -> None:
        """Write the graph to `target` and its tensors beside it, holding one matrix in memory at a time."""
        self._weights, self._nodes, self._tensors = Weights(weight_files), [], []
        with target.with_suffix(".data").open("wb") as self._data, target.open("wb") as file:
            inputs, outputs = self._build()
            graph = helper.make_graph(self._nodes, "model", inputs, outputs, self._tensors)
            versions = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)]
            file.write(helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString())
            for written in (self._data, file):
                written.flush()
                os.fsync(written.fileno())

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
        # QuickGelu is x * sigmoid(alpha * x), so with an alpha of 1 it is SiLU in one pass.
        gated = self._node("Mul", self._node("QuickGelu", gate, domain=CONTRIB, alpha=1.0), up)
        return self._project(gated, self._weights.read(f"{module}.mlp.down_proj", narrow, wide))

    def _normalise(self, module: str, state: str) -> str:
        scale = self._constant(self._weights.read(module, self._architecture.hidden_size))
        epsilon = self._architecture.rms_norm_eps
        return self._node("SimplifiedLayerNormalization", state, scale, axis=-1, epsilon=epsilon)

    def _project(self, state: str, matrix: Floats) -> str:
        rows, columns = matrix.shape
        blocks = np.pad(matrix, ((0, 0), (0, -columns % BLOCK))).reshape(rows, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2) / 127, np.finfo(np.float32).tiny)
        blocks /= scales[..., None]
        blocks += 128
        return self._node(
            "MatMulNBits",
            state,
            self._constant(np.rint(blocks, out=blocks).astype(np.uint8)),
            self._constant(scales),
            domain=CONTRIB,
            K=columns,
            N=rows,
            bits=8,
            block_size=BLOCK,
            accuracy_level=INT8_ARITHMETIC,
        )

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"constant{len(self._tensors)}")
        # Large tensors go in a file of their own, since a graph's file cannot pass 2 GB.
        if array.nbytes >= ALIGNMENT:
            self._data.write(bytes(-self._data.tell() % ALIGNMENT))
            place = {
                "location": Path(self._data.name).name,
                "offset": self._data.tell(),
                "length": array.nbytes,
            }
            self._data.write(tensor.raw_data)
            tensor = TensorProto(
                name=tensor.name,
                dims=tensor.dims,
                data_type=tensor.data_type,
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
            )
        self._tensors.append(tensor)
        return tensor.name
