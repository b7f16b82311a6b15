"""A search races edits of one variant on the search cases, and names one finalist. It never sees a held-out case."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..analysis.holdout import first_draws
from ..analysis.proposals import (
    Candidate,
    Particulars,
    UnusableRewrite,
    combinations,
    example_edits,
    first_edits,
    is_shorter,
    prompt_size,
    reply_giving,
    rewrite_edit,
    rewrite_request,
)
from ..analysis.race import Goal, LabelPair, Standing, better_half, leader, pairs_of, ranked
from ..corpus.ablation import PromptEdit, edited
from ..corpus.cases import Case
from ..corpus.variants import Variant
from ..models.protocol import RequestFailed
from ..records.record import ChainKey, Record
from ..sweep.chain import Chain
from ..sweep.runner import SweepRunner

Draws = Sequence[tuple[Case, int]]

STEPS_SEARCHED = 5
"""The search runs only this many steps of a chain, so that one long case cannot use up a round."""

_FIRST_REWRITES, _LATER_REWRITES = 6, 3
REWRITES = _FIRST_REWRITES + _LATER_REWRITES
_EXAMPLE_SETS = 3
_MOST_COMBINED = 4
_PRODUCTION_GRADED = 24
_RUNGS = 6
# The original's labels and the second race cost about as much as this many candidates do in one round.
_OVERHEAD = 14
_ROUNDS_IN_A_BUDGET = 30


class SearchStopped(Exception):
    """The runner sends no more, as after `--max-cost` or a rejected key."""


class Labeller:
    """Gets graded labels through a sweep's runner. It buys each chain once, and counts the labels."""

    def __init__(self, runner: SweepRunner, original: Variant) -> None:
        self.runner, self.original = runner, original
        self.labels = 0
        self._chains: dict[ChainKey, Chain] = {}
        checks = runner.prepared.checks
        self._gated = runner.prepared.selection.corpus.config.gated(checks)
        self._meaning = [flag for flag in self._gated if checks[flag].aspect == "meaning"]

    def cost(self, wanted: Iterable[tuple[Variant, Draws]]) -> int:
        """Return the number of labels that `draw` would buy."""
        return sum(len(chain.case.steps) for chain in self._lacking(wanted))

    def draw(self, wanted: Iterable[tuple[Variant, Draws]]) -> None:
        """Run these draws of each variant, and the same of the original. Raises SearchStopped."""
        chains = self._lacking(wanted)
        self._chains |= {chain.key: chain for chain in chains}
        self.run(chains)

    def run(self, chains: list[Chain]) -> None:
        """Run these chains to their ends. Raises SearchStopped."""
        self.labels += sum(len(chain.case.steps) for chain in chains)
        self.runner.prepared.selection.variants.update({chain.key.variant: chain.variant for chain in chains})
        if not self.runner.run_round(chains) or self.runner.pool.halt:
            raise SearchStopped

    def pairs(self, variant: Variant, draws: Draws) -> list[LabelPair]:
        old, new = (
            [self._chains[ChainKey(it.name, case.id, sample)].records for case, sample in draws]
            for it in (self.original, variant)
        )
        return pairs_of(old, new)

    def standing(self, variant: Variant, draws: Draws) -> Standing:
        return Standing.of(self.pairs(variant, draws), self._gated, self._meaning)

    def records_of(self, name: str) -> list[Record]:
        return [record for key, chain in self._chains.items() if key.variant == name for record in chain.records]

    def _lacking(self, wanted: Iterable[tuple[Variant, Draws]]) -> list[Chain]:
        lacking = {
            key: Chain(key, side, case, self.runner.prepared.builder)
            for variant, draws in wanted
            for side in (self.original, variant)
            for case, sample in draws
            if (key := ChainKey(side.name, case.id, sample)) not in self._chains
        }
        return list(lacking.values())


class SearchPlan(NamedTuple):
    goal: Goal
    proposer: str | None
    cases: list[Case]
    edits: list[PromptEdit]
    """`edits` holds the edits of the first round."""
    untried: list[PromptEdit]
    """`untried` holds the edits that the budget has no room for."""
    labels_a_round: int
    """`labels_a_round` says how many more labels each surviving candidate writes in a round."""
    most_labels: int


