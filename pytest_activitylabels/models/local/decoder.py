"""The converted model in ONNX Runtime, with a slot of attention cache for each sequence in progress."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .session import open_session
from .settings import Architecture

CAPACITY_STEP = 512


def cache_names(layer: int) -> list[tuple[str, str]]:
    """The graph's input and output for a layer's keys, and for its values."""
    return [(f"past_{part}{layer}", f"present_{part}{layer}") for part in ("keys", "values")]


class Decoder:
    def __init__(self, graph: Path, architecture: Architecture, slots: int) -> None:
        self._session = open_session(graph)
        self._run_options = onnxruntime.RunOptions()
        layers = range(architecture.num_hidden_layers)
        self._cache_names = [names for layer in layers for names in cache_names(layer)]
        self._cache = np.zeros(
            (len(self._cache_names), slots, architecture.cached_heads, 0, architecture.head_size), np.float32
        )
        self._bindings: dict[tuple[int, int], Any] = {}
        self.slots = slots if self._batches_are_exact(slots, architecture.vocab_size) else 1

    def reserve(self, length: int, lengths_in_use: Sequence[int] = ()) -> None:
        """Make room for `length` tokens in every slot."""
        old = self._cache
        if length > old.shape[3]:
            capacity = length + -length % CAPACITY_STEP
            self._bindings.clear()
            self._cache = np.zeros((*old.shape[:3], capacity, old.shape[4]), np.float32)
            for slot, used in enumerate(lengths_in_use):
                self._cache[:, slot, :, :used] = old[:, slot, :, :used]

    def cached(self, slot: int, start: int, stop: int) -> NDArray[np.float32]:
        """A writable view of what a slot holds for these positions."""
        return self._cache[:, slot, :, start:stop]

    def run(self, first_slot: int, tokens: Sequence[Sequence[int]], starts: Sequence[int]) -> NDArray[np.float32]:
        """Add a row of tokens to each of some neighbouring slots, and give the logits that follow each.

        The runtime takes one row of many tokens, or many rows of one.
        """
        ends = np.array(starts, np.int32) + len(tokens[0])
        inputs = {
            "tokens": np.array(tokens, np.int64),
            "last_positions": ends - 1,
            "longest": ends.max(keepdims=True),
        }
        binding = self._binding(first_slot, len(tokens))
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        self._session.run_with_iobinding(binding, self._run_options)
        return np.array(binding.get_outputs()[0].numpy())

    def interrupt(self) -> None:
        """From any thread: make the run in progress, and all later ones, raise."""
        self._run_options.terminate = True

    def _binding(self, first_slot: int, count: int) -> Any:
        if (first_slot, count) not in self._bindings:
            binding = self._bindings[first_slot, count] = self._session.io_binding()
            binding.bind_output("logits")
            for (past, present), cache in zip(self._cache_names, self._cache, strict=True):
                # One buffer as both input and output is extended in place.
                view = cache[first_slot : first_slot + count]
                binding.bind_input(past, "cpu", 0, np.float32, view.shape, view.ctypes.data)
                binding.bind_output(present, "cpu", 0, np.float32, view.shape, view.ctypes.data)
        return self._bindings[first_slot, count]

    def _batches_are_exact(self, slots: int, vocabulary: int) -> bool:
        """Whether this CPU's kernels give a row the same bits in a batch of any size as alone.

        A last bit that differs can tip a draw, so that a label would depend on what else was in flight.
        """
        self.reserve(1)
        token = [vocabulary // 2]
        alone = self.run(0, [token], [0])
        return all((self.run(0, [token] * size, [0] * size) == alone).all() for size in range(2, slots + 1))
