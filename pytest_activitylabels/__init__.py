"""Measure prompts for short generated text, and grade agent trajectories, inside pytest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .checks.base import Check, Finding, LabelContext
from .models.protocol import Model, ModelUnavailable, Reply, Request, RequestFailed, Throttled, TransientFailure
from .support.errors import InputError
from .version import __version__

if TYPE_CHECKING:
    from .api.check import check_label
    from .api.run_sweep import run_sweep
    from .api.trace import grade_trace

__all__ = [
    "Check",
    "Finding",
    "InputError",
    "LabelContext",
    "Model",
    "ModelUnavailable",
    "Reply",
    "Request",
    "RequestFailed",
    "Throttled",
    "TransientFailure",
    "__version__",
    "check_label",
    "grade_trace",
    "run_sweep",
]


_HEAVY = {"check_label": ".api.check", "grade_trace": ".api.trace", "run_sweep": ".api.run_sweep"}


def __getattr__(name: str) -> Any:
    # Every conftest with a hook imports this package, and most never need these.
    if name in _HEAVY:
        return getattr(import_module(_HEAVY[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
