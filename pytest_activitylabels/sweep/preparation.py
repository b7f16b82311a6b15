"""All that a sweep reads before it sends anything. `--dry` goes this far too."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from ..checks.choosing import checks_of
from ..checks.own import own_checks
from ..corpus.loading import load_corpus
from ..corpus.project_code import ProjectCode
from ..records.answers import Answer
from ..records.record import ChainKey, Record
from ..records.shown_secrets import protect_what_was_shown
from ..support.errors import InputError
from .answers import StoredAnswers
from .calls import Calls
from .chain import Chain, forecast
from .options import SweepOptions
from .selection import select

if TYPE_CHECKING:
    from ..records.run import Run
    from .journal import Journal

_WHAT_IS_GRADED = attrgetter("request_hash", "label", "stop_reason", "parse_error")


class Preparation:
    def __init__(self, options: SweepOptions, project: ProjectCode) -> None:
        """Raises InputError for whatever would make the answers useless, before any is paid for."""
        self.project = project
        self._plan: set[ChainKey] | None = None
        self.resumed = _interrupted(options.results) if options.resume else None
        try:
            self._read(options)
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        if self.resumed:
            self.resumed.close(delete=False)

    def keep_to(self, selected: Iterable[ChainKey]) -> None:
        """The other chains will not run, so their models need no key."""
        self._plan = set(selected)

    def chains_of(self, case_id: str) -> list[ChainKey]:
        return [key for key in self.selection.chains_of(case_id) if self._plan is None or key in self._plan]

    def chain(self, key: ChainKey, exempt: str | None = None) -> Chain:
        return Chain(key, self.selection.variants[key.variant], self.selection.cases[key.case_id], self.calls, exempt)

    def unskipped(self) -> Iterator[Chain]:
        """The plan by the corpus's own marks, where pytest does not say which items will run."""
        for case in self.selection.cases.values():
            if "skip" not in case.named_marks:
                yield from (self.chain(key, case.exemption) for key in self.chains_of(case.id))

    def needs_its_model(self, chain: Chain) -> bool:
        return not self.stored or not all(record for _, _, record in forecast(chain, self.stored))

    @cached_property
    def _reused_is_graded(self) -> bool:
        from ..checks.regrading import is_graded_by

        config = self.selection.corpus.config
        return self.reused is not None and is_graded_by(self.reused, self.checks, config, self.own_checks)

    def graded_copy(self, chain: Chain) -> list[Record] | None:
        """The same chain in the reused run, if today's checks have graded those very labels already."""
        if not self.reused or not self._reused_is_graded or (case := self.reused.cases.get(chain.case.id)) is None:
            return None
        earlier = self.reused.chains.get(chain.key.variant, {}).get((case.id, chain.key.sample), [])
        same = list(map(_WHAT_IS_GRADED, earlier)) == list(map(_WHAT_IS_GRADED, chain.records))
        return earlier if same and case.steps == chain.case.steps and not any(it.fault for it in earlier) else None

    @cached_property
    def known_answers(self) -> list[Answer]:
        stored = (answer for run in (self.against, self.reused) if run for answer in run.answers.values())
        return [answer for answer in stored if self.calls.is_repeatable(answer.model)]

    def _read(self, given: SweepOptions) -> None:
        options = given.resuming(self.resumed.options) if self.resumed else given
        if options.no_confirm and not options.against:
            raise InputError("--no-confirm has no effect without --against")
        # A resumed run keeps to its plan, which -k or --lf may have narrowed.
        if self.resumed and not given.selects:
            self.keep_to(self.resumed.plan)
        self.own_checks = own_checks(self.project.checks())
        corpus = load_corpus(options.corpus)
        protect_what_was_shown(corpus.cases.values())
        self.checks = checks_of(corpus, self.own_checks)
        self.selection = select(options, corpus)
        self.calls = Calls(self.selection.functions, self.project)
        self.against = _stored_run(options.against) if options.against else None
        self.reused: Run | None = self.against if options.reuse == options.against else None
        if options.reuse and not self.reused:
            self.reused = _stored_run(options.reuse)
        reusable = [*self.reused.records, *self.reused.draws] if self.reused else []
        if self.reused and not any(record.request_hash for record in reusable):
            raise InputError(f"--reuse: {options.reuse} does not say what was asked, so none of it can be reused")
        self.stored = StoredAnswers(self.resumed.records if self.resumed else (), reusable)
        judging = [judge.model for judge in corpus.config.judges.values()] if self.against or self.reused else []
        self.selection.warnings.extend(
            f"Nothing is reused for {model}: the project's hook answers for it, and states no `version`."
            for model in dict.fromkeys([*(self.selection.models if self.reused else ()), *judging])
            if not self.calls.is_repeatable(model)
        )


# Most listings and dry runs need neither of these, and are spared their imports.
def _interrupted(results: Path) -> "Journal":
    from .journal import Journal

    return Journal.newest_interrupted(results)


def _stored_run(path: str) -> "Run":
    from ..records.storage import load_run

    return load_run(Path(path))
