"""A case holds the steps that make one chain of requests."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from .fields import FilledText, Name, Strict, Text, content_hash, empty_list
from .thresholds import Thresholds

EXEMPTING_MARKS = ("flaky", "xfail")
"""A case with one of these runs and is reported, but counts toward no threshold or regression."""

MAX_STEPS = 2000
"""Each label is compared with all before it, so the work grows with the square of a chain's length."""

_VERBATIM_CALL = re.compile(r"^- ([\w.:/-]+)\(", re.MULTILINE)


class Call(Strict):
    tool: FilledText
    input: Any = None
    output: Any = None
    error: Any = Field(None, description="In place of `output`, for a call that failed.")

    @model_validator(mode="after")
    def _has_one_result(self) -> Self:
        if self.output is not None and self.error is not None:
            raise ValueError("a call has an `output` or an `error`, not both")
        return self


class Expectation(Strict):
    mentions: list[FilledText | Annotated[list[FilledText], Field(min_length=1)]] = Field(
        [],
        description="Words that the label must hold. Of an inner list, any one will do; * ends a word freely.",
    )
    avoids: list[FilledText] = Field([], description="Words that the label must not hold.")


class Turn(Strict):
    role: Literal["user", "assistant"]
    content: FilledText


class Step(Strict):
    id: Name = Field("", description="Default: the case's id for a single step, else the step's position.")
    intent: Text | None = Field(None, description="The assistant's last message.")
    reasoning: list[Text] = Field(default_factory=empty_list)
    calls: list[Call] = Field(default_factory=empty_list)
    verbatim: FilledText | None = Field(None, description="A captured prompt, sent byte for byte.")
    turns: list[Turn] = Field(
        default_factory=empty_list, description="Earlier messages of the conversation, sent before the prompt."
    )
    vars: dict[str, Any] = Field(default_factory=dict, description="Values for a variant's own prompt template.")
    production: Text | None = Field(None, description="The label that production showed.")
    expect: Expectation | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        built = bool(self.intent or self.reasoning or self.calls)
        if built and self.verbatim:
            raise ValueError("a `verbatim` step is the whole prompt: it takes no intent, reasoning or calls")
        if not (built or self.verbatim or self.vars):
            raise ValueError("a step needs `calls`, `intent`, `reasoning`, `vars` or `verbatim`")
        return self

    @cached_property
    def tools(self) -> tuple[str, ...]:
        names = _VERBATIM_CALL.findall(self.verbatim) if self.verbatim else [call.tool for call in self.calls]
        return tuple(dict.fromkeys(names))


def _check_mark(mark: Any) -> Any:
    names = list(mark) if isinstance(mark, dict) else [mark]
    if len(names) != 1 or not isinstance(names[0], str) or not names[0].isidentifier() or names[0][0] == "_":
        raise ValueError("a mark is a name, as in `flaky`, or one name with a reason, as in `{skip: reason}`")
    if names[0] in ("skipif", "parametrize", "usefixtures"):
        raise ValueError(f"`{names[0]}` needs Python: add it to the item in a conftest")
    return mark


Mark = Annotated[str | dict[str, Any], PlainValidator(_check_mark, json_schema_input_type=str | dict[str, Any])]


class Case(Strict):
    id: Name = Field("", description="Default: the file's stem.")
    notes: Text | None = Field(None, description="What this case is for.")
    marks: list[Mark] = Field([], description="pytest markers: flaky, {xfail: reason}, {skip: reason} or your own.")
    thresholds: Thresholds = Field({}, description="Limits on this case's labels alone, for every variant.")
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)

    @cached_property
    def steps_by_id(self) -> dict[str, Step]:
        return {step.id: step for step in self.steps}

    @property
    def named_marks(self) -> dict[str, Any]:
        """Map each mark's name to its argument, or to None."""
        return dict((mark, None) if isinstance(mark, str) else next(iter(mark.items())) for mark in self.marks)

    @cached_property
    def exemption(self) -> str | None:
        return next((name for name in EXEMPTING_MARKS if name in self.named_marks), None)

    @cached_property
    def hash(self) -> str:
        """Hash only what is sent, so that notes, ids, marks and expectations may change between comparable runs."""
        sent = {"intent", "reasoning", "calls", "verbatim", "turns", "vars"}
        return content_hash([step.model_dump(include=sent, exclude_defaults=True) for step in self.steps])
