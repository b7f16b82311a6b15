"""The lines that open and close every report."""

from ..analysis.assessment import Assessment
from ..records.run import Run
from ..support.text import counted, dollars, listed, percent


def outcome(assessment: Assessment) -> str:
    if not assessment.passed:
        return "FAILED"
    return "passed, unchanged" if assessment.gate and assessment.gate.unchanged else "passed"


def clean_share(assessment: Assessment) -> str:
    """A pass says that the limits held, not that the labels are good. An ablation's neighbours are left out."""
    tallies = assessment.candidates.values()
    labels, clean = sum(tally.labels for tally in tallies), sum(tally.clean for tally in tallies)
    return f"{percent(clean / labels)} of labels are clean ({clean:,} of {labels:,})" if labels else "no labels"


def headline(assessment: Assessment) -> str:
    run, tallies = assessment.run, assessment.tallies.values()
    labels, reused = sum(tally.labels for tally in tallies), sum(tally.reused for tally in tallies)
    return " · ".join(
        [
            listed(dict.fromkeys(map(run.model_of, run.chains))) or run.model,
            counted(len(tallies), "variant"),
            counted(len({record.case_id for record in run.records}), "case"),
            counted(run.samples, "sample"),
            counted(labels, "label") + (f" ({reused:,} reused, {labels - reused:,} new)" if reused else ""),
            counted(sum(tally.errors for tally in tallies), "error"),
            _cost(run),
        ]
    )


def _cost(run: Run) -> str:
    """Of the labels, the gate's draws and the judges' answers."""
    manifest, records, answers = run.manifest, run.records + run.draws, run.answers.values()

    def paid_for(amount: float | None) -> str:
        return dollars(None if amount is None else amount + (manifest.billed_in_vain if manifest else 0))

    cost = f"cost {paid_for(run.dollars(records, answers))}"
    if any(it.reused for it in records) or any(it.reused for it in answers):
        new = run.dollars((it for it in records if not it.reused), (it for it in answers if not it.reused))
        cost += f", of which {paid_for(new)} new"
    if manifest and manifest.unanswered:
        most = f" (up to {dollars(manifest.possibly_billed)})" if manifest.possibly_billed else ""
        cost += f" · {counted(manifest.unanswered, 'unanswered request')} possibly billed{most}"
    return cost


def provenance(run: Run) -> str:
    parts = [f"Record {run.path.name}"] if run.path else []
    if manifest := run.manifest:
        if manifest.model.answered:
            parts.append(f"answered by {listed(manifest.model.answered)}")
        if manifest.git.commit:
            parts.append(f"commit {manifest.git.commit[:10]}{' with changes' if manifest.git.dirty else ''}")
        parts.append(f"pytest-activitylabels {manifest.tool_version}")
    return " · ".join(parts)
