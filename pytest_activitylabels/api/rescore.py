"""Today's checks, parsers and thresholds are applied to stored runs."""

import asyncio
from collections.abc import Awaitable, Iterable, Iterator
from pathlib import Path

from ..checks.base import Ask, Usable
from ..checks.grading import AnswerBook, Grader
from ..checks.registry import checks_of, checks_on, own_checks
from ..corpus.loading import Corpus, load_corpus
from ..corpus.project import load_project_code
from ..corpus.variants import VariantsFile
from ..models.prices import price_of
from ..models.protocol import Request
from ..records.run import Run, take_todays_expectations
from ..support.text import listed
from ..sweep.chain import RequestBuilder


class CurrentChecks:
    def __init__(self, folder: Path, runs: Iterable[Run], *, must_exist: bool) -> None:
        """With no corpus, the last run's own check settings stand in. Raises InputError."""
        self.project = load_project_code(folder)
        self._own = own_checks(self.project.checks())
        manifests = [run.manifest for run in runs if run.manifest]
        self.corpus: Corpus | None = load_corpus(folder) if must_exist or folder.exists() else None
        if self.corpus:
            self.config, self.checks = self.corpus.config, checks_of(self.corpus, self._own)
        else:
            checks, judges = (manifests[-1].checks, manifests[-1].judges) if manifests else ({}, {})
            self.config = VariantsFile.model_construct(variants={}, checks=checks, judges=judges)
            self.checks = checks_on(self.config, self._own)
        gone = {flag: None for it in manifests for flag in it.custom_checks if flag not in self._own}
        self.warnings = [f"No conftest supplies these checks any more, so they are left out: {listed(gone)}."] * bool(
            gone
        )

    async def grade(self, run: Run, against: Run | None, ask: Ask) -> None:
        await self._grade(list(self._out_of_date(run, against)), ask)

    def grade_offline(self, run: Run, against: Run | None) -> None:
        book = AnswerBook(answer for it in (against, run) if it for answer in it.answers.values())

        def ask(model: str, request: Request, usable: Usable | None = None) -> Awaitable[str]:
            return book.ask(self.project.identity_of(model), request, usable)

        if runs := list(self._out_of_date(run, against)):
            asyncio.run(self._grade(runs, ask))

    def stamp(self, run: Run) -> None:
        """Say in the manifest of a run that is stored anew which checks graded it."""
        if manifest := run.manifest:
            manifest.checks = self.config.checks
            manifest.check_versions = {name: check.version for name, check in self.checks.items()}
            manifest.custom_checks = [name for name in self._own if name in self.checks]
            manifest.judges, manifest.prices = self.config.judges, run.prices

    def _out_of_date(self, run: Run, against: Run | None) -> Iterator[Run]:
        """Applies today's prices, parsers and expectations, and yields each run that must then be graded again."""
        for stored, cases in ((run, self.corpus.cases if self.corpus else {}), (against, run.cases)):
            if stored is None:
                continue
            for model in {stored.model_of(name) for name in stored.chains} - stored.prices.keys():
                stored.prices |= {model: price} if (price := price_of(model, self.config)) else {}
            # A baseline keeps its labels: were today's parser broken, it would spoil both sides alike and pass.
            if stored is run:
                self._parse_again(run)
            take_todays_expectations(stored, cases)
            yield stored

    async def _grade(self, runs: list[Run], ask: Ask) -> None:

        grader = Grader(self.checks)
        for run in runs:
            await grader.grade_run(run, ask)

    def _parse_again(self, run: Run) -> bool:
        """With today's `parse`, for each variant that still sends what it did. True if there was any."""
        parsed = False
        for name, stored in run.variants.items():
            entry = self.config.variants.get(stored.declared)
            if not (self.corpus and entry and (entry.parse or stored.parse)):
                continue
            today = self.corpus.variant(stored.declared)
            origin = run.variants.get(stored.ablation_of or name, stored)
            if origin.changed(parse=today.parse, model=today.model).hash == today.hash:
                calls, parsed = RequestBuilder(self.corpus.functions_of(stored.declared), self.project), True
                run.variants[name] = stored.changed(parse=today.parse)
                for record in (*run.records, *run.draws):
                    if record.variant == name and record.label is not None and record.side != "old":
                        calls.read_reply(record, today)
        return parsed
