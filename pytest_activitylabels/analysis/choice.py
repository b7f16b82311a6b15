"""This module answers "which do I ship?" in one sentence, which every report gives first."""

import math
from functools import partial
from typing import NamedTuple

from ..corpus.thresholds import share_of
from ..support.text import counted, dollars, listed
from .assessment import Assessment
from .compare import Comparison
from .gate import Gate
from .measures import MEANING_FLAGS

# A variant counts as cheaper only below this share of the other's cost, since a few tokens are no reason to switch.
_CHEAPER = 0.9


class Choice(NamedTuple):
    """`sentence` is the answer, `variant` is the one to ship if there is one, and `detail` is what else to know."""

    sentence: str
    variant: str | None = None
    detail: str = ""


def what_to_ship(assessment: Assessment) -> Choice:
    """A gated run is asked whether its change can ship. Any other run is asked to choose among its variants."""
    return _judge_the_change(assessment, assessment.gate) if assessment.gate else choose_variant(assessment)


def failed_variants(assessment: Assessment) -> list[str]:
    """Return the variants that failed a threshold, a budget or the gate."""
    return list(dict.fromkeys(verdict.variant for verdict in assessment.failures if verdict.variant))


def spoken_name(assessment: Assessment, variant: str) -> str:
    """Return a variant's name for use in a sentence. Where one prompt ran on several models, the model says enough."""
    prompts = {name.partition("@")[0] for name in assessment.candidates}
    model = variant.partition("@")[2]
    return model if model and len(prompts) == 1 else f"“{variant}”"


def choose_variant(assessment: Assessment) -> Choice:
    """A variant that failed is never the choice, and the control stays unless the run gives a reason to switch."""
    if assessment.errors or not assessment.ranking:
        return _cannot_tell(assessment)
    return _Contest(assessment).choice()


def _judge_the_change(assessment: Assessment, gate: Gate) -> Choice:
    if worse := [it.variant for it in gate.verdicts if not it.passed and it.kind == "regression" and it.labels]:
        edits = [it.sides.changes for name, it in gate.variants.items() if name in worse]
        if all(factors and not factors.changes for factors in edits):
            return Choice(f"No edit is to blame: the same requests now get worse labels than in {gate.against}.")
        return Choice(f"Do not ship this: it writes worse labels than {gate.against}.")
    if assessment.errors:
        return _cannot_tell(assessment)
    if assessment.failures:
        causes = {"threshold": "it is over a threshold", "budget": "it is over budget", "error": "the run had an error"}
        return Choice(f"Do not ship this yet: {causes.get(assessment.failures[0].kind, 'it failed the gate')}.")
    if any(it.kind == "accepted" for it in gate.verdicts):
        return Choice("You can ship this, if you agree with the losses that it accepts.")
    if gate.unchanged:
        return Choice(f"You can ship this: nothing that affects a label has changed since {gate.against}.")
    fixed = sum(it.kind == "fixed" for it in gate.verdicts)
    gain = f"it fixes {counted(fixed, 'case')}, and " if fixed else ""
    return Choice(f"You can ship this: {gain}the gate found nothing worse than in {gate.against}.")


def _cannot_tell(assessment: Assessment) -> Choice:
    manifest = assessment.run.manifest
    why = "it did not finish" if manifest and manifest.stopped else "some labels are missing or could not be checked"
    return Choice(f"This run cannot tell you what to ship, because {why}.")


class _Contest:
    """The contest is between the control and its rivals, in a run that has all its labels."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment = assessment
        self._named = partial(spoken_name, assessment)
        self._control, self._failed = str(assessment.control), set(failed_variants(assessment))
        self._rivals = [it.name for it in assessment.ranking if it.name != self._control]
        self._passing = [it.comparison for it in assessment.ranking if it.comparison and it.name not in self._failed]
        self._undecided = [it for it in self._passing if not it.standing]

    def choice(self) -> Choice:
        control = self._named(self._control)
        if not self._rivals and self._failed:
            return Choice(f"Do not ship {control}: it failed, and no other variant ran.")
        if not self._rivals:
            return Choice(f"Only {control} ran, and it passed: ship it if its labels read well.", self._control)
        if better := [it.name for it in self._passing if it.standing > 0]:
            best, others = better[0], listed(map(self._named, better[1:]))
            also = f"Also better, with as many flags or more: {others}." if others else ""
            detail = f"{also} {self._cheaper_than(best)[1]}".strip()
            return Choice(f"Ship {self._named(best)}: it is better than {control}.", best, detail)
        cheapest, on_cost = self._cheaper_than(self._control)
        if cheapest:
            sentence = f"Ship {self._named(cheapest)}: it is cheaper than {control}, and good enough."
            return Choice(sentence, cheapest, on_cost)
        if self._control not in self._failed:
            detail = f"{self._promising()} {on_cost}".strip()
            return Choice(f"Keep {control}: {self._why_no_rival()}.", self._control, detail)
        if self._undecided:
            name = self._undecided[0].name
            return Choice(f"Ship {self._named(name)}: it passed, and {control} failed.", name)
        if self._failed.issuperset(self._rivals):
            return Choice("Ship none of these: every variant failed.")
        return Choice(f"Ship none of these: {control} failed, and {self._why_no_rival()}.")

    def _why_no_rival(self) -> str:
        sound = [name for name in self._rivals if name not in self._failed]
        that_passed = " that passed" if len(sound) < len(self._rivals) else ""
        others = self._named(self._rivals[0]) if len(self._rivals) == 1 else "every other variant"
        if not sound:
            return f"{others} failed"
        if not self._passing:
            return f"no other variant{that_passed} could be compared with it"
        if not self._undecided and len(self._passing) == len(sound):
            return f"{others}{that_passed} is worse"
        if len(self._rivals) == 1:
            return f"{others} is not shown to be better"
        return f"no other variant{that_passed} is shown to be better"

    def _promising(self) -> str:
        """More samples are advised only for a variant that had fewer flags than the control."""
        if not self._undecided or (best := self._undecided[0]).total.interval.estimate >= 0:
            return ""
        return f"{self._named(best.name)} had fewer flags, but that may be chance. {best.advice}"

    def _cheaper_than(self, favourite: str) -> tuple[str | None, str]:
        """Return the cheapest variant that is no worse than the control, if any, and a sentence on cheaper ones."""
        ranking, margin = self._assessment.ranking, share_of(self._assessment.config.margin)
        costs = {it.name: cost for it in ranking if (cost := it.tally.dollars_per_thousand) is not None}
        cheaper = [it for it in self._passing if costs.get(it.name, math.inf) < _CHEAPER * costs.get(favourite, 0)]
        for it in sorted(cheaper, key=lambda it: costs[it.name]):
            if it.standing >= 0 and _worst_rise(it) <= margin:
                return it.name, (
                    f"{self._named(it.name)} costs {dollars(costs[it.name])} for 1,000 labels instead of "
                    f"{dollars(costs[favourite])}, and has at most {float(margin * 100):g} more flags per 100 labels "
                    f"than {self._named(self._control)}."
                )
        if undecided := [it for it in cheaper if it.standing >= 0]:
            name = self._named(min(undecided, key=_worst_rise).name)
            return None, f"{name} is cheaper, but may be worse: this run cannot tell."
        return None, f"Cheaper, but worse: {listed(self._named(it.name) for it in cheaper)}." if cheaper else ""


def _worst_rise(comparison: Comparison) -> float:
    """Return the largest rise that the 95% intervals allow, in all flags or in the flags of meaning."""
    return max(comparison.total.interval.upper, comparison.pairs.interval(MEANING_FLAGS).upper)
