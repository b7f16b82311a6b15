"""A run is promoted to a baseline, which keeps the history of those before it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..checks.base import Check
from ..corpus.fields import content_hash
from ..corpus.variants import VariantsFile
from ..records.manifest import CaseCounts, HistoryEntry
from ..records.matching import counterparts
from ..records.run import Run
from ..support.text import dollars, listed, p_value, percent
from .gate import Gate
from .measures import Measuring, Tally, tally_of
from .pairs import Row, pair
from .regression import find_regressions

_OF_THE_OCCASION = {"created_at", "commit", "p50_ms", "p95_ms"}


def history_entry(run: Run, tally: Tally, checks: Mapping[str, Check], rows: Sequence[Row] = ()) -> HistoryEntry:
    """Return the tally as a history keeps it. If it is given `rows`, later runs can be tested against it."""
    variant = tally.variant
    return HistoryEntry.model_construct(
        variant=variant,
        created_at=run.manifest.created_at if run.manifest else None,
        commit=run.manifest.git.commit if run.manifest else None,
        model=run.model_of(variant),
        labels=tally.labels,
        clean=tally.clean,
        flags=dict(sorted(tally.flags.items())),
        dollars_per_thousand=tally.dollars_per_thousand and round(tally.dollars_per_thousand, 6),
        p50_ms=tally.p50_ms,
        p95_ms=tally.p95_ms,
        checks={
            flag: content_hash([check.rule, check.version])[-4:]
            for flag, check in checks.items()
            if run.manifest or not check.needs
        },
        cases=_case_counts(run, rows, checks) if rows else {},
    )


def earlier_entries(baseline: Run, run: Run) -> dict[str, list[HistoryEntry]]:
    """Return the history of each of the run's variants, oldest first. It follows a variant to its new name."""
    stored = counterparts(baseline.selected_variants, run.selected_variants)
    return {
        name: [
            it.model_copy(update={"variant": name}) for it in baseline.history if it.variant == stored.get(name, name)
        ]
        for name in run.written_variants
    }


def continued(earlier: Sequence[HistoryEntry], entry: HistoryEntry) -> list[HistoryEntry]:
    """Add the entry to the history. The same tally promoted again adds nothing, so that the file stays as it is."""
    is_new = not earlier or earlier[-1].model_dump(exclude=_OF_THE_OCCASION) != entry.model_dump(
        exclude=_OF_THE_OCCASION
    )
    return [*earlier, entry] if is_new else list(earlier)


def declines(histories: Collection[Sequence[HistoryEntry]], gated: Sequence[str]) -> Iterator[str]:
    """Say where the last entry of a history is significantly worse than an earlier one, on the cases both hold."""
    contrasts = {}
    for *earlier, last in histories:
        for number, entry in enumerate(earlier, start=1):
            flags = {flag for flag, digest in entry.checks.items() if last.checks.get(flag) == digest}
            when = f" ({entry.created_at[:10]})" if entry.created_at else ""
            pairs = pair(_rows(entry, flags), _rows(last, flags), by_sample=False)
            if pairs.blocks and gated:
                contrasts[f"variant {last.variant} is worse than at promotion {number}{when}"] = pairs
    for name, finding in find_regressions(contrasts, gated).items():
        for flag in finding.risen:
            old, new = map(percent, finding.pairs.rates(flag))
            yield f"{name}: {flag} rose from {old} to {new} (p = {p_value(finding.tests[flag].adjusted_p)})"


def history_table(entries: Sequence[HistoryEntry], this_run: HistoryEntry | None = None) -> list[list[str]]:
    """Return a heading row, and a row for each entry. A flag's cell is empty where its check was off."""
    named = [(f"{number}. {(it.created_at or '')[:10]}".strip(), it) for number, it in enumerate(entries, start=1)]
    named += [("this run", this_run)] if this_run and this_run.labels else []
    flags = list(dict.fromkeys(flag for _, entry in named for flag in entry.flags))
    rows = [
        [
            name,
            (it.commit or "")[:7],
            it.model,
            f"{it.labels:,}",
            percent(it.clean / it.labels),
            *(percent(it.flags.get(flag, 0) / it.labels) if flag in it.checks else "" for flag in flags),
            dollars(it.dollars_per_thousand),
            *("" if ms is None else f"{ms:,.0f} ms" for ms in (it.p50_ms, it.p95_ms)),
        ]
        for name, it in named
    ]
    return [["promotion", "commit", "model", "labels", "clean", *flags, "1,000 labels", "p50", "p95"], *rows]


