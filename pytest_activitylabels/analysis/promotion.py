"""Whether a run is fit to become the baseline, and the history that it takes along."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ..checks.check import Check
from ..corpus.variants_file import VariantsFile
from ..records.history import HistoryEntry
from ..records.run import Run
from ..support.text import listed
from .drift import continued, declines, earlier_entries, history_entry
from .matching import declared_name, stored_counterparts
from .pairing import Row, pair
from .regression import find_regressions
from .rows import Measuring
from .tallies import tally_of


@dataclass
class Promotion:
    run: Run
    replaced: Run | None
    config: VariantsFile
    checks: Mapping[str, Check]

    @property
    def history(self) -> list[HistoryEntry]:
        """That of a variant which is not in the run is kept, in case it comes back."""
        followed = {*self._histories, *self._counterparts.values()}
        others = [entry for entry in (self.replaced.history if self.replaced else ()) if entry.variant not in followed]
        return [*others, *(entry for entries in self._histories.values() for entry in entries)]

    def objections(self) -> Iterator[str]:
        manifest = self.run.manifest
        if manifest and (cases := [it for it in manifest.cases_left_out if it not in manifest.cases_skipped]):
            yield f"it leaves out these cases, in whole or part: {listed(cases)}"
        if old := self.replaced:
            declared = {*self.config.variants, *(it.renamed_from for it in self.config.variants.values())}
            dropped = (arm for arm in old.written_variants if arm not in self._counterparts.values())
            if variants := [arm for arm in dropped if declared_name(old, arm) in declared]:
                yield f"it leaves out these variants of the baseline: {listed(variants)}"
        if manifest and manifest.gate_passed is False:
            yield "it failed the gate"
        # A tally that is the baseline's own again was accepted when it was first promoted.
        changed = [it for name, it in self._histories.items() if len(it) > len(self._earlier.get(name, ()))]
        yield from declines(changed, self._gated)

    def warnings(self) -> Iterator[str]:
        """From gating the run against itself."""
        contrasts = {name: pair(it, it, by_sample=False) for name, it in self._rows.items()}
        for name, finding in find_regressions(contrasts, self._gated).items() if self._gated else ():
            if finding.unchecked:
                yield (
                    f"{name} is too small to test against: {finding.unchecked}. The gate will fail unless the second "
                    f"stage can draw more, which it does only for an edited prompt. Promote more samples or cases."
                )

    @property
    def _gated(self) -> list[str]:
        return self.config.gated(self.checks)

    @cached_property
    def _counterparts(self) -> dict[str, str]:
        variants = {name: self.run.variants.get(name) for name in self.run.written_variants}
        return stored_counterparts(self.replaced, variants) if self.replaced else {}

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        return _rows_of(self.run)

    @cached_property
    def _earlier(self) -> dict[str, list[HistoryEntry]]:
        return earlier_entries(self.replaced, self.run) if self.replaced else {}

    @cached_property
    def _histories(self) -> dict[str, list[HistoryEntry]]:
        entries = _entries_of(self.run, self._rows, self.checks)
        return {it.variant: continued(self._earlier.get(it.variant, ()), it) for it in entries}


def first_history(baseline: Run, checks: Mapping[str, Check]) -> list[HistoryEntry]:
    """For a baseline that was promoted before they had one."""
    return [entry for entry in _entries_of(baseline, _rows_of(baseline), checks) if entry.labels]


def _rows_of(run: Run) -> dict[str, list[Row]]:
    measuring = Measuring(())
    return {name: measuring.rows(run, name) for name in run.written_variants}


def _entries_of(run: Run, rows: Mapping[str, list[Row]], checks: Mapping[str, Check]) -> list[HistoryEntry]:
    return [history_entry(run, tally_of(run, name), checks, its_rows) for name, its_rows in rows.items()]
