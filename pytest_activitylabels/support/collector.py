"""Keeping the garbage collector away from work that makes no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """For imports and loaded data, which it would walk again and again for nothing."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            if not gc.get_freeze_count():
                # Together, these move what was built to the oldest generation without walking it.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@contextmanager
def collector_slowed() -> Iterator[None]:
    """For a sweep. At the usual pace, requests in flight count as old, and bring on walk after walk of an SDK."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _OBJECTS_BETWEEN_COLLECTIONS), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
