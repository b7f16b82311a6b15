"""One step's outcome: a label or an error."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from pydantic.alias_generators import to_camel

from ..models.protocol import StopReason

Count = Annotated[int, Field(ge=0, le=2**53)]


class ChainKey(NamedTuple):
    variant: str
    case_id: str
    sample: int

    def __str__(self) -> str:
        return f"{self.case_id}[{self.variant}-{self.sample}]"


@with_config(ConfigDict(alias_generator=to_camel, serialize_by_alias=True, coerce_numbers_to_str=True))
@dataclass(slots=True)
class Record:
    variant: str
    sample: Annotated[int, Field(ge=1)]
    case_id: str
    step_id: str
    label: str | None = None
    error: str | None = None
    production: str | None = None
    flags: list[str] | None = None
    word_count: Count | None = None
    first_word: str | None = None
    latency_ms: Count | Annotated[float, Field(ge=0)] | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    stop_reason: StopReason = "end"
    model: str | None = None
    """The model that answered."""
    request_hash: str | None = None
    reused: bool = False
    exempt: str | None = None
    """The marker that keeps its flags out of thresholds and the gate."""
    check_error: str | None = None

    @property
    def chain(self) -> ChainKey:
        return ChainKey(self.variant, self.case_id, self.sample)

    @property
    def place(self) -> str:
        step = "" if self.step_id == self.case_id else f"/{self.step_id}"
        return f"{self.case_id}{step} #{self.sample}"

    @property
    def fault(self) -> str | None:
        """Why this step has no trustworthy grade, if so."""
        return self.check_error if self.label is not None else self.error or "no label"

    @property
    def enters_history(self) -> bool:
        return bool(self.label and self.label.strip()) and self.stop_reason != "refusal"

    def as_json(self, without: set[str] | None = None) -> str:
        return _adapter().dump_json(self, exclude_defaults=True, exclude=without).decode()

    @staticmethod
    def from_json(line: bytes) -> "Record":
        return _adapter().validate_json(line)


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
