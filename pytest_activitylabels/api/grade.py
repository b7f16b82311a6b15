"""The labels that production wrote are read from an export, graded as a sweep's are, and pinned as cases."""

import asyncio
import gc
import math
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Any

from ..analysis.production import LabelOrigin, ProductionTally
from ..analysis.thresholds import Limits
from ..checks.base import Ask, Check, LabelContext
from ..checks.grading import Grader
from ..checks.meaning import unmet
from ..checks.registry import checks_of, checks_on, own_checks
from ..corpus.cases import Expectation
from ..corpus.loading import Corpus, load_corpus
from ..corpus.parsing import parsed
from ..corpus.project import load_project_code
from ..corpus.variants import Parse, TextKind, VariantsFile, with_defaults_of
from ..importing.case_files import ExistingCases, case_files, check_case_id, named
from ..importing.entry import Notes
from ..importing.labels import ProductionLabel, ProductionLabels
from ..importing.pins import GradedLabel, WorstLabels, incident_case
from ..importing.read import read_traces
from ..importing.spool import Spool
from ..importing.steps import StepData, trace_steps
from ..importing.trace import Trace
from ..models.protocol import StopReason
from ..records.record import Record
from ..records.run import PRODUCTION
from ..records.storage import make_results_folder
from ..reports.lines import Line
from ..reports.production import MOST_EXAMPLES, ProductionReport
from ..support.errors import InputError, did_you_mean
from ..support.secrets import masked, protect_shown
from ..support.text import counted, listed, shortened
from .asking import with_models
from .import_traces import write_cases

DEFAULT_JUDGED = 200

# A label is compared with at most this many before it, or a long session would take quadratic time.
_LONGEST_HISTORY = 50
_LABELS_IN_A_BATCH = 256
_STEPS_LISTED = 30
_STOP_REASONS: dict[str, StopReason] = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "truncated"),
    **dict.fromkeys(("refusal", "content_filter", "content_filtered", "safety"), "refusal"),
}


@dataclass(frozen=True)
class GradeOptions:
    files: Sequence[Path]
    corpus: Path
    results: Path
    needs_corpus: bool = False
    name: str | None = None
    select: str | None = None
    trace: str | None = None
    variant: str | None = None
    kind: TextKind | None = None
    judged: int = 0
    """`judged` is the size of the sample that judges are asked about."""
    skips_judges: bool = False
    """`skips_judges` waives the thresholds of judges, which otherwise fail if no judge was asked."""
    seed: int = 0
    max_cost: float | None = None
    to_cases: int = 0
    case_id: str | None = None
    keep_secrets: bool = False


