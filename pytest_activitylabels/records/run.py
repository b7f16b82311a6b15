"""A run: its records, and what produced them."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ..corpus.cases import Case, Step
from ..corpus.variants import Variant
from ..corpus.variants_file import Price
from ..support.errors import InputError
from .answers import Answer
from .history import HistoryEntry
from .manifest import Manifest
from .record import TOKEN_COUNTS, ChainKey, Record

_HASHED_AT_ONCE = 500
_TOKENS = attrgetter(*TOKEN_COUNTS)
_GRADED = attrgetter("case_id", "step_id", "label", "prompt_id", "stop_reason", "parse_error", "flags")


@dataclass
class Run:
    model: str
    """As typed after --model. A variant may have its own."""
    samples: int
    records: list[Record]
    manifest: Manifest | None = None
    """None for LibreChat's stored results."""
    path: Path | None = None
    prices: dict[str, Price] = field(default_factory=dict)
    draws: list[Record] = field(default_factory=list)
    """The gate's extra labels. They count toward no threshold or tally."""
    production: list[Record] = field(default_factory=list)
    """For `--control production`: the labels that the cases captured. They are never stored."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """What checks asked of models, by request hash."""
    history: list[HistoryEntry] = field(default_factory=list)
    """In a baseline: the tallies of those promoted before it."""

    @cached_property
    def digest(self) -> str:
        """The same for a run and its promoted copy."""
        labels = (f"{it.variant}\0{it.case_id}\0{it.sample}\0{it.label}\0" for it in self.records)
        return hashlib.sha256("".join(labels).encode(errors="replace")).hexdigest()[:16]

    def grades_fingerprint(self) -> str | None:
        """None if some label has no trustworthy grade."""
        labelled = [record for record in self.records if record.label is not None]
        if any(record.flags is None or record.check_error for record in labelled):
            return None
        prompts = {record.prompt_id: record.prompt for record in labelled}
        parts, digest = itertools.chain(map(_GRADED, labelled), prompts.values()), hashlib.sha256()
        while some := list(itertools.islice(parts, _HASHED_AT_ONCE)):
            digest.update(to_json(some))
        return digest.hexdigest()[:16]

    @property
    def is_as_graded(self) -> bool:
        """Whether its flags are still those of its labels, which someone may have edited. Draws are always graded."""
        stored = self.manifest and self.manifest.grades_fingerprint
        return bool(stored) and not self.draws and stored == self.grades_fingerprint()

    @cached_property
    def chains(self) -> dict[str, dict[tuple[str, int], list[Record]]]:
        """Each variant's chains, by case and sample."""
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
        """Those that someone wrote, as opposed to an ablation's neighbours."""
        return [name for name in self.chains if not (name in self.variants and self.variants[name].ablation_of)]

    def records_of(self, variant: str) -> list[Record]:
        return [record for chain in self.chains[variant].values() for record in chain]

    def step_of(self, record: Record) -> Step | None:
        case = self.cases.get(record.case_id)
        return case.steps_by_id.get(record.step_id) if case else None

    def model_of(self, variant: str) -> str:
        return (self.variants[variant].model if variant in self.variants else None) or self.model

    def variant_of(self, record: Record) -> Variant | None:
        """The variant that wrote it, which for a draw may be the stored one."""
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
        """Every chain, the draws too, with the variant that wrote it."""
        drawn: dict[Any, list[Record]] = {}
        for record in (*self.draws, *self.production):
            drawn.setdefault((record.chain, record.side), []).append(record)
        for chains in (*self.chains.values(), drawn):
            yield from ((chain, self.variant_of(chain[0])) for chain in chains.values())

    def dollars(self, records: Iterable[Record], answers: Iterable[Answer] = ()) -> float | None:
        """What these cost, or None if a price or some usage is unknown."""
        usage: dict[str, list[Any]] = defaultdict(list)
        labelled = [record for record in records if record.label is not None]
        for _, group in itertools.groupby(labelled, attrgetter("variant", "side")):
            variant = self.variant_of((alike := list(group))[0])
            usage[(variant and variant.model) or self.model] += map(_TOKENS, alike)
        for answer in answers:
            usage[answer.model].append(_TOKENS(answer))
        total = 0.0
        for model, counts in usage.items():
            price, known = self.prices.get(model), [it for it in counts if None not in it]
            if price is None or (len(known) < len(counts) and (price.input or price.output)):
                return None
            total += price.dollars(*map(sum, zip(*known, strict=True))) if known else 0
        return total
