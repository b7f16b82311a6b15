"""These verdicts decide CI for agent runs. The pairing, the tests and the limits are the ones that labels use."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ..analysis.regression import RiseTests, find_regressions, too_little_compared
from ..analysis.statistics import ALPHA
from ..analysis.thresholds import Reading
from ..analysis.verdicts import Verdict
from ..corpus.thresholds import share_of
from ..support.errors import InputError, did_you_mean
from ..support.text import counted, listed, p_value, percent
from .runs import FAILED, Cause, Change, Condition, Evaluation, GradedRun

_LOST = (Cause("missing_trajectory", "the run is missing, or could not be graded"),)


def pass_rate_limits(typed: Iterable[str], conditions: Sequence[str]) -> dict[str, str]:
    """A limit with no name is every condition's, and 0% lifts an earlier one."""
    limits: dict[str, str] = {}
    for entry in (part.strip() for text in typed for part in text.split(",")):
        name, _, share = entry.rpartition("=")
        if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,6})?%", share) or share_of(share) > 1:
            forms = " or ".join(f"{it}=N%" for it in conditions)
            raise InputError(f"--min-pass-rate: write {forms}, or N% for all, up to 100% (found {entry!r})")
        if name and name not in conditions:
            raise InputError(f"--min-pass-rate: there is no condition {name!r}; {did_you_mean(name, conditions)}")
        limits |= dict.fromkeys([name] if name else conditions, share)
    return {name: limit for name, limit in limits.items() if share_of(limit)}


def selected(evaluation: Evaluation, runs: Collection[GradedRun]) -> Evaluation:
    """Keep only these runs and the lost runs of their tasks. A condition that is selected whole keeps every loss."""
    tasks = {run.task_id for run in runs}
    conditions = []
    for condition in evaluation.conditions:
        own = [run for run in runs if run.condition == condition.name]
        lost = Counter({task: count for task, count in condition.lost.items() if own and task in tasks})
        is_whole = len(own) == len(condition.runs)
        conditions.append(condition if is_whole else Condition(condition.name, own, lost, is_a_selection=True))
    return replace(evaluation, conditions=conditions)


def verdicts_on(evaluation: Evaluation, limits: dict[str, str], stored: Evaluation | None) -> list[Verdict]:
    """Return the verdicts, of which at least one could have failed."""
    ran = [it for it in evaluation.conditions if it.runs]
    if not ran:
        return [Verdict("error", "no-runs", False, "nothing was checked: every run was deselected or skipped")]
    verdicts = [_threshold(it, limits[it.name]) for it in evaluation.conditions if it.name in limits]
    verdicts += _regressions(evaluation, stored)
    unlimited = ", since nothing is compared and no --min-pass-rate sets another limit"
    return [*(verdicts or (_threshold(it, "100%", unlimited) for it in ran)), *_errors(evaluation)]


def differences(stored: Evaluation, evaluation: Evaluation) -> Iterator[str]:
    """Say what a reader should know of the stored runs."""
    before, after = stored.origin.settings, evaluation.origin.settings
    if before and after and (names := listed(it for it in before | after if before.get(it) != after.get(it))):
        yield f"The stored manifest differs in: {names}."
    old, new = ({run.task_id for it in side.conditions for run in it.runs} for side in (stored, evaluation))
    if gone := sorted(old - new):
        yield f"Stored tasks that are not in this input: {listed(gone)}."
    counterparts = _counterparts(evaluation, stored)
    if unmatched := [it.name for it in evaluation.conditions if it.name not in counterparts]:
        yield f"Conditions that the stored results lack: {listed(unmatched)}."


def _threshold(condition: Condition, limit: str, why: str = "") -> Verdict:
    name, runs, subject = condition.name, len(condition.rows), f"{condition.name}-pass-rate"
    if not condition.runs:
        message = f"{name}: not measured, since none of its runs was selected; select some, or drop its limit"
        return Verdict("threshold", subject, False, message)
    reading = Reading.of(condition.rows, FAILED)
    held, passes = reading.within(1 - share_of(limit)), runs - reading.flagged
    lost = f", counting {condition.lost.total():,} lost" if condition.lost else ""
    message = f"{name}: {passes:,} of {counted(runs, 'run')} passed ({percent(passes / runs)}){lost}"
    evidence = () if held else _explained(condition.failed)
    return Verdict("threshold", subject, held, f"{message}; the least allowed is {limit}{why}", evidence)