class ExportGrader:
    """`ExportGrader` grades an export by a corpus's checks, parser and thresholds, or else by the built-in checks."""

    def __init__(self, options: GradeOptions) -> None:
        if options.case_id is not None:
            check_case_id(options.case_id)
        self._options, self._notes = options, Notes()
        self.progress = ""
        """`progress` says how far the work has come."""
        self._project = load_project_code(options.corpus)
        self._own = own_checks(self._project.checks())
        self._variant: str | None = None
        self._parse: Parse | None = None
        self._functions: Mapping[str, Callable[..., Any]] = {}
        # With no corpus, how to read and check a label is worked out for each generation's name.
        self._parse_by_name: dict[str, Parse] = {}
        self._kind_by_name: dict[str, TextKind] = {}
        if options.needs_corpus or options.variant or (options.corpus / "variants.yaml").exists():
            self._use_corpus(load_corpus(options.corpus, with_cases=False))
        else:
            self._config = _defaults_of(options.kind or "header")
            self._checks = checks_on(self._config, self._own)
        self._judges = {name: check for name, check in self._checks.items() if "model" in check.needs}
        if options.judged and not self._judges:
            raise InputError(
                f"--ask: there is no judge to ask; add one under `judges` in {options.corpus}/variants.yaml"
            )

    @cached_property
    def _existing(self) -> ExistingCases:
        return ExistingCases(self._options.corpus)

    def _use_corpus(self, corpus: Corpus) -> None:
        config, kind = corpus.config, self._options.kind
        if kind not in (None, config.kind):
            raise InputError(f"--kind {kind}: the corpus {corpus.folder} is of kind {config.kind}, and sets the checks")
        self._config, self._checks = config, checks_of(corpus, self._own)
        self._variant = _production_variant(config, self._options.variant)
        self._parse = config.variants[self._variant].parse
        if self._parse and self._parse.python:
            self._functions = corpus.functions_of(self._variant)

    def grade(self) -> ProductionReport:
        """Raise InputError if the export holds no label, since no labels must never read as clean labels."""
        # Any of the labels kept for pinning may turn out to be in the corpus already.
        to_cases = self._options.to_cases
        room = MOST_EXAMPLES + (to_cases and to_cases + len(self._existing.step_hashes))
        with Spool[ProductionLabel]() as spool:
            labels = self._find_labels(spool, self._traces())
            if not labels:
                raise self._no_labels()
            tally, worst = ProductionTally(self._checks, self._judges, self._limits), WorstLabels(self._checks, room)
            judgements = self._ask_judges(labels) if self._options.judged else {}
            asyncio.run(self._grade_all(labels, judgements, tally, worst))
        if labels.unread:
            tally.add_unchecked(labels.unread, "since a reply or its prompt could not be read; see the notes")
        if 0 < tally.total.labels() == tally.total.flagged("empty"):
            self._notes.add("every reply is empty")
            raise self._no_labels()
        shown = (graded.label for it in worst.by_flag().values() for graded in it[:MOST_EXAMPLES])
        protect_shown(label.sent for label in shown)
        return ProductionReport(listed(map(str, self._options.files)), tally, worst, self._variant, list(self._notes))

    def pin_worst(self, report: ProductionReport) -> Iterator[Line]:
        """Write the worst and most varied labels as cases, and yield what to tell the user."""
        options, existing = self._options, self._existing
        flags = self._config.gated(self._checks)
        if not self._variant and "quote" in report.worst.by_flag():
            flags.remove("quote")
            yield Line("note: `quote` is not pinned, since a sweep strips the quotes around a reply", "yellow")
        drafts = list(islice(report.worst.pins(existing, flags), options.to_cases))
        if len(drafts) < options.to_cases:
            found = f"only {counted(len(drafts), 'step')}" if drafts else "no step"
            yield Line(f"note: {found} with a flagged label to pin, apart from those that the corpus has", "yellow")
        if drafts:
            chosen = named(iter(drafts), options.case_id)
            files = case_files(chosen, options.corpus, keep_secrets=options.keep_secrets, avoiding=existing.names)
            yield from write_cases(files, existing, Notes())

    def pin_incident(self, expectation: Expectation, step_number: int | None) -> Iterator[Line]:
        """Write one step of one trace as a case that holds its label to the expectation."""
        _refuse_contradiction(expectation)
        options, traces = self._options, list(_of_one_session(self._traces()))
        with Spool[ProductionLabel]() as spool:
            labels = [it for it, _ in self._find_labels(spool, traces)]
        steps = [(it.trace, it.step | {"production": self._read(it)[0]}) for it in labels] or [
            (trace.id, it.data) for trace in traces for it in trace_steps(trace, options.name, self._notes)
        ]
        if not steps:
            raise self._no_labels()
        sent = [it.sent for it in labels]
        protect_shown([*sent, *(step for _, step in steps)])
        number = _reported_step([step for _, step in steps], expectation, step_number)
        trace, step = steps[number - 1]
        wrong = unmet(expectation, step["production"]) if "production" in step else None
        yield Line(f"step {number} of trace {trace}: {_described(step)}" + (f" ⚑ {wrong}" if wrong else ""))
        draft = incident_case(step, expectation, trace, traces[0].source, wrong)
        name = options.case_id or (f"{draft.name}-{number}" if len(steps) > 1 else draft.name)
        files = case_files(
            [draft._replace(name=name, unwritten=sent)], options.corpus, keep_secrets=options.keep_secrets
        )
        yield from write_cases(files, self._existing, Notes())

    def _traces(self) -> Iterator[Trace]:
        options, remarks, read, is_found = self._options, list[str](), count(1), False

        def count_entry() -> None:
            self.progress = f"read {next(read):,} entries"

        traces = read_traces(
            options.files,
            select=options.select,
            hook=self._project.read_traces,
            notes=remarks,
            progress=count_entry,
        )
        for number, trace in enumerate(traces, start=1):
            self.progress = f"looked for labels in {counted(number, 'trace')}"
            if options.trace in (None, trace.id, trace.session):
                is_found = True
                yield trace
        if options.trace is not None and not is_found:
            raise InputError(f"--trace: no trace or session in these files has the id {options.trace!r}")
        for remark in remarks:
            self._notes.add(remark)

    def _find_labels(self, spool: Spool[ProductionLabel], traces: Iterable[Trace]) -> ProductionLabels:
        labels = ProductionLabels(spool, traces, self._options.name, self._notes)
        for name, key in labels.json_keys.items() if not self._parse else ():
            mostly, parse = f"most replies{_under([name], labels)} are JSON", f"`parse: {{json: {key}}}`"
            if self._variant:
                self._notes.add(f"{mostly}; if the product reads them as such, give {self._variant} {parse}")
            else:
                self._parse_by_name[name] = Parse(json=key)
                self._notes.add(f"{mostly}, so each label was read as with {parse}")
        if (titles := labels.names_of_titles) and not (self._variant or self._options.kind):
            self._kind_by_name = dict.fromkeys(titles, "title")
            checks = checks_on(_defaults_of("title"), self._own)
            self._checks = checks if len(titles) == len(labels.names) else {**checks, **self._checks}
            remark = "seem to be titles, and were graded as such; --kind names another kind"
            self._notes.add(f"the labels{_under(titles, labels)} {remark}")
        return labels

    def _no_labels(self) -> InputError:
        cause = (
            "holds no labels to grade. A label is the reply of a generation, a row's `output` or a chat's `title`; "
            "`activitylabels import` makes cases of tool calls that have none"
        )
        return InputError("\n".join([f"{listed(map(str, self._options.files))}: {cause}", *self._notes]))

    def _limits(self, model: str) -> Limits:
        if self._variant is None:
            return {}
        # An export names a model as its provider does, and a corpus puts `openai:` before all that are not Claude.
        spelled = model if ":" in model or model.startswith("claude") else model and f"openai:{model}"
        limits = self._config.thresholds_for(self._variant, spelled or self._config.variants[self._variant].model or "")
        for judge in [it for it in self._judges if it in limits and self._options.skips_judges]:
            del limits[judge]
            self._notes.add(f"--no-ask: the threshold on {judge} was not applied")
        return {flag: self._as_share(flag, limit) for flag, limit in limits.items()}

    def _as_share(self, flag: str, limit: str | int) -> str | int:
        """A count limits the labels of one sample of the corpus, so an export is held to the same share."""
        if isinstance(limit, str) or not limit or not (steps := self._existing.counting_steps):
            return limit
        share = f"{min(math.ceil(10_000 * limit / steps) / 100, 100):g}%"
        self._notes.add(f"the limit on {flag}, {limit} in the corpus's {counted(steps, 'step')}, was taken as {share}")
        return share

    def _read(self, label: ProductionLabel) -> tuple[str, str | None]:
        """Return the label as the corpus's variant reads a reply, and why it could not be parsed, if so."""
        parse = self._parse_by_name.get(label.name, self._parse)
        if not (self._variant or parse):
            return label.text, None
        text, error = parsed(label.text, parse, self._functions)
        return text, error if label.is_raw else None

    def _with_history(self, labels: ProductionLabels) -> Iterator[tuple[GradedLabel, int]]:
        """Yield each label with a record to grade, and the number of its session. A long one counts as several."""
        earlier: deque[GradedLabel] = deque(maxlen=_LONGEST_HISTORY)
        session = length = 0
        for label, is_first in labels:
            if is_first:
                earlier.clear()
            length = 0 if is_first else length + 1
            session += length % _LONGEST_HISTORY == 0
            text, error = self._read(label)
            stop_reason = _STOP_REASONS.get(label.stop_reason.lower(), "end")
            record = Record(PRODUCTION, 1, label.trace, "", label=text, parse_error=error, stop_reason=stop_reason)
            yield GradedLabel(label, record, tuple(earlier)), session
            if record.enters_history:
                earlier.append(GradedLabel(label, record))

    async def _grade_all(
        self, labels: ProductionLabels, judgements: Mapping[int, Record], tally: ProductionTally, worst: WorstLabels
    ) -> None:
        usual = self._checks if self._variant else checks_on(self._config, self._own)
        graders: dict[TextKind | None, Grader] = {
            kind: Grader(checks_on(_defaults_of(kind), self._own)) for kind in set(self._kind_by_name.values())
        }
        graders[None] = Grader({name: check for name, check in usual.items() if name not in self._judges})
        stream, total = enumerate(self._with_history(labels)), len(labels)
        while batch := list(islice(stream, _LABELS_IN_A_BATCH)):
            for kind, grader in graders.items():
                own = (graded for _, (graded, _) in batch if self._kind_by_name.get(graded.label.name) == kind)
                await grader.grade_labels([(graded.record, _context(graded)) for graded in own])
            for position, (graded, session) in batch:
                label, record = graded.label, graded.record
                if judged := judgements.get(position):
                    record.flags = [*(record.flags or ()), *(judged.flags or ())]
                    record.reasons = graded.reasons | (judged.reasons or {})
                    record.check_error = record.check_error or judged.check_error
                origin = LabelOrigin(session, label.started, label.name, label.model, label.instruction)
                tally.add(record, origin, was_judged=bool(judged))
                worst.add(graded)
            # The console script turns the collector off, and a project's own checks may leave cycles behind.
            gc.collect(0)
            self.progress = f"graded {position + 1:,} of {total:,} labels"

    def _ask_judges(self, labels: ProductionLabels) -> dict[int, Record]:
        """Return the judges' flags for a seeded sample of the labels, by position."""
        options = self._options
        chosen = set(random.Random(options.seed).sample(range(len(labels)), min(options.judged, len(labels))))
        sample = {at: graded for at, (graded, _) in enumerate(self._with_history(labels)) if at in chosen}
        self.progress = f"asking judges about {counted(len(sample), 'label')}"
        make_results_folder(options.results)
        _, bought = with_models(
            lambda ask: _judge(sample.values(), self._judges, ask),
            config=self._config,
            project=self._project,
            results=options.results,
            max_cost=options.max_cost,
        )
        self._notes.add(
            f"judges saw {len(sample):,} of {counted(len(labels), 'label')} (seed {options.seed}): {bought}"
        )
        return {position: graded.record for position, graded in sample.items()}


