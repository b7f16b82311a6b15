"""A small chat model, run in this process on the CPU."""

from .model import DEFAULT_MODEL, LocalModel

__all__ = ["DEFAULT_MODEL", "LocalModel"]
