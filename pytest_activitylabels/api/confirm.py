"""The confirmation draws fresh labels for a search's finalist on the held-out cases, and puts it through the gate."""

from dataclasses import replace

from ..analysis.assessment import Assessment
from ..analysis.finalist import Finalist, cost_objections, judge_finalist
from ..analysis.holdout import Holdout, first_draws
from ..analysis.measures import tally_of_records
from ..analysis.proposals import Candidate
from ..analysis.race import Goal, LabelPair
from ..analysis.verdicts import Verdict
from ..corpus.thresholds import share_of
from ..corpus.variants import Variant
from ..records.manifest import Git, Investigation
from ..records.record import ChainKey, Record
from ..records.run import Run
from ..sweep.chain import Chain
from .search import Labeller

GATE_SHARE = 0.1
"""This share of the labels is kept for the draws that the gate may want."""

_LOOKS = 3


def confirm(candidate: Candidate, labeller: Labeller, holdout: Holdout, goal: Goal, max_labels: int) -> Finalist:
    """Draw more until the ruling is settled, and then ask the gate if the finalist has won. Raises SearchStopped."""
    config, variant = labeller.runner.prepared.selection.corpus.config, candidate.variant
    most = (int(max_labels * (1 - GATE_SHARE)) - labeller.labels) // 2
    for look in range(1, _LOOKS + 1):
        draws = first_draws(holdout.held_out, max(most * look // _LOOKS, holdout.fewest_labels))
        labeller.draw([(variant, draws)])
        standing = labeller.standing(variant, draws)
        ruling = judge_finalist(standing, holdout.groups, goal, float(share_of(config.margin)), last=look == _LOOKS)
        if ruling.settled:
            break
    pairs, run = labeller.pairs(variant, draws), labeller.runner.so_far()
    old = tally_of_records(run, labeller.original.name, [pair.old for pair in pairs])
    new = tally_of_records(run, variant.name, [pair.new for pair in pairs])
    if goal == "cost":
        ruling.objections.extend(cost_objections(old, new))
    gate, thresholds = ([], []) if ruling.objections else _gate(variant, pairs, run, labeller, max_labels)
    return Finalist(candidate, pairs, standing, ruling, old, new, gate, thresholds)


def _gate(
    variant: Variant, pairs: list[LabelPair], run: Run, labeller: Labeller, max_labels: int
) -> tuple[list[Verdict], list[Verdict]]:
    """Return the verdicts of the gate and the budgets, and then the original's thresholds that the finalist fails."""
    plan, name = labeller.runner.prepared, variant.name
    old, new = _as_an_edit(labeller.original, variant, pairs, run)
    while True:
        assessment = Assessment(new, plan.selection.corpus.config, plan.checks, against=old)
        assert assessment.gate
        if not (wanted := assessment.gate.wanted):
            failed = [verdict for verdict in assessment.thresholds[name] if not verdict.passed]
            regressions = [verdict for verdict in assessment.gate.verdicts if verdict.kind != "fixed"]
            return [*regressions, *assessment.budgets], failed
        # Whole chains are drawn, so that no later round can want more steps of one.
        chains = [
            Chain(
                ChainKey(side.name, draw.case_id, draw.sample),
                side,
                new.cases[draw.case_id],
                plan.builder,
                side=draw.side,
            )
            for draw in wanted
            for side in [labeller.original if draw.side == "old" else variant]
        ]
        if labeller.labels + sum(chain.steps_left for chain in chains) > max_labels:
            message = f"{name}: a flag may have risen, and --max-labels leaves no room to clear it"
            return [Verdict("regression", name, False, message)], []
        labeller.run(chains)
        new.draws += (replace(record, variant=name) for chain in chains for record in chain.records)


def _as_an_edit(original: Variant, finalist: Variant, pairs: list[LabelPair], run: Run) -> tuple[Run, Run]:
    """Present the two variants as the old and the new version of one, which is what the gate compares."""
    name, cases = finalist.name, {pair.new.case_id: run.cases[pair.new.case_id] for pair in pairs}
    samples = max(pair.new.sample for pair in pairs)

    def side(variant: Variant, records: list[Record], **manifest: object) -> Run:
        assert run.manifest
        variants = {name: variant.changed(name=name, declared_as=original.declared)}
        fields = {"variants": variants, "cases": cases, "samples": samples, "accepted": [], **manifest}
        return Run(run.model, samples, records, run.manifest.model_copy(update=fields), prices=run.prices)

    old = replace(side(original, [], git=Git(commit=original.hash)), revision=original.name)
    investigation = Investigation(baseline=old.digest, askable=old.variants, touched={name: list(cases)})
    new = side(finalist, [pair.new for pair in pairs], investigation=investigation)
    new.draws = [replace(pair.old, variant=name, side="old") for pair in pairs]
    return old, new