def _defaults_of(kind: TextKind) -> VariantsFile:
    return VariantsFile.model_construct(variants={}, checks=with_defaults_of(kind, {}))


def _under(names: Sequence[str], labels: ProductionLabels) -> str:
    """Name the generations that a note is about, unless it is about them all."""
    return "" if len(names) == len(labels.names) else f" under {listed(it or 'no name' for it in names)}"


def _refuse_contradiction(expectation: Expectation) -> None:
    avoiding = Expectation(avoids=expectation.avoids)
    for words in expectation.mentions:
        choices = [words] if isinstance(words, str) else words
        if all("*" not in it and unmet(avoiding, it) for it in choices):
            raise InputError(f"no label could pass, since --avoids forbids what --mentions asks for: {listed(choices)}")


def _production_variant(config: VariantsFile, asked: str | None) -> str:
    if asked and asked not in config.variants:
        raise InputError(f"--variant: unknown name {asked!r}; {did_you_mean(asked, config.variants)}")
    return asked or ("baseline" if "baseline" in config.variants else next(iter(config.variants)))


def _context(graded: GradedLabel) -> LabelContext:
    """The checks see the prompt that production really sent, beside the calls if the trace holds them."""
    label, record = graded.label, graded.record
    previous = tuple(str(it.record.label) for it in graded.earlier)
    step = label.validated_step()
    return LabelContext(
        label=str(record.label),
        previous=previous,
        tools=step.tools,
        prompt="\n\n".join([*(turn.content for turn in step.turns), label.captured["verbatim"]]),
        step=step,
        instruction=label.instruction or None,
        examples=tuple(it for it in label.examples if it[1] not in previous),
        stop_reason=record.stop_reason,
        parse_error=record.parse_error,
    )


