"""A variant's cost and latency are set against the old side's, and held to the corpus's budgets."""

import math
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ..corpus.accepted import EVERYTHING
from ..corpus.thresholds import Allowance, Budgets
from ..support.text import dollars
from .gate import VariantGate
from .measures import Tally, percentile
from .pairs import Row
from .sides import RunPair
from .verdicts import Verdict

_PERCENTILES = {"p50": 0.5, "p95": 0.95}


class Expense(NamedTuple):
    """`Expense` is a cost in dollars for 1,000 labels, or a latency in milliseconds. None means that it is unknown."""

    name: str
    new: float | None
    old: float | None = None
    may_be_noise: bool = False
    at_least: float | None = None
    """`at_least` is the latency over all cases, if those that were not sent took no time."""

    def amount(self, value: float | None) -> str:
        return dollars(value) if self.name == "cost" or value is None else f"{value:,.0f} ms"

    def __str__(self) -> str:
        text = self.amount(self.new) if self.old is None else f"{self.amount(self.old)} → {self.amount(self.new)}"
        change = f" ({self.new / self.old - 1:+,.0%})" if self.old and self.new is not None else ""
        change = " (no change)" if change[2:] in ("+0%)", "-0%)") else change
        return f"{self.name} {text}{' for 1,000 labels' * (self.name == 'cost')}{change}"


def expenses_of(tally: Tally) -> list[Expense]:
    return [Expense("cost", tally.dollars_per_thousand), Expense("p50", tally.p50_ms), Expense("p95", tally.p95_ms)]


def changes_of(gate: VariantGate) -> list[Expense]:
    """Return the expenses of both sides, over the cases that both have."""
    runs, variant, blocks = gate.sides.runs, gate.sides.variant, gate.compared.blocks.values()
    old, new = ([row for block in blocks for row in block[side]] for side in (0, 1))
    costs = [[_chain_cost(runs, block[side], is_old=not side) for block in blocks] for side in (0, 1)]
    expenses = [Expense("cost", None)]
    others = (it for it in runs.new.cases.values() if it.id not in gate.compared.blocks and not it.exemption)
    unsent = sum(len(case.steps) for case in others) if variant in runs.new.unsent else 0
    if None not in costs[0] + costs[1]:
        steps, (before, after) = sum(gate.compared.lengths.values()), (sum(filter(None, it)) for it in costs)
        # The cases that were not sent cost the same on both sides, by an estimate from the size of their requests.
        made = runs.investigation
        rest, scale = before * (made.untouched_cost.get(variant, 0) if made else 0), 1000 / (steps + unsent)
        expenses = [Expense("cost", (after + rest) * scale, (before + rest) * scale)]
    # A baseline keeps no latency for each label, since that would change every line, but its history has a summary.
    promoted = [it for it in runs.old.history if it.variant == runs.counterparts[variant]][-1:]
    now = _latencies(new)
    for name, share in _PERCENTILES.items():
        was = percentile(_latencies(old), share) or next((getattr(it, f"{name}_ms") for it in promoted), None)
        # A few slow requests are no proof, so the percentile's own 95% lower bound must be above the old one too.
        bound = percentile(now, max(share - 1.65 * math.sqrt(share * (1 - share) / max(len(now), 1)), 0.01))
        may_be_noise = bool(was and bound is not None and bound <= was)
        least = percentile([0] * unsent * runs.new.samples + now, share)
        expenses.append(Expense(name, percentile(now, share), was, may_be_noise, least))
    return expenses


def budget_verdicts(
    variant: str, expenses: Sequence[Expense], budgets: Budgets, accepted: Collection[str] = ()
) -> Iterator[Verdict]:
    """Yield a failure for each budget that is broken, or else one line with the expenses, if they tell anything."""
    limits = {it.name: budget for it in expenses if (budget := getattr(budgets, it.name))}
    failures = [
        Verdict("budget", f"{variant}-{it.name}", False, f"{variant}: {it}; {fault}", variant=variant)
        for it in expenses
        if it.name in limits and (limits[it.name].kind == "absolute" or not {it.name, EVERYTHING} & {*accepted})
        if (fault := _fault(it, limits[it.name]))
    ]
    yield from failures
    known = [it for it in expenses if it.new is not None]
    if known and not failures and (limits or any(it.old is not None for it in known)):
        yield Verdict("budget", variant, True, f"{variant}: {', '.join(map(str, known))}", variant=variant)


def _fault(expense: Expense, budget: Allowance) -> str | None:
    if expense.new is None:
        # Reused labels have no latency, and nothing has changed that could have raised it.
        return "it has a budget, so state the model's `price`, and have it report its usage" * (expense.name == "cost")
    if budget.kind == "absolute":
        surely = expense.new if expense.at_least is None else expense.at_least
        return f"the budget is {expense.amount(budget.amount)}" if surely > budget.amount else None
    if expense.old is None or expense.may_be_noise:
        return None
    rise = budget.amount * expense.old if budget.kind == "percent" else budget.amount
    allowed = f"{budget.amount * 100:g}%" if budget.kind == "percent" else expense.amount(budget.amount)
    return f"the budget is +{allowed}" if expense.new > (expense.old + rise) * (1 + 1e-9) else None


def _chain_cost(runs: RunPair, rows: Sequence[Row], *, is_old: bool) -> float | None:
    """Return the mean cost of these chains. The old side's draws are in the new run, which knows their model."""
    costs = [(runs.old if is_old and not it.source[0].side else runs.new).dollars(it.source) for it in rows]
    return None if None in costs else fmean(cost or 0 for cost in costs)


def _latencies(rows: Sequence[Row]) -> list[float]:
    return sorted(record.latency_ms for row in rows for record in row.source if record.latency_ms is not None)