def _case_counts(run: Run, every: Iterable[Row], flags: Collection[str]) -> dict[str, CaseCounts]:
    digests = {
        name: content_hash([case.hash, [step.expect and step.expect.model_dump() for step in case.steps]])[-12:]
        for name, case in run.cases.items()
    }
    by_case: dict[str, list[Row]] = defaultdict(list)
    for row in every:
        if not (row.lost or row.exempt):
            by_case[digests.get(row.case, row.case)].append(row)
    return {
        digest: CaseCounts(
            steps=max(row.size for row in rows),
            chains=len(rows),
            flags={
                flag: [row.measures.get(flag, 0) for row in rows]
                for flag in sorted({flag for row in rows for flag in row.measures if flag in flags})
            },
        )
        for digest, rows in by_case.items()
    }


def _rows(entry: HistoryEntry, flags: Collection[str]) -> Iterator[Row]:
    for digest, case in entry.cases.items():
        for chain in range(case.chains):
            measures = {flag: counts[chain] for flag, counts in case.flags.items() if flag in flags and counts[chain]}
            yield Row(entry.variant, digest, chain, measures, case.steps)


@dataclass
class Promotion:
    run: Run
    replaced: Run | None
    config: VariantsFile
    checks: Mapping[str, Check]

    @property
    def history(self) -> list[HistoryEntry]:
        """The history of a variant that is not in the run is kept, in case the variant comes back."""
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
            if variants := [arm for arm in dropped if old.declared_name(arm) in declared]:
                yield f"it leaves out these variants of the baseline: {listed(variants)}"
        if manifest and manifest.gate_passed is False:
            yield "it failed the gate"
        elif self.replaced:
            yield from self._doubts_of_the_gate(self.replaced)
        # A tally that is the baseline's own again was accepted when it was first promoted.
        changed = [it for name, it in self._histories.items() if len(it) > len(self._earlier.get(name, ()))]
        yield from declines(changed, self._gated)

    def warnings(self) -> Iterator[str]:
        """Gate the run against itself, to warn where it is too small for any test to fail."""
        contrasts = {name: pair(it, it, by_sample=False) for name, it in self._rows.items()}
        for name, finding in find_regressions(contrasts, self._gated).items() if self._gated else ():
            if finding.unchecked:
                yield (
                    f"{name} is too small to test against: {finding.unchecked}. A run that looks for drift will fail, "
                    "so promote more samples or cases."
                )

    def _doubts_of_the_gate(self, old: Run) -> Iterator[str]:
        """Yield what would stay unseen for good, since nothing is compared with the old baseline after this."""
        gate = Gate(old, self.run, Measuring(self._gated), self.config.variants, offline=True)
        yield from (it.message for it in gate.verdicts if it.subject == "dropped" and not it.passed)
        if self.run.manifest and self.run.manifest.gate_passed:
            return
        for name, it in gate.variants.items():
            if doubts := [
                *(failure.flag for failure in it.plain_failures if it.screened.blocks),
                *(s.measure for s in it.suspects),
            ]:
                flags = listed(dict.fromkeys(map(str, doubts)))
                yield f"the requests of {name} have changed, and {flags} may have risen; run it with --against first"

    @property
    def _gated(self) -> list[str]:
        return self.config.gated(self.checks)

    @cached_property
    def _counterparts(self) -> dict[str, str]:
        return counterparts(self.replaced.selected_variants, self.run.selected_variants) if self.replaced else {}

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
    """Start a history for a baseline that was promoted before baselines had one."""
    return [entry for entry in _entries_of(baseline, _rows_of(baseline), checks) if entry.labels]


def _rows_of(run: Run) -> dict[str, list[Row]]:
    measuring = Measuring(())
    return {name: measuring.rows(run, name) for name in run.written_variants}


def _entries_of(run: Run, rows: Mapping[str, list[Row]], checks: Mapping[str, Check]) -> list[HistoryEntry]:
    return [history_entry(run, tally_of(run, name), checks, its_rows) for name, its_rows in rows.items()]
