"""What a user asks of a sweep."""

from pathlib import Path
from typing import Any, NamedTuple

_RESUMED = ("variants", "cases", "samples", "models", "ablate", "control", "against", "reuse", "no_confirm")


class SweepOptions(NamedTuple):
    """None means not given."""

    corpus: Path
    results: Path
    variants: list[str] | None = None
    cases: list[str] | None = None
    samples: int | None = None
    models: list[str] | None = None
    ablate: str | None = None
    control: str | None = None
    against: str | None = None
    no_confirm: bool | None = None
    reuse: str | None = None
    resume: bool = False
    max_cost: float | None = None
    concurrency: int | None = None
    timeout: float | None = None

    @property
    def selects(self) -> bool:
        return bool(self.variants or self.cases or self.samples or self.ablate or self.models)

    @property
    def to_resume_with(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _RESUMED}

    def resuming(self, earlier: dict[str, Any]) -> "SweepOptions":
        kept: dict[str, Any] = {name: earlier.get(name) for name in _RESUMED if getattr(self, name) is None}
        return self._replace(**kept)
