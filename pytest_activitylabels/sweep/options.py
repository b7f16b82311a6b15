"""What a user asks of a sweep."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

_RESUMED = ("variants", "cases", "samples", "model", "ablate", "control", "against")


@dataclass(frozen=True)
class SweepOptions:
    """None means not given."""

    corpus: Path
    results: Path
    variants: list[str] | None = None
    cases: list[str] | None = None
    samples: int | None = None
    model: str | None = None
    ablate: str | None = None
    control: str | None = None
    against: str | None = None
    reuse: str | None = None
    max_cost: float | None = None
    concurrency: int | None = None
    timeout: float | None = None

    @property
    def to_resume_with(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _RESUMED}

    def resuming(self, earlier: dict[str, Any]) -> "SweepOptions":
        kept: dict[str, Any] = {name: earlier.get(name) for name in _RESUMED if getattr(self, name) is None}
        return replace(self, **kept)
