"""Which stored variant each of today's is gated against, and which of their chains can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..corpus.thresholds import OPENER_COLLAPSE
from ..corpus.variants import Variant
from ..records.run import Run
from .measures import Collapse, Measuring
from .pairs import Pairs, Row, pair


def declared_name(run: Run, arm: str) -> str:
    return run.variants[arm].declared if arm in run.variants else arm


def stored_counterparts(old: Run, variants: Mapping[str, Variant | None]) -> dict[str, str]:
    """The stored arm for each new one that has any: by its name, else its earlier name, and on its model if it can."""
    stored: dict[str, list[str]] = {}
    for arm in old.written_variants:
        stored.setdefault(declared_name(old, arm), []).append(arm)
    counterparts = {}
    for name, variant in variants.items():
        if variant and variant.ablation_of:
            continue
        names = (variant.declared, variant.renamed_from) if variant else (name,)
        if arms := next((stored[it] for it in names if it in stored), None):
            model = variant and variant.model
            counterparts[name] = next((arm for arm in arms if old.model_of(arm) == model), arms[0])
    return counterparts


def edited_cases(old: Run, new: Run) -> list[str]:
    return [name for name, case in new.cases.items() if name in old.cases and old.cases[name].hash != case.hash]


@dataclass(frozen=True)
class Match:
    """One of today's variants beside its stored self."""

    old: list[Row]
    new: list[Row]
    carried: int
    """Further new chains that are the stored ones reused, and so can show nothing."""
    gated: Sequence[str]

    @classmethod
    def of(cls, old: list[Row], new: list[Row], measuring: Measuring) -> "Match":
        fresh = _not_carried(old, new)
        # It is today's corpus that says which cases are exempt.
        before = [row._replace(exempt=None) if row.exempt else row for row in old]
        return cls(before, fresh, len(new) - len(fresh), list(measuring.gated))

    @property
    def unchanged(self) -> bool:
        return bool(self.carried) and not self.pairs.blocks

    @cached_property
    def pairs(self) -> Pairs:
        return replace(pair(self.old, self.new, by_sample=False), carried=self.carried)

    @cached_property
    def flags(self) -> list[str]:
        return [flag for flag in self.gated if flag != OPENER_COLLAPSE]

    @cached_property
    def collapse(self) -> Collapse:
        return Collapse.of(self.pairs) if OPENER_COLLAPSE in self.gated else Collapse([], [])

    def flag_of(self, measure: str) -> str | None:
        """None for an opener that has not taken over."""
        return OPENER_COLLAPSE if measure in self.collapse.dominant else measure if measure in self.flags else None

    def with_rows(self, old: list[Row], new: list[Row]) -> "Match":
        return replace(self, old=self.old + old, new=self.new + new) if old or new else self


def _not_carried(old: list[Row], new: list[Row]) -> list[Row]:
    """All of them if a reused reply reads differently now, or the rest would have been chosen by their content."""
    if not any(record.reused for row in new for record in row.source):
        return new
    stored = {(row.case, row.sample): row.source for row in old}
    fresh = []
    for row in new:
        steps = zip(stored.get((row.case, row.sample), ()), row.source, strict=False)
        reused = [(then, now) for then, now in steps if now.reused and now.request_hash == then.request_hash]
        if any((then.label, then.parse_error) != (now.label, now.parse_error) for then, now in reused):
            return new
        if row.lost or row.exempt or not reused or len(reused) < len(row.source):
            fresh.append(row)
    return fresh
