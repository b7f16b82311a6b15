"""Graded chains are measured: as rows for the statistics, and as a tally for each variant."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ..checks.base import flag_name
from ..corpus.accepted import EVERYTHING
from ..corpus.thresholds import OPENER_COLLAPSE
from ..records.record import Record
from ..records.run import Run
from .pairs import Pairs, Row
from .statistics import Interval, share_interval

_OPENS_WITH = "opens with "
_LEAST_SHARE = 0.4
_LEAST_RISE = 0.15


def opener_of(word: str) -> str:
    return word.strip("\"'`*“”.,:;").capitalize() if any(map(str.isalnum, word)) else "(symbol)"


@lru_cache(maxsize=4096)
def opener_measure(word: str | None) -> str | None:
    return word and f"{_OPENS_WITH}“{opener_of(word)}”"


def is_an_opener(measure: str) -> bool:
    return measure.startswith(_OPENS_WITH)


def commonest_opener(rows: Iterable[Row]) -> str:
    counts: Counter[str] = Counter()
    for row in rows:
        counts.update({measure: count for measure, count in row.measures.items() if is_an_opener(measure)})
    return max(counts, key=counts.__getitem__, default=_OPENS_WITH)


class Collapse(NamedTuple):
    candidates: list[str]
    """`candidates` holds the openers common enough that they may have taken over. All are tested,
    since picking one after seeing the labels would raise false alarms."""
    dominant: list[str]
    """`dominant` holds the opener that did take over, if any. A swap of one favourite for another is no collapse."""

    @classmethod
    def of(cls, pairs: Pairs, all_steps: int) -> "Collapse":
        """A share is one of all the variant's steps, of which `pairs` may hold only the touched ones."""
        least_share = _LEAST_SHARE * max(all_steps / sum(pairs.lengths.values()), 1)
        rates = {measure: pairs.rates(measure) for measure in pairs.raised if is_an_opener(measure)}
        pooled = {it: sum(sum(old) + sum(new) for old, new in pairs.raised[it].values()) for it in rates}
        least = max(least_share, max((old for old, _ in rates.values()), default=0) + _LEAST_RISE)
        commonest = sorted(rates, key=lambda measure: rates[measure][1])[-1:]
        return cls(
            [measure for measure, count in pooled.items() if count >= least_share * pairs.steps],
            [measure for measure in commonest if rates[measure][1] >= least],
        )


# No flag's name holds a space, so these cannot clash with one.
ALL_FLAGS = "all gated flags"
MEANING_FLAGS = "flags of meaning"
ANY_FLAG = "any flag"


@dataclass(frozen=True)
class Measuring:
    """`Measuring` says which measures a label counts toward: its flags, their kinds and sums, and its opener."""

    gated: Collection[str]
    meaning: Collection[str] = ()
    """`meaning` holds the gated flags that are about what a label says, as opposed to its form."""
    accepted: Collection[tuple[str, str | None]] = ()
    """Each of these flags is not counted, in the case beside it or else in every case."""
    all_steps: int = 0
    """`all_steps` counts the steps of the corpus, for a measure that is a share of them all."""

    def only(self, gated: Collection[str]) -> "Measuring":
        return Measuring(gated, [flag for flag in self.meaning if flag in gated])

    def of(self, record: Record) -> tuple[str, ...]:
        """Return the label's measures. A sum is repeated for each flag that is part of it."""
        flags, kinds = tuple(record.flags or ()), record.kinds
        if self.accepted:
            waived = {flag for flag, case in self.accepted if case in (None, record.case_id)}
            flags, kinds = (
                tuple(it for it in names if waived.isdisjoint((flag_name(it), EVERYTHING))) for names in (flags, kinds)
            )
        return self._measures_of(flags, kinds, record.first_word)

    def faults_of(self, record: Record) -> set[str]:
        """Return the label's gated faults, each as exactly as it is known: by its kind, or else by its flag."""
        gated = {measure for measure in self.of(record) if flag_name(measure) in self.gated}
        return gated - {flag_name(measure) for measure in gated if ":" in measure}

    def count(self, measure: str, row: Row, steps: Iterable[int]) -> int:
        return sum(measure in self.of(row.source[step]) for step in steps) if measure in row.measures else 0

    def rows(self, run: Run, variant: str) -> list[Row]:
        """Return a row for each chain. One that was planned and not finished has a row too, which is lost."""
        missing = {(key.case_id, key.sample): None for key in run.missing_chains if key.variant == variant}
        chains = run.chains.get(variant, {})
        return [
            *(self.row(chain, unfinished=key in missing) for key, chain in chains.items()),
            *(Row(variant, *key, {}, 0, "unfinished", source=[]) for key in missing if key not in chains),
        ]

    def row(self, chain: list[Record], *, unfinished: bool = False) -> Row:
        measures: dict[str, int] = {}
        for record in chain:
            for measure in self.of(record):
                measures[measure] = measures.get(measure, 0) + 1
        first, labels = chain[0], sum(record.label is not None for record in chain)
        lost = "unfinished" if unfinished else "with an error" if any(record.fault for record in chain) else None
        return Row(first.variant, first.case_id, first.sample, measures, labels, lost, first.exempt, chain)

    def to_gate(self, pairs: Pairs) -> list[str]:
        """Return the measures whose rise would be a regression.

        A kind is one only where the old labels have its flag already, which could hide it, and only while that flag
        has not mostly gone: a fix may leave a few labels too short where all were too long.
        """
        flags = [flag for flag in self.gated if flag != OPENER_COLLAPSE]
        kinds = [
            kind
            for kind in pairs.raised
            if ":" in kind and flag_name(kind) in flags and pairs.raised[kind] != pairs.raised[flag_name(kind)]
            for old, new in [pairs.rates(flag_name(kind))]
            if 0 < old <= 2 * new
        ]
        openers = Collapse.of(pairs, self.all_steps).candidates if OPENER_COLLAPSE in self.gated else []
        return [*flags, *kinds, *openers, ANY_FLAG]

    def flag_of(self, measure: str, pairs: Pairs) -> str | None:
        """Return the flag to report a measure under, or None for an opener that has not taken over."""
        if not is_an_opener(measure):
            return flag_name(measure)
        accepted = any((flag, None) in self.accepted for flag in (OPENER_COLLAPSE, EVERYTHING))
        return OPENER_COLLAPSE if not accepted and measure in Collapse.of(pairs, self.all_steps).dominant else None

    @cached_property
    def _measures_of(self) -> Callable[[tuple[str, ...], tuple[str, ...], str | None], tuple[str, ...]]:
        @cache
        def measures_of(flags: tuple[str, ...], kinds: tuple[str, ...], first_word: str | None) -> tuple[str, ...]:
            names = list(map(flag_name, flags))
            gated = [ALL_FLAGS for name in names if name in self.gated]
            sums = [*gated, *(MEANING_FLAGS for name in names if name in self.meaning), *[ANY_FLAG] * bool(gated)]
            return (*names, *kinds, *sums, *filter(None, [opener_measure(first_word)]))

        return measures_of


