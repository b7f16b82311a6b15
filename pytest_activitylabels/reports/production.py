"""The report on production's labels is written for a terminal, and more fully as Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..analysis.production import ANY_FLAG, OTHERS, FlagCounts, ProductionTally
from ..analysis.verdicts import Verdict
from ..importing.pins import GradedLabel, WorstLabels
from ..support.secrets import redact
from ..support.text import counted, percent, shortened
from .lines import Line, aligned, verdict_lines
from .rendering import markdown_environment
from .tables import Table

MOST_EXAMPLES = 10

_EXAMPLES_IN_A_TERMINAL, _GROUPS_IN_A_TERMINAL, _OUTLIERS_IN_A_TERMINAL = 2, 14, 6
_COMMONEST_FLAGS = 3
_RATE = "rate [95% interval]"
_NOT_RECORDED = "(not recorded)"


@dataclass
class ProductionReport:
    files: str
    tally: ProductionTally
    worst: WorstLabels
    variant: str | None
    """`variant` names the variant whose thresholds apply, and is None if there is no corpus."""
    notes: list[str]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return list(self.tally.verdicts())

    @property
    def passed(self) -> bool:
        return all(it.passed for it in self.verdicts)

    def terminal_lines(self) -> Iterator[Line]:
        yield Line(self.headline, "bold")
        yield from aligned(self.flag_table())
        for dimension, groups in self.tally.groups.items():
            if len(groups) > 1:
                yield Line("")
                yield from self._group_lines(dimension)
        outliers = self.outliers()
        yield from [Line("")] * bool(outliers)
        yield from (Line(f"stands out: {it}", "yellow") for it in outliers[:_OUTLIERS_IN_A_TERMINAL])
        for flag, examples in self.worst.by_flag().items():
            yield from (Line(""), Line(self.heading_of(flag), "bold"))
            for graded in examples[:_EXAMPLES_IN_A_TERMINAL]:
                yield Line(
                    f"  “{shortened(str(graded.record.label), 120)}” in trace {shortened(graded.label.trace, 80)}"
                )
                yield Line(f"    {shortened(self.reason(graded, flag), 160)}")
        yield Line("")
        yield from (Line(f"note: {note}", "yellow") for note in self.notes)
        yield from verdict_lines((it for it in self.verdicts if not it.passed), evidence=False)
        yield Line(self.outcome, "green" if self.passed else "red")

    def markdown(self) -> str:
        template = markdown_environment().get_template("production.md.j2")
        return template.render(report=self, most_examples=MOST_EXAMPLES)

    @property
    def headline(self) -> str:
        total, groups = self.tally.total, self.tally.groups
        parts = [f"{counted(total.labels(), 'label')} from {self.files}", _period(total)]
        for dimension in ("name", "model"):
            known = [key for key in groups[dimension] if key]
            parts.append(shortened(known[0], 60) if len(known) == 1 else counted(len(known), dimension) * bool(known))
        return " · ".join(filter(None, parts))

    @property
    def outcome(self) -> str:
        total, limits = self.tally.total, [it for it in self.verdicts if it.kind == "threshold"]
        labels, clean = total.labels(), total.labels() - total.flagged()
        share = f"{percent(clean / labels)} of labels are clean ({clean:,} of {labels:,})" if labels else "no labels"
        if not limits:
            return f"{'' if self.passed else 'FAILED: '}{share}; no threshold was applied"
        held = f"{sum(it.passed for it in limits)} of {counted(len(limits), 'threshold')} of {self.variant} held"
        return f"{'passed' if self.passed else 'FAILED'}: {share}; {held}"

    def flag_table(self) -> Table:
        total = self.tally.total
        asked = [it for it in self.tally.judges if total.labels(it)]
        rows = [
            [flag, self._count(flag), _rate(total, flag), self._meaning(flag)]
            for flag in dict.fromkeys([ANY_FLAG, *total.raised, *asked])
        ]
        return [["flag", "labels", _RATE, "meaning"], *rows]

    def rates_table(self, dimension: str) -> Table:
        """Return every flag's rate in every group of a dimension."""
        flags = [ANY_FLAG, *self.tally.total.raised]
        rows = [
            [self._name(dimension, key), f"{counts.labels():,}", *(_rate(counts, flag) for flag in flags)]
            for key, counts in self._groups(dimension)
        ]
        return [[dimension, "labels", *flags], *rows]

    def instructions(self) -> list[tuple[str, str, str]]:
        """Return the name, period and text of each instruction that the export records."""
        known = [(key, counts) for key, counts in self._groups("instruction") if key not in ("", OTHERS)]
        return [(self._name("instruction", key), _period(counts), key) for key, counts in known]

    def outliers(self) -> list[str]:
        """An instruction or a model says more of the cause than a day does, so they come first."""
        found = sorted(self.tally.outliers(), key=lambda it: (it.dimension == "day", it.rate_elsewhere - it.rate))
        return [
            f"{it.flag} is on {percent(it.rate)} of the labels of {it.dimension} {self._name(it.dimension, it.group)}, "
            f"and on {percent(it.rate_elsewhere)} of the rest"
            for it in found
        ]

    def heading_of(self, flag: str) -> str:
        return f"{flag}, on {counted(self.tally.total.flagged(flag), 'label')}"

    def reason(self, graded: GradedLabel, flag: str) -> str:
        others = ", ".join(it for it in graded.reasons if it != flag)
        return graded.reasons[flag] + (f" (also {others})" if others else "")

    def _group_lines(self, dimension: str) -> Iterator[Line]:
        groups = self._groups(dimension)
        largest = sorted(groups, key=lambda it: -it[1].labels())[:_GROUPS_IN_A_TERMINAL]
        shown = groups[-_GROUPS_IN_A_TERMINAL:] if dimension == "day" else [it for it in groups if it in largest]
        rows = [
            [self._name(dimension, key), f"{counts.labels():,}", _rate(counts, ANY_FLAG), _commonest_flags(counts)]
            for key, counts in shown
        ]
        yield from aligned([[dimension, "labels", "flagged [95% interval]", "commonest flags"], *rows])
        if hidden := len(groups) - len(shown):
            yield Line(f"…and {hidden:,} more in the Markdown report")
        if dimension == "instruction":
            known = [(key, counts) for key, counts in shown if key not in ("", OTHERS)]
            texts = _where_they_differ([key for key, _ in known])
            for (key, counts), text in zip(known, texts, strict=True):
                period = f" ({_period(counts)})" if _period(counts) else ""
                yield Line(f"{self._name(dimension, key)}{period}: {text}")

    def _groups(self, dimension: str) -> list[tuple[str, FlagCounts]]:
        """Return the groups in the order in which they first appeared in production."""
        return sorted(self.tally.groups[dimension].items(), key=lambda it: (min(it[1].days), -it[1].labels(), it[0]))

    @cached_property
    def _instruction_numbers(self) -> dict[str, str]:
        known = (key for key, _ in self._groups("instruction") if key not in ("", OTHERS))
        return {key: f"#{number}" for number, key in enumerate(known, start=1)}

    def _name(self, dimension: str, key: str) -> str:
        numbers = self._instruction_numbers if dimension == "instruction" else {}
        return numbers.get(key) or shortened(key, 60) or _NOT_RECORDED

    def _count(self, flag: str) -> str:
        total = self.tally.total
        return f"{total.flagged(flag):,}" + (f" of {total.labels(flag):,}" if flag in self.tally.judges else "")

    def _meaning(self, flag: str) -> str:
        if flag == ANY_FLAG:
            return "judges aside" if any(map(self.tally.total.labels, self.tally.judges)) else ""
        check = self.tally.checks[flag]
        return shortened(check.rule, 90) + (f" ({check.calibration})" if check.calibration else "")


def _rate(counts: FlagCounts, flag: str) -> str:
    rate = counts.rate(flag)
    return f"{percent(rate.estimate)} [{percent(rate.lower)}, {percent(rate.upper)}]" if rate else "–"


def _commonest_flags(counts: FlagCounts) -> str:
    shares = (f"{it} {percent(counts.flagged(it) / counts.labels(it))}" for it in counts.raised[:_COMMONEST_FLAGS])
    return ", ".join(shares) or "none"


def _period(counts: FlagCounts) -> str:
    days = sorted(filter(None, counts.days))
    return " to ".join(dict.fromkeys(days[:1] + days[-1:]))


def _where_they_differ(instructions: list[str]) -> list[str]:
    """Instructions often share a long opening, so each is shown from shortly before the first difference."""
    texts = [redact(it).split() for it in instructions]
    columns = enumerate(zip(*texts, strict=False))
    shared = next((at for at, words in columns if len(set(words)) > 1), min(map(len, texts), default=0))
    start = max(shared - 3, 0) if len(texts) > 1 else 0
    return [("…" if start else "") + shortened(" ".join(words[start:]), 110) for words in texts]
