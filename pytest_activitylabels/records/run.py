"""A run is a set of records with what produced them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..corpus.accepted import Acceptance
from ..corpus.cases import Case, Step
from ..corpus.prompt import Prompts
from ..corpus.variants import Price, Variant
from ..support.errors import InputError
from ..support.secrets import protect_shown
from .manifest import HistoryEntry, Manifest
from .matching import same_cases
from .record import TOKEN_COUNTS, Answer, ChainKey, Record

_TOKENS = attrgetter(*TOKEN_COUNTS)


@dataclass
class Run:
    model: str
    """`model` is what was typed after --model. A variant may have its own."""
    samples: int
    records: list[Record]
    manifest: Manifest | None = None
    """`manifest` is None for LibreChat's stored results."""
    path: Path | None = None
    prices: dict[str, Price] = field(default_factory=dict)
    draws: list[Record] = field(default_factory=list)
    """`draws` holds the gate's extra labels, which count toward no threshold or tally."""
    production: list[Record] = field(default_factory=list)
    """`production` holds the labels that the cases captured, for `--control production`. They are never stored."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """`answers` holds what checks asked of models, by the request's hash."""
    history: list[HistoryEntry] = field(default_factory=list)
    """A baseline keeps the tallies of those that were promoted before it."""
    revision: str | None = None
    """`revision` is set if the run only stands for a git revision, as the gate's old side, and has no labels."""

    @property
    def name(self) -> str:
        return self.revision or (self.path.name if self.path else "the stored run")

    @cached_property
    def digest(self) -> str:
        """The digest is the same for a run and its promoted copy."""
        if self.revision and self.manifest:
            return str(self.manifest.git.commit)
        labels = (f"{it.variant}\0{it.case_id}\0{it.sample}\0{it.label}\0" for it in self.records)
        return hashlib.sha256("".join(labels).encode(errors="replace")).hexdigest()[:16]

    @cached_property
    def chains(self) -> dict[str, dict[tuple[str, int], list[Record]]]:
        """`chains` gives each variant's chains, by case and sample."""
        chains: dict[str, dict[tuple[str, int], list[Record]]] = {}
        for record in self.records:
            chains.setdefault(record.variant, {}).setdefault((record.case_id, record.sample), []).append(record)
        return chains

    @property
    def variants(self) -> dict[str, Variant]:
        return self.manifest.variants if self.manifest else {}

    @property
    def cases(self) -> dict[str, Case]:
        return self.manifest.cases if self.manifest else {}

    @property
    def missing_chains(self) -> list[ChainKey]:
        return self.manifest.missing_chains if self.manifest else []

    @property
    def written_variants(self) -> list[str]:
        """`written_variants` names the variants that someone wrote, as opposed to an ablation's neighbours."""
        return [name for name in self.chains if not (name in self.variants and self.variants[name].ablation_of)]

    @property
    def selected_variants(self) -> dict[str, Variant | None]:
        """`selected_variants` adds the variants that sent nothing. LibreChat's results have names alone."""
        unsent = self.variants if self.revision else self.unsent
        return {name: self.variants.get(name) for name in (*self.written_variants, *unsent)}

    @property
    def unsent(self) -> dict[str, list[str]]:
        return self.manifest.unsent if self.manifest else {}

    @property
    def accepted(self) -> list[Acceptance]:
        return self.manifest.accepted if self.manifest else []

    @property
    def variants_left_out(self) -> list[str]:
        return self.manifest.variants_left_out if self.manifest else []

    @cached_property
    def case_ids(self) -> dict[str, None]:
        return dict.fromkeys(self.cases or (record.case_id for record in self.records))

    @cached_property
    def dollars_a_sample(self) -> float | None:
        """`dollars_a_sample` is what one more sample of the whole run would cost, with its judges."""
        total = self.dollars_with_judges(self.records)
        return None if total is None else total / self.samples

    def dollars_with_judges(self, records: Sequence[Record]) -> float | None:
        labels, judging = self.dollars(records), self.dollars((), self.answers.values())
        if labels is None or judging is None:
            return None
        # Equal labels share an answer, and the old side's labels have some too, so the mean answer is what counts.
        judges = max(len(self.manifest.judges), 1) if self.manifest else 1
        return labels + judging / max(len(self.answers), 1) * judges * len(records)

    def declared_name(self, variant: str) -> str:
        """Return the variant's name in variants.yaml, which lacks the `@MODEL` that it may have here."""
        return self.variants[variant].declared if variant in self.variants else variant

    def models_that_answered(self, variants: Iterable[str]) -> list[str]:
        return sorted({it.model for name in variants for it in self.records_of(name) if it.model})

    def records_of(self, variant: str) -> list[Record]:
        return [record for chain in self.chains.get(variant, {}).values() for record in chain]

    def step_of(self, record: Record) -> Step | None:
        case = self.cases.get(record.case_id)
        return case.steps_by_id.get(record.step_id) if case else None

    def model_of(self, variant: str) -> str:
        return (self.variants[variant].model if variant in self.variants else None) or self.model

    def variant_of(self, record: Record) -> Variant | None:
        """Return the variant that wrote the record, which for a draw may be the old one."""
        investigation = self.manifest and self.manifest.investigation
        return (investigation.askable if investigation and record.side == "old" else self.variants).get(record.variant)

    @contextmanager
    def blaming(self, variant: str) -> Iterator[None]:
        """An InputError in this block is put down to a stored variant."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: manifest.variants.{variant}: {error}") from None

    def gradable_chains(self) -> Iterator[tuple[list[Record], Variant | None]]:
        """Yield every chain, the draws too, with the variant that wrote it."""
        drawn: dict[Any, list[Record]] = {}
        for record in (*self.draws, *self.production):
            drawn.setdefault((record.chain, record.side), []).append(record)
        for chains in (*self.chains.values(), drawn):
            yield from ((chain, self.variant_of(chain[0])) for chain in chains.values())

    def dollars(self, records: Iterable[Record], answers: Iterable[Answer] = ()) -> float | None:
        """Return what these cost, or None if a price or some usage is unknown."""
        usage: dict[tuple[str, float], list[Any]] = defaultdict(list)
        for record in (it for it in records if it.label is not None):
            variant = self.variant_of(record)
            usage[(variant and variant.model) or self.model, record.surcharge].append(_TOKENS(record))
        for answer in answers:
            usage[answer.model, answer.surcharge].append(_TOKENS(answer))
        total = 0.0
        for (model, surcharge), counts in usage.items():
            price, known = self.prices.get(model), [it for it in counts if None not in it]
            if price is None or (len(known) < len(counts) and (price.input or price.output)):
                return None
            total += surcharge * price.dollars(*map(sum, zip(*known, strict=True))) if known else 0
        return total


PRODUCTION = "production"


def has_production(case: Case) -> bool:
    return all(step.production is not None for step in case.steps)


def production_records(cases: Iterable[Case], records: Sequence[Record]) -> list[Record]:
    """Return production's labels as records. `records` are those of the run that they will be compared with."""
    prompts, standard = Prompts(), Variant(name=PRODUCTION, instruction="")
    exemptions = {record.case_id: record.exempt for record in records}
    # Where a step has only `vars`, some variant's prompt is the nearest that there is to what production saw.
    sent = {(record.case_id, record.step_id): record.prompt for record in reversed(records)}
    return [
        Record(
            PRODUCTION,
            1,
            case.id,
            step.id,
            label=step.production,
            prompt=sent.get((case.id, step.id)) if step.vars else prompts.build(standard, step, []),
            exempt=exemptions.get(case.id),
        )
        for case in filter(has_production, cases)
        for step in case.steps
    ]