def labels_of(rows: Iterable[Row]) -> list[Record]:
    return [record for row in rows for record in row.source if record.label is not None]


def shows(record: Record, measure: str) -> bool:
    """Return whether this label counts toward a flag, or toward one opener."""
    return measure in map(flag_name, record.flags or ()) or opener_measure(record.first_word) == measure


@dataclass(frozen=True)
class Tally:
    variant: str
    labels: int
    clean: int
    """`clean` counts the labels with no flag."""
    clean_share: Interval | None
    errors: int
    reused: int
    flags: Counter[str]
    openers: Counter[str]
    mean_words: float | None
    p50_ms: float | None
    p95_ms: float | None
    input_tokens: int
    """`input_tokens` includes the tokens read from or written to a prompt cache."""
    output_tokens: int
    dollars: float | None
    samples: int
    run_dollars_a_sample: float | None = None
    """`run_dollars_a_sample` is the cost of a sample of the whole run, since `--samples` applies to every variant."""

    @property
    def opener_collapse(self) -> float:
        """`opener_collapse` is the share of labels that start with the commonest opener."""
        return max(self.openers.values(), default=0) / max(self.labels, 1)

    @property
    def tokens_per_label(self) -> float:
        return (self.input_tokens + self.output_tokens) / max(self.labels, 1)

    @property
    def dollars_per_thousand(self) -> float | None:
        return None if self.dollars is None or not self.labels else self.dollars * 1000 / self.labels


def tally_of(run: Run, variant: str) -> Tally:
    return tally_of_records(run, variant, run.records_of(variant))


def tally_of_records(run: Run, variant: str, records: list[Record]) -> Tally:
    labels = [record for record in records if record.label is not None]
    flags: Counter[str] = Counter()
    for flag, count in Counter(flag for record in labels for flag in record.flags or ()).items():
        flags[flag_name(flag)] += count
    openers: Counter[str] = Counter()
    for word, count in Counter([record.first_word for record in labels]).items():
        if word:
            openers[opener_of(word)] += count
    by_case = Counter([record.case_id for record in labels])
    clean = Counter([record.case_id for record in labels if not (record.flags or record.check_error)])
    latencies = sorted(record.latency_ms for record in labels if record.latency_ms is not None)
    return Tally(
        variant=variant,
        labels=len(labels),
        clean=clean.total(),
        clean_share=share_interval([clean[case] for case in by_case], list(by_case.values())) if labels else None,
        errors=len(records) - len(labels) + sum(bool(record.check_error) for record in labels),
        reused=sum(record.reused for record in labels),
        flags=flags,
        openers=openers,
        mean_words=_mean([record.word_count or 0 for record in labels]),
        p50_ms=percentile(latencies, 0.5),
        p95_ms=percentile(latencies, 0.95),
        input_tokens=sum((it.input_tokens or 0) + it.cache_read_tokens + it.cache_write_tokens for it in labels),
        output_tokens=sum(record.output_tokens or 0 for record in labels),
        dollars=run.dollars(labels),
        samples=len({record.sample for record in records}),
        run_dollars_a_sample=run.dollars_a_sample,
    )


def dollars_a_sample(*tallies: Tally) -> float | None:
    """Return what one more sample would cost of the run that the last of these is from."""
    return tallies[-1].run_dollars_a_sample


def _mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None


def percentile(ascending: list[float], share: float) -> float | None:
    return ascending[math.ceil(share * len(ascending)) - 1] if ascending else None
