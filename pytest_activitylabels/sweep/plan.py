"""A sweep's plan is everything that it reads and checks before it sends anything. `--dry` goes this far too."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from ..checks.registry import checks_of, own_checks
from ..corpus.accepted import ACCEPTED_FILE, EVERYTHING, load_accepted
from ..corpus.loading import load_corpus
from ..corpus.project import ProjectCode
from ..corpus.thresholds import OPENER_COLLAPSE, Budgets
from ..records.record import Answer, ChainKey, Record
from ..records.run import Run, protect_what_was_shown
from ..records.storage import load_run
from ..support.errors import InputError, did_you_mean
from .chain import Chain, RequestBuilder, StoredAnswers, forecast
from .journal import Journal
from .old_side.base import OldSide
from .old_side.baseline import OldBaseline
from .old_side.checkout import UnloadableRevision, branch_point
from .old_side.revision import OldRevision
from .selection import SweepOptions, is_a_file, select


class SweepPlan:
    def __init__(self, options: SweepOptions, project: ProjectCode) -> None:
        """Raises InputError for whatever would make the answers useless, before any is paid for."""
        self.project = project
        self.old_side: OldSide | None = None
        self._kept: set[ChainKey] | None = None
        with ExitStack() as cleanup:
            self.resumed = Journal.of_the_last_run(options.results) if options.resume else None
            if self.resumed:
                cleanup.callback(self.resumed.close, delete=False)
                # A resumed run keeps to its plan, which -k or --lf may have narrowed.
                self._kept = None if options.selects else set(self.resumed.plan)
                options = options.resuming(self.resumed.options)
            if options.against and not is_a_file(options.against) and not options.commit:
                options = options._replace(commit=branch_point(options.against, options.corpus))
            self._read_corpus(options)
            if options.against:
                self._open_old_side(options.against, cleanup)
            self._read_stored_answers(options)
            self._cleanup = cleanup.pop_all()

    @property
    def against(self) -> Run | None:
        return self.old_side.run if self.old_side else None

    def release(self) -> None:
        self._cleanup.close()

    def keep_to(self, selected: Iterable[ChainKey]) -> None:
        """Say that the other chains will not run, so that their models need no key."""
        self._kept = set(selected)

    def chains_of(self, case_id: str) -> list[ChainKey]:
        return [key for key in self.selection.chains_of(case_id) if self._kept is None or key in self._kept]

    def chain(self, key: ChainKey, exempt: str | None = None) -> Chain:
        return Chain(key, self.selection.variants[key.variant], self.selection.cases[key.case_id], self.builder, exempt)

    def unskipped(self) -> Iterator[Chain]:
        """Yield the chains that the corpus's own marks let run, for where pytest does not say which items will."""
        for case in self.selection.cases.values():
            if "skip" not in case.named_marks:
                yield from (self.chain(key, case.exemption) for key in self.chains_of(case.id))

    def is_sent(self, key: ChainKey) -> bool:
        """A chain that is untouched since the revision under `--against` counts as checked, and is not run."""
        return not self.old_side or key.case_id not in self.old_side.unsent.get(key.variant, ())

    def needs_its_model(self, chain: Chain) -> bool:
        if not self.is_sent(chain.key):
            return False
        return not self.stored or not all(record for _, _, record in forecast(chain, self.stored))

    @cached_property
    def known_answers(self) -> list[Answer]:
        stored = (answer for run in (self.against, self.reused) if run for answer in run.answers.values())
        return [answer for answer in stored if self.builder.is_repeatable(answer.model)]

    def _read_corpus(self, options: SweepOptions) -> None:
        if options.no_confirm and not (options.against and is_a_file(options.against)):
            raise InputError("--no-confirm has no effect without --against FILE, whose stored labels it goes by")
        self.own_checks = own_checks(self.project.checks())
        corpus = load_corpus(options.corpus, config=options.config, cases=options.case_data)
        protect_what_was_shown(corpus.cases.values())
        self.accepted = load_accepted(options.corpus)
        self.checks = checks_of(corpus, self.own_checks)
        self.selection = select(options, corpus)
        self.builder = RequestBuilder(self.selection.functions, self.project)
        if self.resumed:
            self.selection.warnings.append(f"Resumed {self.resumed}.")

    def _open_old_side(self, against: str, cleanup: ExitStack) -> None:
        side = (OldBaseline if is_a_file(against) else OldRevision)(self.selection, self.builder, self.project)
        cleanup.callback(side.close)
        try:
            side.load(against)
        except UnloadableRevision as error:
            waiving = [it for it in self.accepted if it.regression == EVERYTHING and not (it.variant or it.case)]
            if not (reasons := [it.reason for it in waiving if it not in error.accepted]):
                raise
            self.selection.warnings.append(f"accepted: no gate, since {against} cannot be loaded ({reasons[0]})")
            return
        known = [*self.checks, OPENER_COLLAPSE, *Budgets.model_fields, EVERYTHING]
        for entry in self.accepted:
            if entry.regression and entry.regression not in known and entry not in side.run.accepted:
                cause = f"unknown flag {entry.regression!r}; {did_you_mean(entry.regression, known)}"
                raise InputError(f"{self.selection.options.corpus / ACCEPTED_FILE}: regression: {cause}")
        self.old_side = side

    def _read_stored_answers(self, options: SweepOptions) -> None:
        self.reused: Run | None = None
        if options.reuse and options.reuse == options.against:
            self.reused = self.against
        elif options.reuse:
            path = Path(options.reuse)
            self.reused = Journal.as_a_run(path) if path.suffix == ".jsonl" else load_run(path)
        reusable: list[Record] = [*self.reused.records, *self.reused.draws] if self.reused else []
        if self.reused and not any(record.request_hash for record in reusable):
            raise InputError(f"--reuse: {options.reuse} does not say what was asked, so none of it can be reused")
        self.stored = StoredAnswers(self.resumed.records if self.resumed else (), reusable)
        judges = self.selection.corpus.config.judges.values()
        judging = [judge.model for judge in judges] if self.reused or (self.against and self.against.answers) else []
        self.selection.warnings.extend(
            f"Nothing is reused for {model}: the project's hook answers for it, and states no `version`."
            for model in dict.fromkeys([*(self.selection.models if self.reused else ()), *judging])
            if not self.builder.is_repeatable(model)
        )
