"""A record is one step's outcome: a label or an error. An answer is what a model told a check."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, with_config
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from ..corpus.prompt import Prompt
from ..models.protocol import Request, StopReason
from ..support.documents import adapter_of

Side = Literal["old", "new", "reread"]
"""A reread record is a reply as the other side's parser reads it, and no request was made for it."""
Count = Annotated[int, Field(ge=0, le=2**53)]


class ChainKey(NamedTuple):
    variant: str
    case_id: str
    sample: int

    def __str__(self) -> str:
        return f"{self.case_id}[{self.variant}-{self.sample}]"


class Draw(NamedTuple):
    """`Draw` is one more chain that the gate asks for, from today's variant or from its old self."""

    variant: str
    case_id: str
    sample: int
    side: Side
    steps: int | None = None
    """Only this many of the case's steps are needed. None stands for all."""


JSON_NAMES = ConfigDict(alias_generator=to_camel, serialize_by_alias=True, coerce_numbers_to_str=True)


class JsonLine:
    __slots__ = ()

    def as_json(self, without: set[str] | None = None) -> str:
        return adapter_of(type(self)).serializer.to_json(self, exclude_defaults=True, exclude=without).decode()

    @classmethod
    def from_json(cls, line: bytes) -> Self:
        return adapter_of(cls).validate_json(line)


@with_config(JSON_NAMES)
@dataclass(slots=True)
class Record(JsonLine):
    variant: str
    sample: Annotated[int, Field(ge=1)]
    case_id: str
    step_id: str
    side: Side | None = None
    """`side` is set only for the gate's draws."""
    label: str | None = None
    error: str | None = None
    production: str | None = None
    flags: list[str] | None = None
    reasons: dict[str, str] | None = None
    """`reasons` is keyed by the flag's name."""
    kinds: Annotated[SkipJsonSchema[tuple[str, ...]], Field(exclude=True)] = field(default=(), compare=False)
    """`kinds` holds each flag's kinds, as in `meta:emoji`. They are not stored, since every use grades again."""
    tools: Annotated[SkipJsonSchema[tuple[str, ...]], Field(exclude=True)] = ()
    """`tools` holds the step's tools, where a reader knows them but not the step."""
    reply: str | None = None
    """`reply` is the text as the model wrote it. Version 1 did not keep it."""
    parse_error: str | None = None
    word_count: Count | None = None
    first_word: str | None = None
    latency_ms: Count | Annotated[float, Field(ge=0)] | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    surcharge: Annotated[float, Field(ge=0)] = 1
    """The reply cost this many times the standard price."""
    stop_reason: StopReason = "end"
    model: str | None = None
    """`model` is the model that answered."""
    request_hash: str | None = None
    prompt_id: str | None = None
    prompt: Annotated[SkipJsonSchema[Prompt | None], Field(exclude=True)] = None
    """`prompt` is the prompt as it was sent. A file holds each prompt once, under its id."""
    reused: bool = False
    exempt: str | None = None
    """`exempt` is the marker that keeps this label's flags out of thresholds and the gate."""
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
        """`fault` says why this step has no trustworthy grade, if it has none."""
        return self.check_error if self.label is not None else self.error or "no label"

    @property
    def enters_history(self) -> bool:
        return bool(self.label and self.label.strip()) and self.stop_reason != "refusal" and not self.parse_error

    def take_reply_of(self, earlier: "Record") -> None:
        for name in _OF_THE_REPLY:
            setattr(self, name, getattr(earlier, name))
        self.reused = True


def history_of(earlier: Iterable[Record]) -> list[str]:
    """Return the labels that the next step of a chain may be shown. Failed, refused and empty ones are left out."""
    return [str(record.label) for record in earlier if record.enters_history]


TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_OF_THE_REPLY = ("label", "reply", "latency_ms", *TOKEN_COUNTS, "surcharge", "stop_reason", "model", "request_hash")


@with_config(JSON_NAMES)
@dataclass(slots=True)
class Answer(JsonLine):
    request_hash: str
    model: str
    """`model` is the model that was asked."""
    text: str
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    surcharge: Annotated[float, Field(ge=0)] = 1
    reused: bool = False


def request_hash(model: str, request: Request) -> str:
    """The hash covers the sample's number, since three samples are three draws."""
    identity = [model, request.system, request.examples, request.prompt]
    settings = [request.max_tokens, sorted(request.sampling.items()), request.sample]
    more = [request.conversation, request.extra] if request.conversation or request.extra else []
    return hashlib.sha256(json.dumps(identity + settings + more, sort_keys=bool(more)).encode()).hexdigest()[:32]


def prompt_id(prompt: Prompt) -> str:
    return _id_of(prompt if isinstance(prompt, str) else f"\0{json.dumps(prompt)}")


@lru_cache(maxsize=1024)  # Variants and samples send the same prompts, and so share one string.
def _id_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
