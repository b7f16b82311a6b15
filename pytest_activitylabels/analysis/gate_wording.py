"""The gate's verdicts are put into words here, each failure with the labels behind it."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from ..checks.base import flag_name
from ..corpus.accepted import ACCEPTED_FILE, Acceptance
from ..corpus.thresholds import OPENER_COLLAPSE
from ..records.run import Run
from ..support.text import counted, listed, p_value, percent
from .compare import sample_advice
from .measures import ALL_FLAGS, ANY_FLAG
from .pairs import Block, Pairs, Row
from .regression import RiseTests
from .sides import Sides
from .statistics.power import TYPICAL_RATE, GateShape, detection_chance, samples_needed, smallest_rate_caught
from .suspects import STEP_RISE, WIDE_P, Inquiry, Suspect, rate_of
from .verdicts import Shown, Verdict

Steps = Mapping[str, Sequence[int]]

NOTHING_COMPARABLE = (
    "nothing is comparable: every case is exempt, failed or has no old labels. If the old side is gone for good, "
    f"add `- {{regression: all, reason: WHY}}` to {ACCEPTED_FILE} in the corpus"
)
_NO_LABEL = ("empty", "unparsed")
# Fresh pairs clear about this share of the true rises that the screen lets through.
_WRONGLY_CLEARED = 0.08


def failure(variant: str, why: str) -> Verdict:
    return Verdict("regression", variant, False, f"{variant}: {why}", variant=variant)


def unchanged(sides: Sides) -> Verdict:
    message = f"{sides.variant}: unchanged, with the same requests as {sides.runs.old.name}"
    return Verdict("unchanged", sides.variant, True, message, variant=sides.variant)


def passed(sides: Sides, pairs: Pairs) -> Verdict:
    over = [counted(pairs.compared, "pair") + " of chains"] if pairs.blocks else []
    over += [counted(len(sides.readings), "chain") + " read by both parsers"] if sides.readings else []
    none = "no other flag" if sides.measuring.accepted else "no flag"
    message = f"{sides.variant}: {none} rose from {sides.runs.old.name}" + f", over {' and '.join(over)}" * bool(over)
    return Verdict("regression", sides.variant, True, message, variant=sides.variant)


def read_worse(sides: Sides) -> list[Verdict]:
    """Fail each flag that today's parser adds to a step's replies more often than it takes it away."""
    measuring = sides.measuring
    net, worse = Counter[tuple[str, str, int]](), defaultdict(list)
    for old, new in sides.readings:
        for step, (before, after) in enumerate(zip(old.source, new.source, strict=True)):
            had, has = measuring.faults_of(before), measuring.faults_of(after)
            net.subtract((flag_name(it), new.case, step) for it in had - has)
            # Trading one fault of form for another, as cutting a prefix off may, leaves a label no worse.
            grave = {it for it in has - had if flag_name(it) in (*measuring.meaning, *_NO_LABEL)}
            for flag in sorted({flag_name(it) for it in (has - had if len(has) > len(had) else grave)}):
                net[flag, new.case, step] += 1
                worse[flag, new.case, step].append(Shown(after, before))
    by_flag: dict[str, list[Shown]] = defaultdict(list)
    for place, labels in worse.items():
        by_flag[place[0]] += labels if net[place] > 0 else []
    return [
        _regression(sides, flag, f"today's parser adds {flag} to {_replies(labels)}", labels)
        for flag, labels in by_flag.items()
        if labels
    ]


def risen(sides: Sides, tests: RiseTests, variants: int, cause: str = "") -> list[Verdict]:
    """Give a failure for each flag whose rise is significant."""
    pairs, verdicts = tests.pairs, dict[str, Verdict]()
    steps = {case: range(length) for case, length in pairs.lengths.items()}
    for measure in tests.risen:
        if (flag := sides.measuring.flag_of(measure, pairs)) and flag not in verdicts:
            p = p_value(min(tests.tests[measure].adjusted_p * variants, 1))
            message = f"{_rise(sides, measure, pairs, steps)} (p = {p}, corrected for all flags and variants)"
            message += _worst_steps(sides, measure, pairs) + cause
            verdicts[flag] = _regression(sides, flag, message, _newly_flagged(sides, measure, pairs.rows, steps))
    return _most_telling(verdicts)


def drifted(sides: Sides, tests: RiseTests, variants: int) -> list[Verdict]:
    cause = f". These are fresh answers to the requests of {sides.runs.old.name}, so the model has drifted"
    return risen(sides, tests, variants, cause)


def not_cleared(sides: Sides, pairs: Pairs, inquiries: Sequence[Inquiry]) -> list[Verdict]:
    """Give a failure for each flag that was confirmed or still stands at the cap, in the widest such place."""
    verdicts: dict[str, Verdict] = {}
    for it in inquiries:
        measure, steps = it.suspect[:2]
        flag = sides.measuring.flag_of(measure, pairs)
        if flag and flag not in verdicts and it.outcome in ("confirmed", "standing"):
            outcome = "confirmed it" if it.outcome == "confirmed" else "did not clear it before their cap"
            message = (
                f"{_rise(sides, measure, pairs, steps)}{_place(sides, steps)}, and fresh draws from the old and the "
                f"new prompt {outcome}: {_fresh_rates(sides, it)} (p = {p_value(it.p)}, corrected for all suspects)"
                f"{_worst_steps(sides, measure, pairs, besides=steps)}"
            )
            rows = [*pairs.only(steps).rows, *zip(it.old, it.new, strict=True)]
            verdicts[flag] = _regression(sides, flag, message, _newly_flagged(sides, measure, rows, steps))
    return _most_telling(verdicts)


def not_looked_into(sides: Sides, pairs: Pairs, suspects: Sequence[Suspect]) -> list[Verdict]:
    verdicts: dict[str, Verdict] = {}
    for measure, steps, *_ in suspects:
        message = (
            f"{_rise(sides, measure, pairs, steps)}{_place(sides, steps)}, and no fresh pairs could be drawn to clear "
            "it. A sweep with --against a git revision, and without --no-confirm, would settle it"
        )
        labels = _newly_flagged(sides, measure, pairs.only(steps).rows, steps)
        verdicts.setdefault(flag_name(measure), _regression(sides, flag_name(measure), message, labels))
    return list(verdicts.values())


def unresolved(sides: Sides, inquiries: Sequence[Inquiry], failed_draws: int) -> Verdict:
    suspects = [it.suspect.measure + _place(sides, it.suspect.steps) for it in inquiries if it.outcome == "open"]
    what = f"unresolved suspects: {listed(suspects)}" if suspects else "the old side's labels are lacking"
    why = f"{counted(failed_draws, 'draw')} failed" if failed_draws else "The run ended before the gate had its draws"
    return failure(sides.variant, f"{what}. {why}; try again with --resume")


def fixed(sides: Sides, pairs: Pairs, *, only_pinned: bool) -> Iterator[Verdict]:
    """Yield a line for each case in which a flag is gone that every old sample had, or that the case is pinned on.

    A case that traded the flag for as many others is not fixed.
    """
    blocks = dict(pairs.blocks)
    for case in sorted({new.case for _, new in sides.readings} - blocks.keys()):
        both = [it for it in sides.readings if it[1].case == case]
        blocks[case] = Block([old for old, _ in both], [new for _, new in both])
    for case, (old, new) in blocks.items():
        pinned = sides.runs.new.cases[case].thresholds if case in sides.runs.new.cases else {}
        had = Counter(flag for row in old for flag in row.measures if flag in sides.measuring.gated)
        gone = [
            flag
            for flag, chains in had.most_common()
            if (pinned.get(flag) == 0 or (chains == len(old) > 1 and not only_pinned))
            and not any(flag in row.measures for row in new)
        ]
        before, after = (fmean(row.measures.get(ALL_FLAGS, 0) for row in rows) for rows in (old, new))
        if gone and after < before:
            counts = f"{had[gone[0]]} of {len(old)} → 0 of {len(new)}"
            message = f"fixed: {case}, {counts} ({listed(gone)}, in {sides.variant})"
            yield Verdict("fixed", f"{sides.variant}-{case}", True, message, variant=sides.variant, flag=gone[0])


def accepted(entry: Acceptance) -> Verdict:
    if entry.dropped:
        what = f"dropping {listed(entry.dropped)}"
    else:
        what = f"a regression in {entry.regression}" + "".join(f", in {it}" for it in (entry.variant, entry.case) if it)
    return Verdict("accepted", what, True, f"accepted: {what} ({entry.reason})")


def dropped(cases: Sequence[str], old: Run) -> Verdict:
    entry = json.dumps(cases[:10], ensure_ascii=False).replace("]", ", ...]" if len(cases) > 10 else "]")
    message = (
        f"{len(cases):,} of the {counted(len(old.case_ids), 'case')} in {old.name} are gone: {listed(cases)}. "
        f"If that is meant, add `- {{dropped: {entry}, reason: WHY}}` to {ACCEPTED_FILE} in the corpus"
    )
    return Verdict("regression", "dropped", False, message)


def renamed(gone: Sequence[str], come: Iterable[str], against: str) -> Verdict:
    message = (
        f"{listed(gone)} of {against} left the corpus while {listed(dict.fromkeys(come))} came, and is not gated. "
        f"If it was renamed, give it `renamed_from: {gone[0]}`; "
        f"otherwise add `- {{dropped: [{gone[0]}], reason: WHY}}` to {ACCEPTED_FILE} in the corpus"
    )
    return Verdict("regression", "renamed", False, message)


def too_few_variants(compared_any: bool, stored: Sequence[str], against: str) -> Verdict:
    subject = "under-half" if compared_any else "nothing-comparable"
    what = "under half of what ran was compared" if compared_any else "nothing is comparable"
    message = f"{what}, since {against} holds only {listed(stored) or 'no labels'}; choose those with --variants"
    return Verdict("regression", subject, False, message)


def inquiry_line(sides: Sides, inquiry: Inquiry) -> str:
    measure, steps, before, after, _ = inquiry.suspect
    outcome = "undecided" if inquiry.outcome == "open" else inquiry.outcome
    fresh = f"; fresh draws: {_fresh_rates(sides, inquiry)}" if inquiry.new else ""
    screened = f"{percent(before)} → {percent(after)}"
    return f"{sides.variant}, {measure}{_place(sides, steps)}: {outcome} (screen: {screened}{fresh})."


def worth(pairs: Pairs, alpha: float | None, dollars_a_sample: float | None) -> str:
    """Say how small a rise this run would have caught. `alpha` is None where suspects get fresh pairs.

    These are approximations, which `benchmarks/gate.py` checks.
    """
    lengths, (old, new) = list(pairs.lengths.values()), pairs.samples
    rivals = sum(" " not in measure for measure in pairs.raised)
    shape = GateShape(lengths, alpha=WIDE_P) if alpha is None else GateShape(lengths, rivals, alpha=alpha)
    kept = 1 - _WRONGLY_CLEARED * (alpha is None)

    def from_typical(rate: float | None) -> str:
        return f"{percent(TYPICAL_RATE)} → {percent(rate)}" if rate else "none"

    overall = smallest_rate_caught(lambda rate: kept * detection_chance(shape, old, new, rate))
    on_one_step = smallest_rate_caught(lambda rate: kept * _chance_of_a_step_suspect(round(old), round(new), rate))
    samples = samples_needed(lambda samples: kept * detection_chance(shape, samples, samples, 2 * TYPICAL_RATE))
    one_step = f"On a single step it is {from_typical(on_one_step)}."
    return (
        f"With {counted(round(new), 'sample')} against {round(old):,}, the smallest rise in a flag that the gate "
        f"catches 4 times in 5 is {from_typical(overall)}. "
        f"{one_step if alpha is None else 'A fault in a single case can go unnoticed.'} "
        f"Catching {from_typical(2 * TYPICAL_RATE)} takes {sample_advice(samples, dollars_a_sample)}."
    )


def _chance_of_a_step_suspect(old: int, new: int, rate: float) -> float:
    new = min(new, 100)
    least = math.ceil((TYPICAL_RATE + STEP_RISE) * new)
    enough = sum(math.comb(new, hits) * rate**hits * (1 - rate) ** (new - hits) for hits in range(least, new + 1))
    return enough * (1 - TYPICAL_RATE if old == 1 else 1)


def _regression(sides: Sides, flag: str, message: str, evidence: Iterable[Shown]) -> Verdict:
    variant, labels = sides.variant, tuple(evidence)
    if flag == ANY_FLAG and labels:
        behind = Counter(name for it in labels for name in sides.measuring.of(it.new) if name in sides.measuring.gated)
        message += f". The flags behind it are {listed(name for name, _ in behind.most_common())}"
        commonest, count = behind.most_common(1)[0]
        flag = commonest if count == len(labels) else flag
    subject = f"{variant}-{flag.replace(' ', '-')}"
    return Verdict("regression", subject, False, f"{variant}: {message}", variant=variant, flag=flag, labels=labels)


def _most_telling(verdicts: dict[str, Verdict]) -> list[Verdict]:
    """Leave out "any flag" where a particular one explains it."""
    return [verdict for flag, verdict in verdicts.items() if flag != ANY_FLAG or len(verdicts) == 1]


def _newly_flagged(sides: Sides, measure: str, rows: Iterable[tuple[Row, Row]], steps: Steps) -> Iterator[Shown]:
    for old, new in rows:
        for before, after in ((old.source[at], new.source[at]) for at in steps[new.case]):
            if measure in sides.measuring.of(after) and measure not in sides.measuring.of(before):
                yield Shown(after, before)


def _rise(sides: Sides, measure: str, pairs: Pairs, steps: Steps) -> str:
    old, new = ([row for case in steps for row in pairs.blocks[case][side]] for side in (0, 1))
    named = f"{OPENER_COLLAPSE} ({measure})" if sides.measuring.flag_of(measure, pairs) == OPENER_COLLAPSE else measure
    return f"{named} rose from {_share(sides, measure, old, steps)} to {_of_labels(sides, measure, new, steps)}"


def _fresh_rates(sides: Sides, inquiry: Inquiry) -> str:
    measure, steps = inquiry.suspect[:2]
    before = f"{_share(sides, measure, inquiry.old, steps)} → " if inquiry.old else ""
    return before + _of_labels(sides, measure, inquiry.new, steps)


def _share(sides: Sides, measure: str, rows: Sequence[Row], steps: Steps) -> str:
    flagged = sum(sides.measuring.count(measure, row, steps[row.case]) for row in rows)
    return percent(flagged / sum(len(steps[row.case]) for row in rows))


def _of_labels(sides: Sides, measure: str, rows: Sequence[Row], steps: Steps) -> str:
    return f"{_share(sides, measure, rows, steps)} of {counted(sum(len(steps[row.case]) for row in rows), 'label')}"


def _place(sides: Sides, steps: Steps) -> str:
    if len(steps) > 1:
        return ""
    [(case, positions)] = steps.items()
    return f" in case {_step_name(sides, case, positions[0]) if len(positions) == 1 else case}"


def _step_name(sides: Sides, case: str, position: int) -> str:
    chain = next(row.source for row in sides.new if row.case == case and not row.lost)
    return f"{case}, step {chain[position].step_id}" if len(chain) > 1 else case


def _worst_steps(sides: Sides, measure: str, pairs: Pairs, besides: Steps | None = None) -> str:
    """Name the steps on which the flag rose most, unless that is all of them."""
    worst = []
    for case in pairs.raised[measure]:
        for at in range(pairs.lengths[case]):
            before, after = (rate_of(measure, {case: [at]}, rows, sides.measuring) for rows in pairs.blocks[case])
            if after - before > STEP_RISE and besides != {case: range(at, at + 1)}:
                worst.append(_step_name(sides, case, at).replace(", step ", "/"))
    is_one_place = besides is not None and len(besides) == 1
    lead = "It also rose in" if is_one_place else "It is worst in"
    return f". {lead} {listed(worst)}" if 0 < len(worst) < sum(pairs.lengths.values()) else ""


def _replies(labels: Sequence[Shown]) -> str:
    steps = dict.fromkeys(it.new.place.rpartition(" #")[0] for it in labels)
    return f"{counted(len(labels), 'label')} that the old one read from the same replies without it, in {listed(steps)}"
