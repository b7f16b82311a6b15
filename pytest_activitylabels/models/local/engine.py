"""The engine runs the converted model in ONNX Runtime, and generates for several requests at once."""

import hashlib
import json
import os
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ...support.errors import InputError
from ..protocol import ModelUnavailable, Request, RequestFailed
from .settings import Architecture

# Matrices this small gain nothing from more threads.
MAX_THREADS = 8
CAPACITY_STEP = 512
# A prompt is read in pieces, which bounds the memory that attention needs and the wait for a cancelled job.
PIECE_TOKENS = 256


def _open_session(graph: Path) -> onnxruntime.InferenceSession:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(usable or 1, MAX_THREADS)
    # Spinning threads would starve the other workers of an xdist run.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The graph is written already fused, so optimising it would only slow the start.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The runtime's errors have no narrower base.
        raise InputError(
            f"{graph.parent}: cannot be loaded ({error}); delete that folder to convert the model again"
        ) from None


def cache_names(layer: int) -> list[tuple[str, str]]:
    """Name the graph's input and output for a layer's keys, and for its values."""
    return [(f"past_{part}{layer}", f"present_{part}{layer}") for part in ("keys", "values")]


class Decoder:
    """The decoder runs the graph, and keeps a slot of attention cache for each sequence in progress."""

    def __init__(self, graph: Path, architecture: Architecture, slots: int) -> None:
        self._session = _open_session(graph)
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
        """Return a writable view of what a slot holds for these positions."""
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
        """Make the run in progress, and all later ones, raise. Any thread may call this."""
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
        """Return whether this CPU's kernels give a row the same bits in a batch of any size as alone.

        A last bit that differs can tip a draw, so that a label would depend on what else was in flight.
        """
        self.reserve(1)
        token = [vocabulary // 2]
        alone = self.run(0, [token], [0])
        return all((self.run(0, [token] * size, [0] * size) == alone).all() for size in range(2, slots + 1))


class Sampler:
    """A sampler draws one request's tokens from a random stream of its own."""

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


@dataclass(slots=True)
class Job:
    prompt: list[int]
    shared: int
    """Other jobs are likely to start with this many of the prompt's first tokens."""
    max_tokens: int
    end_tokens: frozenset[int]
    choose: Callable[[NDArray[np.float32]], int]
    generated: list[int] = field(default_factory=list)
    result: Future[list[int]] = field(default_factory=Future)

    @property
    def position(self) -> int:
        """Return the position of the newest token, which the model has yet to read."""
        return len(self.prompt) + len(self.generated) - 1

    def advance(self, logits: NDArray[np.float32]) -> None:
        self.generated.append(self.choose(logits))
        if self.generated[-1] in self.end_tokens or len(self.generated) >= self.max_tokens:
            with suppress(InvalidStateError):  # The job may have been cancelled.
                self.result.set_result(self.generated)

    def fail(self, error: RequestFailed) -> None:
        with suppress(InvalidStateError):
            self.result.set_exception(error)


class Batcher:
    """The batcher's thread generates for several jobs at once, and reads a shared start of their prompts once.

    A job's tokens depend on that job alone. Its prompt is read on its own, in pieces cut at places that it alone
    fixes, so a reused piece is bit for bit the piece read again. Only single tokens are batched.
    """

    def __init__(self, decoder: Decoder, reusable_tokens: int) -> None:
        self._decoder = decoder
        self._reusable_tokens = reusable_tokens
        self._pieces: OrderedDict[bytes, NDArray[np.float32]] = OrderedDict()
        self._waiting: deque[Job] = deque()
        self._running: list[Job] = []
        """A job's index here is its slot in the decoder."""
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name="activitylabels-local-model", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> Future[list[int]]:
        with self._changed:
            if self._closed:
                raise ModelUnavailable("the local model is closed")
            self._waiting.append(job)
            self._changed.notify()
        return job.result

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._decoder.interrupt()
        self._thread.join()

    def _serve(self) -> None:
        while self._wait_for_work():
            try:
                if self._waiting and len(self._running) < self._decoder.slots:
                    self._start(self._waiting.popleft())
                else:
                    self._step()
                self._release_finished()
            except Exception as error:  # No caller may be left waiting, whatever the fault.
                if not self._closed:
                    for job in self._running:
                        job.fail(RequestFailed(f"the local model failed: {error!r}"))
                    self._running.clear()
        for job in (*self._running, *self._waiting):
            job.fail(ModelUnavailable("the local model is closed"))
        self._pieces.clear()

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._waiting or self._running)
            return not self._closed

    def _start(self, job: Job) -> None:
        """Read all of the prompt but its last token, which is left to the next batch."""
        slot = len(self._running)
        lengths_in_use = [other.position for other in self._running]
        self._running.append(job)
        self._decoder.reserve(len(job.prompt) + job.max_tokens, lengths_in_use)
        shared = min(job.shared, job.position)
        cuts = [*range(0, shared, PIECE_TOKENS), *range(shared, job.position, PIECE_TOKENS), job.position]
        so_far = hashlib.sha256()
        for start, stop in pairwise(cuts):
            if job.result.cancelled():
                return
            piece = job.prompt[start:stop]
            so_far.update(repr(piece).encode())
            key, cached = so_far.digest(), self._decoder.cached(slot, start, stop)
            if key in self._pieces:
                cached[...] = self._pieces[key]
                self._pieces.move_to_end(key)
            else:
                self._decoder.run(slot, [piece], [start])
                self._keep(key, cached)

    def _keep(self, key: bytes, cached: NDArray[np.float32]) -> None:
        if cached.shape[2] <= self._reusable_tokens:
            self._pieces[key] = cached.copy()
        while sum(piece.shape[2] for piece in self._pieces.values()) > self._reusable_tokens:
            self._pieces.popitem(last=False)

    def _step(self) -> None:
        newest = [(job.generated or job.prompt)[-1:] for job in self._running]
        batch = self._decoder.run(0, newest, [job.position for job in self._running])
        for job, logits in zip(self._running, batch, strict=True):
            job.advance(logits)

    def _release_finished(self) -> None:
        """A batch is a run of neighbouring slots, so the last job moves into each gap."""
        for slot in reversed(range(len(self._running))):
            if self._running[slot].result.done():
                last = self._running.pop()
                if slot < len(self._running):
                    self._running[slot] = last
                    moved = self._decoder.cached(len(self._running), 0, last.position)
                    self._decoder.cached(slot, 0, last.position)[...] = moved
