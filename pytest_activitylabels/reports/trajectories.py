"""An evaluation of agent runs is reported in the terminal and as Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..analysis.statistics import Interval
from ..analysis.verdicts import Verdict
from ..support.text import counted, listed, p_value, percent
from ..trajectories.runs import CAUSES, Change, Condition, Evaluation
from .lines import Line, aligned

Table = list[list[str]]


def evaluation_lines(evaluation: Evaluation) -> Iterator[Line]:
    if evaluation.origin.title:
        yield Line(evaluation.origin.title, "bold")
    for table in (_conditions(evaluation), _reliability(evaluation), _causes(evaluation)):
        if table[1:]:
            yield from aligned(table)
            yield Line("")
    yield from map(Line, _findings(evaluation))
    yield from (Line(f"note: {note}", "yellow") for note in evaluation.notes)


def evaluation_markdown(evaluation: Evaluation, verdicts: Sequence[Verdict] = (), notes: Sequence[str] = ()) -> str:
    from .rendering import markdown_environment

    template = markdown_environment().get_template("trajectories.md.j2")
    return template.render(
        origin=evaluation.origin,
        verdicts=verdicts,
        conditions=_conditions(evaluation),
        findings=[*_findings(evaluation), *notes, *evaluation.notes],
        reliability=_reliability(evaluation),
        causes=_causes(evaluation),
        false_claims=[run for it in evaluation.conditions for run in it.false_claims],
        failed=[run for it in evaluation.conditions for run in it.failed],
    )


def _conditions(evaluation: Evaluation) -> Table:
    rows = [["condition", "passed", "rate", "mean steps", "when passed", "tokens in / out"]]
    for condition in evaluation.conditions:
        it = condition.summary
        rows.append(
            [
                condition.name,
                f"{it.passed:,}/{it.runs:,}",
                f"{it.success_rate:.2%}".replace(".00%", "%"),
                f"{it.avg_steps_all:.2f}",
                "–" if it.avg_steps_successful is None else f"{it.avg_steps_successful:.2f}",
                f"{it.input_tokens:,} / {it.output_tokens:,}" if it.input_tokens or it.output_tokens else "–",
            ]
        )
    return rows


def _reliability(evaluation: Evaluation) -> Table:
    def shown(it: Interval) -> str:
        return f"{round(it.estimate, 5):g} [{it.lower:.2f}, {it.upper:.2f}]"

    rows = [
        [name, str(k), f"{all_pass.clusters:,}", shown(all_pass), shown(any_passes)]
        for name, figures in evaluation.reliability.items()
        for k, all_pass, any_passes in figures
    ]
    return [["condition", "k", "tasks", "pass^k [95% interval]", "pass@k [95% interval]"], *rows]


def _causes(evaluation: Evaluation) -> Table:
    counts = [(it.summary.failures, Counter(run.causes[0].code for run in it.failed)) for it in evaluation.conditions]
    rows = [
        [code, *(f"{every.get(code, 0):,} ({primary[code]:,})" for every, primary in counts)]
        for code in CAUSES
        if any(code in every for every, _ in counts)
    ]
    return [["failed runs by cause (as primary)", *(it.name for it in evaluation.conditions)], *rows]


def _findings(evaluation: Evaluation) -> Iterator[str]:
    yield from map(_change, evaluation.changes)
    for condition in evaluation.conditions:
        yield from _claims_and_losses(condition)


def _change(change: Change) -> str:
    subject, pairs = f"{change.new.name} against {change.old.name}", change.pairs
    if not pairs.blocks:
        return f"{subject}: nothing is comparable, since they share no task."
    outcomes, interval = change.outcomes, change.interval
    return (
        f"{subject}, in points with a {percent(interval.confidence)} interval: {interval.in_points}; "
        f"fail→pass {outcomes.fail_to_pass:,}, pass→fail {outcomes.pass_to_fail:,}, "
        f"McNemar p = {p_value(outcomes.mcnemar_p)}{f'; {pairs.loss}' if pairs.lost else ''}"
        f"{f'; {falls}' if (falls := change.falls) else ''}."
    )


def _claims_and_losses(condition: Condition) -> Iterator[str]:
    if condition.failed:
        failed = counted(len(condition.failed), "failed run")
        yield f"{condition.name}: {len(condition.false_claims):,} of {failed} claimed success."
    if (fewest := min(condition.planned.values())) < (most := max(condition.planned.values())):
        yield f"{condition.name}: its tasks have from {fewest:,} to {most:,} runs each."
    if condition.lost:
        tasks = listed(f"{task} ({count:,})" for task, count in condition.lost.items())
        yield f"{condition.name}: {counted(condition.lost.total(), 'run')} lost, and left out of the rates: {tasks}."
