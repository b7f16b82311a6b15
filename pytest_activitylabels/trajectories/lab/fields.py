"""The kinds of value in Agent Eval Lab's formats."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, ConfigDict, Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from ...support.documents import CamelCase
from ...support.text import shortened

T = TypeVar("T")

Condition = Literal["baseline", "optimized"]
CONDITIONS: tuple[Condition, ...] = ("baseline", "optimized")
_LARGEST_SAFE_INTEGER = 2**53 - 1


class Open(CamelCase):
    """Unknown fields are allowed."""

    model_config = ConfigDict(strict=True)


def _whole_number(least: int) -> core_schema.CoreSchema:
    # JavaScript cannot tell 3.0 from 3, so files written for it may hold either.
    limits: dict[str, Any] = {"strict": True, "ge": least, "le": _LARGEST_SAFE_INTEGER}
    written_as_float = core_schema.chain_schema(
        [core_schema.float_schema(**limits), core_schema.int_schema(strict=False)]
    )
    return core_schema.union_schema(
        [core_schema.int_schema(**limits), written_as_float],
        mode="left_to_right",
        custom_error_type="whole_number",
        custom_error_message="Input should be a whole number" + (f", {least} or more" if least >= 0 else ""),
    )


def _unique(values: list[T]) -> list[T]:
    if len(set(values)) < len(values):
        raise ValueError(f"{Counter(values).most_common(1)[0][0]!r} is listed twice")
    return values


def _iso_time(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"must be an ISO 8601 time (found {shortened(text, 60)!r})") from None
    return text


Filled = Annotated[str, Field(pattern=r"\S")]
IsoTime = Annotated[str, AfterValidator(_iso_time), Field(json_schema_extra={"format": "date-time"})]
Integer = Annotated[
    int,
    GetPydanticSchema(lambda *_: _whole_number(-_LARGEST_SAFE_INTEGER)),
    WithJsonSchema({"type": "integer"}),
]
Count = Annotated[
    int, GetPydanticSchema(lambda *_: _whole_number(0)), WithJsonSchema({"type": "integer", "minimum": 0})
]
UniqueList = Annotated[list[T], Field(min_length=1, json_schema_extra={"uniqueItems": True}), AfterValidator(_unique)]
