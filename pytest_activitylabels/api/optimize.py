"""An optimization searches on half of the cases, confirms one finalist on the other half, and stores the answer."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from ..analysis.finalist import Finalist, Optimized
from ..analysis.holdout import first_draws, hold_out
from ..analysis.proposals import Candidate, rewrite_tokens
from ..analysis.race import OFF_TOPIC, Goal
from ..checks.registry import BUILT_IN_CHECKS
from ..corpus.cases import Step
from ..corpus.project import load_project_code
from ..corpus.prompt import is_prompt, prompt_text
from ..corpus.variants import Variant
from ..models.prices import price_of
from ..records.record import ChainKey
from ..records.storage import make_results_folder
from ..support.errors import InputError
from ..support.files import write_atomically
from ..support.runtime import interrupt_put_off, termination_as_an_interrupt
from ..support.text import counted, listed
from ..support.yaml_files import yaml_text
from ..sweep.chain import Chain, StoredAnswers, forecast
from ..sweep.plan import SweepPlan
from ..sweep.runner import SweepRunner
from ..sweep.selection import SweepOptions
from .confirm import GATE_SHARE, confirm
from .estimate import Estimate
from .search import REWRITES, Labeller, Search, SearchStopped, fewest_search_labels, plan_search
from .sweep import DRAIN_SECONDS_WHEN_INTERRUPTED

WINNER_FILE = "optimized.yaml"
OWN_FOLDER = "optimize"
"""The folder in the results for journals and records. Commands that look for the newest sweep never look in it."""

# The search may use this share of the labels. The confirmation gets whatever it leaves.
_SEARCH_SHARE = 0.45


class SearchOptions(NamedTuple):
    goal: Goal = "quality"
    proposer: str | None = None
    seed: int = 0
    max_labels: int = 1500


class Optimization:
    def __init__(self, options: SweepOptions, given: dict[str, Any]) -> None:
        """Read and check everything, and send nothing. Raises InputError.

        `given` holds the fields of SearchOptions that the user stated. A resumed run supplies the others.
        """
        self._results = options.results
        self._runner: SweepRunner | None = None
        options = options._replace(results=options.results / OWN_FOLDER, search=None if options.resume else given)
        self._plan = SweepPlan(options, load_project_code(options.corpus))
        try:
            self._prepare(SearchOptions(**(self._plan.selection.options.search or {}) | given))
        except BaseException:
            self.close()
            raise

    def _prepare(self, options: SearchOptions) -> None:
        plan, selection = self._plan, self._plan.selection
        if len(selection.variants) != 1:
            raise InputError(f"name one variant, on one model, out of {listed(selection.variants)}")
        (self.original,) = selection.variants.values()
        self.options, self.notes = options, list(selection.warnings)
        counting = [case for case in selection.cases.values() if not (case.exemption or "skip" in case.named_marks)]
        self.holdout = hold_out(counting, options.seed)
        needed = max(
            fewest_search_labels(options.proposer) / _SEARCH_SHARE,
            2 * self.holdout.fewest_labels / (1 - _SEARCH_SHARE - GATE_SHARE),
        )
        if options.max_labels <= needed:
            raise InputError(f"--max-labels: searching and confirming on these cases takes at least {int(needed) + 1}")
        labels = int(options.max_labels * _SEARCH_SHARE)
        self.search_plan = plan_search(self.original, self.holdout.search, options.goal, options.proposer, labels)
        if untried := [edit.name for edit in self.search_plan.untried]:
            self.notes.append(f"--max-labels leaves no room to try these edits: {listed(untried)}.")
        if not any(judge in plan.checks for judge in selection.corpus.config.gated(selection.corpus.config.judges)):
            self.notes.append("No judge was watching, and a search will exploit whatever the flags cannot see.")
        # A search must not gain by labels that say nothing, even where a sweep does not look for them.
        if OFF_TOPIC not in plan.checks:
            plan.checks[OFF_TOPIC] = next(kind for kind in BUILT_IN_CHECKS if kind.name == OFF_TOPIC)()
        if builder := self.original.prompt:
            selection.functions[builder.python] = self._without_system_message(selection.functions[builder.python])

    def _without_system_message(self, build: Callable[..., Any]) -> Callable[..., Any]:
        """A builder may repeat the original instruction as a system message, which would contradict every edit."""
        note = "The builder gives the instruction as a system message, so change it there too before you run a winner."

        def build_without(step: Step, previous: list[str]) -> object:
            built = build(step, previous)
            if not (isinstance(built, list | tuple) and is_prompt(list(built))):
                return built
            kept = [it for it in built if prompt_text([it]).strip() != self.original.instruction.strip()]
            if len(kept) < len(built) and note not in self.notes:
                self.notes.append(note)
            return kept

        return build_without

    def estimate(self) -> Estimate:
        """Estimate a run that uses all of its labels, with prompts of the original's size."""
        total = Estimate(self._plan.selection.corpus.config, self._plan.checks)
        cases = [*self.search_plan.cases, *self.holdout.held_out]
        for case, sample in first_draws(cases, self.options.max_labels):
            chain = Chain(ChainKey(self.original.name, case.id, sample), self.original, case, self._plan.builder)
            for position, (step, call, _) in enumerate(forecast(chain, StoredAnswers())):
                total.add(step, call, earlier=position)
        return total

    def proposer_dollars(self) -> float | None:
        """Return about the most that the proposer can cost, or None if its price is unknown."""
        price = price_of(str(self.options.proposer), self._plan.selection.corpus.config)
        return REWRITES * price.dollars(*rewrite_tokens(self.original)) if price else None

    def run(self) -> Optimized:
        """Search and confirm, and store what was paid for however the run ends. Raises InputError."""
        make_results_folder(self._results)
        with termination_as_an_interrupt(), closing(SweepRunner(self._plan)) as runner:
            self._runner = runner
            if self.options.proposer:
                runner.pool.open(self.options.proposer)
            (self._results / WINNER_FILE).unlink(missing_ok=True)
            labeller = Labeller(runner, self.original)
            search = Search(self.search_plan, labeller)
            try:
                candidate = search.finalist()
                finalist = self._confirmed(candidate, labeller) if candidate else None
            except SearchStopped:
                return self._store(runner, search, None, runner.pool.halt.message if runner.pool.halt else "stopped")
            except BaseException as error:
                self._store(runner, search, None, str(error) or "interrupted")
                raise
            return self._store(runner, search, finalist, None)

    def progress(self) -> str:
        return self._runner.progress() if self._runner else ""

    def close(self) -> None:
        self._plan.release()

    def _confirmed(self, candidate: Candidate, labeller: Labeller) -> Finalist:
        name = f"{self.original.declared}-optimized"
        while name in self._plan.selection.corpus.config.variants:
            name += "-again"
        named = candidate._replace(variant=candidate.variant.changed(name=name, ablation_of=None))
        return confirm(named, labeller, self.holdout, self.options.goal, self.options.max_labels)

    def _store(self, runner: SweepRunner, search: Search, finalist: Finalist | None, stopped: str | None) -> Optimized:
        runner.scheduler.drain(DRAIN_SECONDS_WHEN_INTERRUPTED)
        with interrupt_put_off():
            run, notes = runner.so_far(stopped), list(self.notes)
            notes += [f"A rewrite was not raced: {cause}." for cause in dict.fromkeys(search.refused)]
            lost = [record.fault for record in run.records if record.fault]
            if lost and len(lost) == len(run.records):
                stopped = stopped or "no label could be had"
            if lost:
                notes.append(f"{counted(len(lost), 'label')} failed, each counting against its candidate: {lost[0]}")
            # The journal is kept where a lost label may be all that stands between the search and a winner.
            won = finalist is not None and finalist.won
            resumable = runner.store(run, unsettled=bool(stopped or (lost and not won)))
            found = Optimized(
                self.original,
                self.options.goal,
                self.holdout,
                run,
                search.standings,
                finalist,
                notes,
                stopped,
                resumable,
            )
            if finalist and finalist.gate and run.path:
                # The copy beside the record outlives the next run, and keeps a gain that only the gate refused.
                found.written = [self._results / WINNER_FILE] * won + [run.path.with_suffix(".yaml")]
                for path in found.written:
                    write_atomically(path, self._as_yaml(finalist.candidate.variant))
            return found

    def _as_yaml(self, winner: Variant) -> str:
        """Write the original's entry with only the edited keys replaced, so that it keeps its builder and parser."""
        original = self.original
        entry = self._plan.selection.corpus.config.variants[original.declared].model_dump(exclude_unset=True)
        entry.pop("renamed_from", None)
        entry["notes"] = f"Found by `activitylabels optimize {original.declared}` on {winner.model}."
        if winner.instruction != original.instruction:
            entry = {key: value for key, value in entry.items() if key not in ("source", "sentences")}
            entry["instruction"] = winner.instruction
        if winner.history != original.history:
            entry["history"] = winner.history
        if winner.examples != original.examples:
            entry["examples"] = [example.model_dump() for example in winner.examples]
        return yaml_text({"variants": {winner.name: entry}})