def _regressions(evaluation: Evaluation, stored: Evaluation | None) -> Iterator[Verdict]:
    """Compare each condition with the first, and with its stored self."""
    changes = {it.new.name: (it.old.name, it) for it in evaluation.changes if it.old.runs and it.new.runs}
    if stored:
        counterparts, seeded = _counterparts(evaluation, stored), stored.origin.seeded and evaluation.origin.seeded
        # A new condition has nothing to be compared with. One that came as another left may be that one, renamed.
        left = [it.name for it in stored.conditions if it not in counterparts.values()]
        gated = any(it.runs and it.name in counterparts for it in evaluation.conditions)
        for new in (it for it in evaluation.conditions if it.runs):
            if old := counterparts.get(new.name):
                changes[f"{new.name}-stored"] = "the stored results", Change(old, new, seeded)
            elif left or not gated:
                held = listed(it.name for it in stored.conditions)
                message = f"{new.name}: the stored results hold only {held}; use their names, or store these results"
                yield Verdict("regression", f"{new.name}-stored", False, message)
    gated_changes = {subject: _with_losses_at_their_worst(change) for subject, (_, change) in changes.items()}
    tests = find_regressions({subject: change.pairs for subject, change in gated_changes.items()}, [FAILED])
    for subject, (old_name, as_run) in changes.items():
        change = gated_changes[subject]
        passed, message, evidence = _regression(tests[subject], len(changes))
        # Lost runs must not make a comparison look larger than it is, either.
        if too_little := too_little_compared(as_run.pairs):
            passed, message = False, f"{too_little}; run the same tasks on both sides, under the same ids"
        else:
            for side, before, outcome in ((change.new, as_run.new, "failed"), (change.old, as_run.old, "passed")):
                if lost := len(side.runs) - len(before.runs):
                    message += f"; {counted(lost, 'lost run')} counted as {outcome}"
            fewer = (change.old.planned - change.new.planned).total()
            if fewer and not as_run.new.is_a_selection:
                message += f"; it has {counted(fewer, 'run')} fewer"
        if change.falls:
            message += f"; {change.falls}"
        yield Verdict("regression", subject, passed, f"{change.new.name} against {old_name}: {message}", evidence)


def _with_losses_at_their_worst(change: Change) -> Change:
    """An agent that crashes may leave no trace, so no lost run may help: a new one failed, and an old one passed."""
    old, new = change.old, change.new
    old_tasks, new_tasks = ({run.task_id for run in side.runs} for side in (old, new))
    failed = [(task, "") for task in new.lost.elements() if task in old_tasks]
    if not new.is_a_selection:
        failed += [(run.task_id, run.trial) for run in old.runs if run.task_id not in new.planned]
        failed += [(task, "") for task in _shortfall(old, new).elements()]
    passed = [GradedRun("lost", task, old.name, "", (), 0) for task in old.lost.elements() if task in new_tasks]
    if not (failed or passed):
        return change
    runs = [*new.runs, *(GradedRun("lost", task, new.name, trial, _LOST, 0) for task, trial in failed)]
    unmatched = Counter({task: count for task, count in new.lost.items() if task not in old_tasks})
    return Change(Condition(old.name, old.runs + passed), Condition(new.name, runs, unmatched), change.seeded)


def _shortfall(old: Condition, new: Condition) -> Counter[str]:
    """Where every task once ran equally often, a task that now has fewer runs than another has lost some."""
    if len(set(old.planned.values())) > 1:
        return Counter()
    due = min(max(old.planned.values()), max(new.planned.values()))
    return Counter({task: due for task in old.planned if task in new.planned}) - new.planned


def _regression(finding: RiseTests, contrasts: int) -> tuple[bool, str, tuple[str, ...]]:
    pairs = finding.pairs
    if not pairs.blocks:
        return False, "nothing is comparable", ()
    old, new = pairs.rates(FAILED)
    message = f"the pass rate went from {percent(1 - old)} to {percent(1 - new)} over {counted(pairs.compared, 'pair')}"
    message += f" ({pairs.loss})" if pairs.lost else ""
    broken = _explained(after.source for before, after in pairs.rows if after.measures and not before.measures)
    if finding.powerless and not finding.risen:
        # There may be pairs enough, but too few passes to lose. A mended agent must not fail for that.
        if new == old == 1:
            return False, f"{message}; so it could not have fallen: mend the agent, or its tasks", ()
        if new <= old and contrasts * 0.5**pairs.compared <= ALPHA:
            return True, f"{message}; there were so few passes that any fall, or no pass, would have failed", ()
        return False, f"{message}, but {finding.too_few}; run more tasks or trials", broken
    message += f" (p = {p_value(finding.tests[FAILED].adjusted_p if finding.tests else 1)} for a fall)"
    if finding.risen:
        return False, message, broken
    if (caught := finding.smallest_rate_caught) is None:
        return True, f"{message}; so few pairs would often miss any fall", ()
    return True, f"{message}; the smallest fall caught 4 times in 5 is 90% → {percent(1 - caught)}", ()


def _counterparts(evaluation: Evaluation, stored: Evaluation) -> dict[str, Condition]:
    """Find the stored self of each condition that has one. Between two lone conditions, the name does not matter."""
    names = [it.name for it in evaluation.conditions]
    if len(names) == len(stored.conditions) == 1:
        return {names[0]: stored.conditions[0]}
    return {it.name: it for it in stored.conditions if it.name in names}


def _errors(evaluation: Evaluation) -> Iterator[Verdict]:
    yield from evaluation.ungraded
    if tasks := evaluation.tasks_never_run:
        message = f"no run was graded for {listed(tasks)}; run each task again, or correct its id in the expectations"
        yield Verdict("error", "tasks", False, message)


def _explained(runs: Iterable[GradedRun]) -> tuple[str, ...]:
    return tuple(f"{run.name}: {run.explanation}" for run in runs)
