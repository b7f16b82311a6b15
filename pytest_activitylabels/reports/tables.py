"""The tables of figures, as text that the terminal, Markdown and HTML all show. The first row holds the headings."""

from ..analysis.ablation import Ablation
from ..analysis.assessment import Assessment
from ..analysis.compare import Comparison, effect_text
from ..analysis.gate import Gate
from ..analysis.measures import Tally
from ..analysis.verdicts import Verdict
from ..support.text import counted, dollars, p_value, percent, shortened

Table = list[list[str]]

CHANGE = "change [95% interval]"
WORDING_LEGEND = "Opener collapse is the share of labels that open with the commonest word."
_FLAGS_SHOWN, _OPENERS_SHOWN = 2, 3


def ranked_table(assessment: Assessment) -> Table:
    """The best variant comes first. A column that would say nothing is left out."""
    compared, failed = bool(assessment.comparisons), _failed(assessment.verdicts)
    rows = [
        {
            "variant": name,
            **({"verdict": comparison.short_verdict if comparison else _role(name, assessment)} if compared else {}),
            **({"result": "FAILED" if name in failed else "passed"} if failed and compared else {}),
            "clean": _clean(tally),
            **(_change(comparison) if compared else {}),
            "cost of 1,000": dollars(tally.dollars_per_thousand),
            "p50 / p95": _latency(tally),
            "commonest flags": _commonest_flags(tally),
        }
        for name, tally, comparison in assessment.ranking
    ]
    return _table(rows)


def ranking_legend(assessment: Assessment) -> list[str]:
    legend = ["A clean label has no flag. p50 and p95 are latencies."]
    if count := len(assessment.comparisons):
        legend.append(f"The change is in flags per 100 labels, against {assessment.control}; lower is better.")
    if count > 1:
        legend.append(f"The verdict and p are corrected for {count} comparisons; the intervals are not.")
    return legend


def gate_table(gate: Gate) -> Table:
    failed = _failed(gate.verdicts)
    rows = [
        {
            "variant": it.name,
            "gate": "FAILED" if it.name in failed else "passed",
            "clean": f"{_clean(it.old)} → {_clean(it.new)}",
            CHANGE: it.total.interval.in_points,
            "cost of 1,000": f"{dollars(it.old.dollars_per_thousand)} → {dollars(it.new.dollars_per_thousand)}",
            "commonest flags": _commonest_flags(it.new),
        }
        for it in gate.comparisons
    ]
    return _table(rows)


def ablation_table(ablation: Ablation) -> Table:
    rows = [
        {
            "sentence": it.name,
            "dropped": effect_text(it.dropped),
            "moved last": effect_text(it.moved_last),
            "text": shortened(it.text, 120),
        }
        for it in ablation.sentences
    ]
    return _table(rows)


def ablation_legend(ablation: Ablation) -> str:
    return (
        "Each figure is the change in flags per 100 labels, with its 95% interval, so a rise means that the sentence "
        f"helped. p is corrected for {counted(len(ablation.comparisons), 'comparison')}."
    )


def flag_meanings(assessment: Assessment) -> dict[str, str]:
    """The flags that were raised, commonest first, and every judge, whose silence may be its own error."""
    counts = {flag: sum(it.flags[flag] for it in assessment.tallies.values()) for flag in assessment.checks}
    trust = calibrations(assessment)
    return {
        flag: assessment.checks[flag].rule + (f" ({trust[flag]})" if flag in trust else "")
        for flag in sorted(counts, key=lambda flag: -counts[flag])
        if counts[flag] or flag in trust
    }


def calibrations(assessment: Assessment) -> dict[str, str]:
    return {flag: check.calibration for flag, check in assessment.checks.items() if check.calibration}


def wording_table(assessment: Assessment) -> Table:
    rows = [
        {
            "variant": tally.variant,
            "labels": f"{tally.labels:,}",
            "errors": f"{tally.errors:,}",
            "mean words": f"{tally.mean_words or 0:.1f}",
            "tokens in / out": f"{tally.input_tokens:,} / {tally.output_tokens:,}",
            "cost": dollars(tally.dollars),
            "opener collapse": percent(tally.opener_collapse),
            "openers": f"{len(tally.openers):,}",
            "commonest openers": ", ".join(
                f"{shortened(word, 24)} ×{count:,}" for word, count in tally.openers.most_common(_OPENERS_SHOWN)
            ),
        }
        for tally in in_reading_order(assessment)
    ]
    return _table(rows)


def in_reading_order(assessment: Assessment) -> list[Tally]:
    """The control, the other variants from best to worst, and then an ablation's neighbours, the weightiest first."""
    ranked = [it.name for it in assessment.ranking]
    ranked += [it.dropped.name for ablation in assessment.ablations for it in ablation.sentences if it.dropped]
    names = dict.fromkeys([assessment.control, *ranked, *assessment.tallies])
    return [assessment.tallies[name] for name in names if name in assessment.tallies]


def comparison_details(comparison: Comparison) -> list[str]:
    outcomes, old, new, factors = comparison.outcomes, comparison.old, comparison.new, comparison.factors
    details = [
        comparison.summary,
        comparison.advice,
        comparison.pairs.loss,
        f"fail→pass {outcomes.fail_to_pass:,}, pass→fail {outcomes.pass_to_fail:,}, "
        f"McNemar p = {p_value(outcomes.mcnemar_p)}",
        f"openers {len(old.openers):,} → {len(new.openers):,}, "
        f"tokens a label {old.tokens_per_label:,.0f} → {new.tokens_per_label:,.0f}",
        *([*factors.changes, factors.warning] if factors else []),
    ]
    return [detail for detail in details if detail]


def _table(rows: list[dict[str, str]]) -> Table:
    return [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []


def _failed(verdicts: list[Verdict]) -> set[str]:
    return {verdict.variant for verdict in verdicts if verdict.variant and not verdict.passed}


def _role(name: str, assessment: Assessment) -> str:
    return "control" if name == assessment.control else "not compared"


def _change(comparison: Comparison | None) -> dict[str, str]:
    if comparison is None:
        return {CHANGE: "", "p": ""}
    return {CHANGE: comparison.total.interval.in_points, "p": p_value(comparison.test.adjusted_p)}


def _clean(tally: Tally) -> str:
    return percent(tally.clean / tally.labels) if tally.labels else "–"


def _latency(tally: Tally) -> str:
    median, slow = tally.p50_ms, tally.p95_ms
    if median is None or slow is None:
        return "–"
    return f"{median:.0f} / {slow:.0f} ms" if slow < 1000 else f"{median / 1000:,.1f} / {slow / 1000:,.1f} s"


def _commonest_flags(tally: Tally) -> str:
    return ", ".join(f"{flag} {count:,}" for flag, count in tally.flags.most_common(_FLAGS_SHOWN)) or "none"
