"""A thread that generates for several requests at once, and reads a shared start of their prompts once.

A job's tokens depend on that job alone. Its prompt is read on its own, in pieces cut at places that it
alone fixes, so a piece reused is bit for bit the piece read again. Only single tokens are batched.
"""

import hashlib
import threading
from collections import OrderedDict, deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..protocol import ModelUnavailable, RequestFailed
from .decoder import Decoder

# Bounds the memory that attention needs, and the wait for a cancelled job to let go.
PIECE_TOKENS = 256


@dataclass(slots=True)
class Job:
    prompt: list[int]
    shared: int
    """How many of the prompt's first tokens other jobs are likely to start with."""
    max_tokens: int
    end_tokens: frozenset[int]
    choose: Callable[[NDArray[np.float32]], int]
    generated: list[int] = field(default_factory=list)
    result: Future[list[int]] = field(default_factory=Future)

    @property
    def position(self) -> int:
        """That of the newest token, which the model has yet to read."""
        return len(self.prompt) + len(self.generated) - 1

    def advance(self, logits: NDArray[np.float32]) -> None:
        self.generated.append(self.choose(logits))
        if self.generated[-1] in self.end_tokens or len(self.generated) >= self.max_tokens:
            with suppress(InvalidStateError):  # Cancelled meanwhile.
                self.result.set_result(self.generated)

    def fail(self, error: RequestFailed) -> None:
        with suppress(InvalidStateError):
            self.result.set_exception(error)


class Batcher:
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
            except Exception as error:  # Whatever it is, nobody may be left waiting.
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