def plan_search(original: Variant, cases: Sequence[Case], goal: Goal, proposer: str | None, labels: int) -> SearchPlan:
    """Size the rounds to a budget of `labels`. A race by halves costs about twice its first round."""
    cases = [Case.model_construct(**{**dict(case), "steps": case.steps[:STEPS_SEARCHED]}) for case in cases]
    edits = first_edits(original, cases, goal)
    proposed = _EXAMPLE_SETS + REWRITES * bool(proposer)
    room = max((labels // STEPS_SEARCHED - _OVERHEAD) // 2 - proposed, 0)
    shares = max(2 * (len(edits[:room]) + proposed) + _OVERHEAD, _ROUNDS_IN_A_BUDGET)
    return SearchPlan(goal, proposer, cases, edits[:room], edits[room:], max(labels // shares, STEPS_SEARCHED), labels)


def fewest_search_labels(proposer: str | None) -> int:
    """Return the budget that has room for the proposals and for two other edits."""
    proposed = _EXAMPLE_SETS + REWRITES * bool(proposer)
    return STEPS_SEARCHED * (2 * (proposed + 2) + _OVERHEAD)


class Search:
    def __init__(self, plan: SearchPlan, labeller: Labeller) -> None:
        self.plan = plan
        self.standings: dict[str, Standing] = {}
        """`standings` has each raced candidate's standing, from all the labels that it wrote."""
        self.refused: list[str] = []
        """`refused` says why each of the proposer's unusable rewrites was not raced."""
        self._labeller, self._original = labeller, labeller.original
        self._candidates: dict[str, Candidate] = {}
        self._hashes = {self._original.hash}
        self._rewrites = 0

    def finalist(self) -> Candidate | None:
        """Run the search. Return None if no candidate deserves the held-out cases. Raises SearchStopped."""
        original = Candidate(self._original, [])
        self._labeller.draw([(self._original, self._draws(original, 1))])
        names = self._enter([([edit], frozenset()) for edit in self.plan.edits])
        self._round(names, 1)
        names += self._rewrites_of(original, _FIRST_REWRITES)
        winner = self._shortest(names) if self.plan.goal == "cost" else self._best(names + self._examples_from(names))
        return self._candidates[winner] if winner else None

    def _best(self, names: list[str]) -> str | None:
        """Race the single edits. Then race the leaders against their combinations and the ideas that they lead to."""
        won = [name for name in self._race(names, 1) if self.standings[name].looks_better]
        if not won:
            return None
        fresh = self._rewrites_of(self._candidates[won[0]], _LATER_REWRITES)
        fresh += self._enter(combinations([self._candidates[name] for name in won])[: _MOST_COMBINED - 1])
        order = self._race([won[0], *fresh], 2)
        # The last two have written the most labels, so their standings are the ones to trust.
        final = {name: self.standings[name] for name in order[:2] if self.standings[name].looks_better}
        return leader(final, {name: len(self._candidates[name].edits) for name in final}) if final else won[0]

    def _shortest(self, names: list[str]) -> str | None:
        """Add up the cuts that look harmless, and return the shortest prompt that still looks so after more rounds."""
        harmless = self._harmless(names, range(1, 3))
        ladder = combinations([self._candidates[name] for name in harmless])
        rungs = self._enter(ladder[:: -(len(ladder) // _RUNGS + 1)])
        contenders = sorted([*rungs, *harmless], key=self._size)
        left = self._harmless(list(dict.fromkeys([*contenders[:_RUNGS], *harmless[:1]])), range(2, 7))
        return min(left, key=self._size, default=None)

    def _size(self, name: str) -> tuple[int, float]:
        return prompt_size(self._candidates[name].variant)

    def _harmless(self, names: list[str], depths: range) -> list[str]:
        for depth in depths:
            if self._round(names, depth):
                names = [name for name in names if not self.standings[name].looks_worse]
        return ranked({name: self.standings[name] for name in names if name in self.standings})

    def _race(self, names: list[str], depth: int) -> list[str]:
        """Drop the worse half in each round. Return the candidates by how long they lasted, the winner first."""
        dropped: list[str] = []
        while names and self._round(names, depth):
            standings = {name: self.standings[name] for name in names}
            names = better_half(standings)
            dropped[:0] = ranked(standings)[len(names) :]
            if len(names) == 1:
                break
            depth += 1
        return [*ranked({name: self.standings[name] for name in names if name in self.standings}), *dropped]

    def _round(self, names: list[str], depth: int) -> bool:
        """Bring these candidates up to `depth` rounds of labels. Return False if the budget has no room for that."""
        draws = {name: self._draws(self._candidates[name], depth) for name in names}
        wanted = [(self._candidates[name].variant, draws[name]) for name in names]
        if self._labeller.labels + self._labeller.cost(wanted) > self.plan.most_labels:
            return False
        self._labeller.draw(wanted)
        for variant, its_draws in wanted:
            standing, earlier = self._labeller.standing(variant, its_draws), self.standings.get(variant.name)
            if not earlier or len(standing.flags.new) > len(earlier.flags.new):
                self.standings[variant.name] = standing
        return True

    def _draws(self, candidate: Candidate, depth: int) -> Draws:
        cases = [case for case in self.plan.cases if case.id not in candidate.shown]
        return first_draws(cases, depth * self.plan.labels_a_round)

    def _enter(self, proposals: Iterable[tuple[list[PromptEdit], frozenset[str]]]) -> list[str]:
        """Make candidates of the proposals that are new and could serve the goal, and return their names."""
        names = []
        for edits, shown in proposals:
            variant = edited(self._original, edits)
            serves = self.plan.goal == "quality" or is_shorter(variant, self._original)
            is_blank = self._original.instruction and not variant.instruction
            if serves and not is_blank and variant.hash not in self._hashes:
                self._hashes.add(variant.hash)
                self._candidates[variant.name] = Candidate(variant, edits, shown)
                names.append(variant.name)
        return names

    def _examples_from(self, names: list[str]) -> list[str]:
        """Production's labels are preferred, and then those of the candidates that did best."""
        best_first = ranked({name: self.standings[name] for name in names if name in self.standings})
        records = self._production_labels()
        records += [record for name in (*best_first, self._original.name) for record in self._labeller.records_of(name)]
        return self._enter(([edit], shown) for edit, shown in example_edits(records, len(self.plan.cases) // 2))

    def _production_labels(self) -> list[Record]:
        """Grade the label that production showed for each case's first step, as if the original had written it."""
        runner, original = self._labeller.runner, self._original
        builder, records = runner.prepared.builder, []
        for case in [case for case in self.plan.cases if case.steps[0].production][:_PRODUCTION_GRADED]:
            step = case.steps[0]
            record = Record(original.name, 1, case.id, step.id, reply=reply_giving(str(step.production), original))
            record.prompt = builder.make(original, step, [], 1).prompt
            builder.read_reply(record, original)
            runner.scheduler.call(runner.grader.grade([record], original, case, runner.buyer.ask))
            records.append(record)
        return records

    def _rewrites_of(self, parent: Candidate, count: int) -> list[str]:
        """Ask the proposer for rewrites of a candidate's instruction. They keep its history and its examples."""
        if not (proposer := self.plan.proposer):
            return []
        runner, records = self._labeller.runner, self._labeller.records_of(parent.variant.name)
        numbers = range(self._rewrites + 1, self._rewrites + count + 1)
        self._rewrites += count

        async def ask_all() -> list[str | BaseException]:
            requests = [rewrite_request(parent.variant, records, self.plan.goal, number) for number in numbers]
            return await asyncio.gather(*(runner.buyer.ask(proposer, it) for it in requests), return_exceptions=True)

        replies = runner.scheduler.call(ask_all())
        if runner.pool.halt:
            raise SearchStopped
        particulars = Particulars(self.plan.cases, records, self._original.instruction)
        kept = [edit for edit in parent.edits if edit.subject in ("history", "examples")]
        proposals = []
        for number, reply in zip(numbers, replies, strict=True):
            try:
                if isinstance(reply, BaseException):
                    raise reply
                proposals.append(([*kept, rewrite_edit(reply, number, particulars)], parent.shown))
            except (RequestFailed, UnusableRewrite) as error:
                self.refused.append(str(error))
        return self._enter(proposals)
