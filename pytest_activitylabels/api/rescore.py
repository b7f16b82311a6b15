"""Today's checks, parsers and thresholds are applied to stored runs, with no label asked for again."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ..analysis.assessment import Assessment
from ..checks.base import Ask, Usable
from ..checks.grading import AnswerBook, Grader
from ..checks.registry import checks_of, checks_on, own_checks
from ..corpus.accepted import load_accepted
from ..corpus.loading import Corpus, load_corpus
from ..corpus.project import load_project_code
from ..corpus.variants import VariantsFile
from ..models.prices import price_of
from ..models.protocol import Request
from ..records.run import PRODUCTION, Run, production_records, take_todays_expectations
from ..records.storage import load_run, load_sweep, newest_run, save_run, time_as_name
from ..support.errors import InputError
from ..support.text import listed
from ..sweep.chain import RequestBuilder
from ..sweep.old_side.checkout import Revision, branch_point
from ..sweep.old_side.revision import run_of
from ..sweep.selection import choose_control, is_a_file
from .asking import with_models


class CurrentChecks:
    """`CurrentChecks` holds today's checks. With no corpus, the last run's own settings stand in."""

    def __init__(self, folder: Path, runs: Iterable[Run], *, must_exist: bool) -> None:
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
        warning = f"No conftest supplies these checks any more, so they are left out: {listed(gone)}."
        self.warnings = [warning] if gone else []

    async def grade(self, run: Run, against: Run | None, ask: Ask) -> None:
        # A baseline keeps its labels: were today's parser broken, it would spoil both sides alike and pass.
        self._parse_again(run)
        if self.corpus and run.manifest:
            run.manifest.accepted = load_accepted(self.corpus.folder)
        grader = Grader(self.checks)
        for stored, cases in ((run, self.corpus.cases if self.corpus else {}), (against, run.cases)):
            if stored:
                unpriced = {stored.model_of(name) for name in stored.chains} - stored.prices.keys()
                stored.prices |= {model: price for model in unpriced if (price := price_of(model, self.config))}
                take_todays_expectations(stored, cases)
                await grader.grade_run(stored, ask)

    def grade_offline(self, run: Run, against: Run | None) -> None:
        """Grade both runs with the judges' answers that they hold."""
        book = AnswerBook(answer for it in (against, run) if it for answer in it.answers.values())

        def ask(model: str, request: Request, usable: Usable | None = None) -> Awaitable[str]:
            return book.ask(self.project.identity_of(model), request, usable)

        asyncio.run(self.grade(run, against, ask))

    def stamp(self, run: Run) -> None:
        """Say in the manifest of a run that is stored anew which checks graded it."""
        if manifest := run.manifest:
            manifest.checks, manifest.judges, manifest.prices = self.config.checks, self.config.judges, run.prices
            manifest.check_versions = {name: check.version for name, check in self.checks.items()}
            manifest.custom_checks = [name for name in self._own if name in self.checks]

    def reader_of(self, variant: str) -> RequestBuilder:
        return RequestBuilder(self.corpus.functions_of(variant) if self.corpus else {}, self.project)

    def _parse_again(self, run: Run) -> None:
        """Apply today's `parse` to each variant that still sends what it did."""
        for name, stored in run.variants.items():
            entry = self.config.variants.get(stored.declared)
            if not (self.corpus and entry and (entry.parse or stored.parse)):
                continue
            today = self.corpus.variant(stored.declared)
            origin = run.variants.get(stored.ablation_of or name, stored)
            if origin.changed(parse=today.parse, model=today.model).hash != today.hash:
                continue
            reader, run.variants[name] = self.reader_of(stored.declared), stored.changed(parse=today.parse)
            for record in (*run.records, *run.draws):
                if record.variant == name and record.label is not None and record.side in (None, "new"):
                    reader.read_reply(record, today)


class RescoreOptions(NamedTuple):
    corpus: Path
    results: Path
    corpus_must_exist: bool = False
    against: str | None = None
    """`against` is a git revision, or the absolute path of a stored run."""
    control: str | None = None
    ask: bool = False
    max_cost: float | None = None


def rescore(file: Path | None, options: RescoreOptions) -> tuple[Assessment, list[str]]:
    """Return the assessment of a stored run, by default the newest, and lines that say what was done."""
    run = load_sweep(path := file or newest_run(options.results))
    if not any(record.label is not None for record in run.records):
        why = (run.manifest and run.manifest.stopped) or next((it.error for it in run.records), "nothing was sent")
        raise InputError(f"{path}: {'this' if file else 'the newest'} run has no labels: {why}")
    against = _old_side(options.against, run, options.corpus) if options.against else None
    control = run.manifest.control if run.manifest else None
    if options.control:
        control = choose_control(options.control, run.chains, run.cases.values())
    if control == PRODUCTION and control not in run.chains:
        run.production = production_records(run.cases.values(), run.records)
    today = CurrentChecks(options.corpus, filter(None, [against, run]), must_exist=options.corpus_must_exist)
    if today.corpus:
        for name in run.written_variants:
            today.corpus.check_model_entries(run.model_of(name))
    spending = _grade_asking(today, run, against, options) if options.ask else []
    if not options.ask:
        today.grade_offline(run, against)
    return Assessment(run, today.config, today.checks, control, against, today.warnings, offline=True), [
        f"rescoring {path}",
        *spending,
    ]


def compare_runs(old: Path, new: Path, corpus: Path, *, corpus_must_exist: bool) -> Assessment:
    against, run = load_sweep(old), load_sweep(new)
    today = CurrentChecks(corpus, [against, run], must_exist=corpus_must_exist)
    today.grade_offline(run, against)
    return Assessment(run, today.config, today.checks, None, against, today.warnings, offline=True)


def _old_side(against: str, run: Run, corpus: Path) -> Run:
    if is_a_file(against):
        return load_run(Path(against))
    commit, made = branch_point(against, corpus), run.manifest and run.manifest.investigation
    if not made or made.baseline != commit:
        raise InputError(f"{run.path}: it holds no labels of {against}; run a sweep with --against {against}")
    with closing(Revision(against, commit, corpus)) as revision:
        old = run_of(revision, run.model.split(","))
    old.variants.update({variant.name: variant for variant in made.askable.values()})
    return old


def _grade_asking(today: CurrentChecks, run: Run, against: Run | None, options: RescoreOptions) -> list[str]:
    """New answers go into a new record, since a stored one is never altered."""
    known = {asked: answer for it in (against, run) if it for asked, answer in it.answers.items()}
    _, bought = with_models(
        lambda ask: today.grade(run, against, ask),
        config=today.config,
        project=today.project,
        results=options.results,
        known=known.values(),
        max_cost=options.max_cost,
    )
    if all(asked in known and known[asked].text == it.text for asked, it in bought.answers.items()):
        return [str(bought)]
    run.answers, run.path = bought.answers, options.results / f"{time_as_name()}.json"
    today.stamp(run)
    save_run(run, run.path)
    return [str(bought), f"wrote {run.path}"]
