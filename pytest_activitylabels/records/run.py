"""A run: its records, and what produced them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..corpus.cases import Case, Step
from ..corpus.variants import Variant
from ..corpus.variants_file import Price
from .manifest import Manifest
from .record import ChainKey, Record


@dataclass
class Run:
    model: str
    samples: int
    records: list[Record]
    manifest: Manifest | None = None
    """None for LibreChat's stored results."""
    path: Path | None = None
    price: Price | None = None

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

    def dollars(self, records: list[Record]) -> float | None:
        """What these answers cost, or None if the price or some usage is unknown."""
        answers = [record for record in records if record.label is not None]
        if self.price is None:
            return None
        if (self.price.input or self.price.output) and any(
            record.input_tokens is None or record.output_tokens is None for record in answers
        ):
            return None
        return self.price.dollars(
            sum(record.input_tokens or 0 for record in answers),
            sum(record.output_tokens or 0 for record in answers),
            sum(record.cache_read_tokens for record in answers),
            sum(record.cache_write_tokens for record in answers),
        )