def protect_what_was_shown(cases: Iterable[Case]) -> None:
    steps = (step for case in cases for step in case.steps)
    parts = (part for step in steps for part in (step, *step.calls, *step.turns, step.expect) if part is not None)
    protect_shown(value for part in parts for value in vars(part).values() if value)


def take_todays_expectations(run: Run, today: Mapping[str, Case]) -> None:
    """Give each stored case that is otherwise unchanged today's marks, thresholds and `expect`."""
    exemptions = {} if run.manifest else {case_id: case.exemption for case_id, case in today.items()}
    for name, case_id in same_cases(run.cases, today).items():
        stored, current = run.cases[case_id], today[name]
        # Otherwise a marker that a conftest added would be lost.
        if current.exemption != stored.exemption:
            exemptions[case_id] = current.exemption
        pairs = list(zip(stored.steps, current.steps, strict=True))
        if stored.thresholds != current.thresholds or any(step.expect != now.expect for step, now in pairs):
            steps = [step.model_copy(update={"expect": now.expect}) for step, now in pairs]
            run.cases[case_id] = Case.model_construct(
                id=case_id, notes=stored.notes, marks=stored.marks, thresholds=current.thresholds, steps=steps
            )
    for record in (*run.records, *run.draws, *run.production) if exemptions else ():
        record.exempt = exemptions.get(record.case_id, record.exempt)