async def _judge(sample: Iterable[GradedLabel], judges: Mapping[str, Check], ask: Ask) -> None:
    """A judge may be another company's model, so secrets are masked in what it is shown."""
    contexts = ((it.record, _context(it)) for it in sample)
    await Grader(judges).grade_in_batches(
        (record, replace(it, label=masked(it.label)[0], prompt=masked(str(it.prompt))[0], ask=ask))
        for record, it in contexts
    )


def _of_one_session(traces: Iterable[Trace]) -> Iterator[Trace]:
    first = None
    for trace in traces:
        first = first or trace
        if (trace.session or trace.id) != (first.session or first.id):
            raise InputError(
                f"these files hold several traces, such as {first.id} and {trace.id}; name one with --trace"
            )
        yield trace


def _reported_step(steps: Sequence[StepData], expectation: Expectation, asked: int | None) -> int:
    """Return the number of the step that was asked for, or else of the only one whose label may be at fault."""
    numbers = range(1, len(steps) + 1)
    at_fault = [
        at for at in numbers if "production" not in (step := steps[at - 1]) or unmet(expectation, step["production"])
    ]
    if asked in numbers or (asked is None and len(at_fault) == 1):
        return asked or at_fault[0]
    if asked is not None:
        cause, shown = f"--step: this trace has no step {asked}", list(numbers)
    elif at_fault:
        cause, shown = f"{len(at_fault):,} steps of this trace may be meant; choose one with --step N", at_fault
    else:
        cause, shown = "no label of this trace breaks that expectation; to pin one anyway, give --step N", list(numbers)
    lines = [f"  {at}: {_described(steps[at - 1])}" for at in shown[:_STEPS_LISTED]]
    raise InputError("\n".join([cause, *lines, *(["  …"] if shown[_STEPS_LISTED:] else [])]))


def _described(step: StepData) -> str:
    if "production" in step:
        return f"“{shortened(' '.join(step['production'].split()), 100)}”"
    return f"calls {listed(call['tool'] for call in step['calls'])}" if "calls" in step else "a prompt with no label"
