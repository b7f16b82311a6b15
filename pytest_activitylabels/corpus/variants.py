"""A variant: one candidate instruction, and how its requests are built."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from .fields import FilledText, Strict, Text, content_hash


def _check_history(history: Any) -> Any:
    if history != "all" and not (type(history) is int and history >= 0):
        raise ValueError(f"must be 0, a number of labels, or all (found {history!r})")
    return history


History = Annotated[int | Literal["all"], PlainValidator(_check_history, json_schema_input_type=int | Literal["all"])]


class Framing(Strict):
    calls: Text = "Tool calls:"
    cue: Text = "Label:"


class Example(Strict):
    prompt: FilledText
    label: FilledText


class RequestSettings(Strict):
    """Everything besides the instruction that shapes a variant's requests."""

    history: History = Field(0, description="How many previous labels are shown.")
    framing: Framing = Field(default_factory=Framing)
    examples: list[Example] = Field([], description="Example turns, sent before the prompt.")
    template: FilledText | None = Field(None, description="A Jinja template for the user prompt.")
    max_tokens: int = Field(256, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    top_k: int | None = Field(None, ge=1)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(include=set(RequestSettings.model_fields))


class Variant(RequestSettings):
    """A variant with its instruction resolved, as a stored record pins it."""

    name: str
    instruction: str
    sentences: dict[str, str] = {}
    """The named pieces of the instruction, in order."""
    ablation_of: str | None = None
    """For a generated neighbour, the variant that it differs from in one factor."""

    @cached_property
    def hash(self) -> str:
        settings = self.model_dump(include=set(RequestSettings.model_fields), exclude_defaults=True)
        return content_hash([self.instruction, settings])
