"""A limit on a flag is typed as `20%` of the labels, `2` in each sample, or `0` for never."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PlainValidator, WithJsonSchema

from .fields import Strict

OPENER_COLLAPSE = "opener-collapse"
VARIANT_MEASURES = (OPENER_COLLAPSE,)
"""`VARIANT_MEASURES` holds measured on a variant's labels together, and take a limit as a flag does."""

DEFAULT_LIMITS = {"refusal": "10%", "empty": "10%", "unparsed": "10%"}
"""A reply with no label in it raises few other flags, so without these a run of such replies would pass."""

_SHARE = r"^([0-9]{1,3}(?:\.[0-9]{1,6})?) ?%$"


def share_of(limit: str) -> Fraction:
    return Fraction(limit.removesuffix("%")) / 100


def _check_limit(limit: Any) -> str | int | None:
    if limit is None or (type(limit) is int and limit >= 0):
        return limit
    if isinstance(limit, str) and (share := re.fullmatch(_SHARE, limit)) and float(share[1]) <= 100:
        return f"{share[1]}%" if float(share[1]) else 0
    if isinstance(limit, float | str) and re.fullmatch(r"0?[.,][0-9]+", str(limit)):
        percent = float(str(limit).replace(",", ".")) * 100
        raise ValueError(f"{limit} may mean a share or a count: write {percent:g}% or a whole number")
    raise ValueError(f"must be a share up to 100% (as in 20%), a whole count, or null for none (found {limit!r})")


Limit = Annotated[
    str | int | None,
    PlainValidator(_check_limit),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "string", "pattern": _SHARE},
                {"type": "integer", "minimum": 0},
                {"type": "null"},
            ]
        }
    ),
]
"""None lifts a limit that a more general entry set."""

Thresholds = dict[str, Limit]


def _check_share(share: Any) -> str:
    if not (isinstance(share, str) and (found := re.fullmatch(_SHARE, share)) and float(found[1]) <= 100):
        raise ValueError(f"must be a share up to 100%, as in 5% (found {share!r})")
    return f"{found[1]}%"


Share = Annotated[str, PlainValidator(_check_share), WithJsonSchema({"type": "string", "pattern": _SHARE})]


class Allowance(NamedTuple):
    """This limits cost or latency to an amount, or to a rise from the side that the run is gated against."""

    amount: float
    """The amount is in dollars for 1,000 labels or in milliseconds, or is a share for `percent`."""
    kind: Literal["absolute", "rise", "percent"]


def read_budget(typed: object, units: Mapping[str, float], example: str) -> Allowance:
    found = re.fullmatch(r"(\+?)(\$?)([0-9]+(?:\.[0-9]+)?) ?(%|[a-z]*)", str(typed))
    if found and found[4] == "%" and found[1] and not found[2]:
        return Allowance(float(found[3]) / 100, "percent")
    if found and (unit := found[2] + found[4]) in units:
        return Allowance(float(found[3]) * units[unit], "rise" if found[1] else "absolute")
    raise ValueError(f"must be a rise, as in +25%, or an amount, as in {example} (found {typed!r})")


def cost_budget(typed: object) -> Allowance:
    return read_budget(typed, {"$": 1}, "$0.50 for 1,000 labels")


def latency_budget(typed: object) -> Allowance:
    return read_budget(typed, {"ms": 1, "s": 1000}, "800ms")


class Budgets(Strict):
    cost: Annotated[Allowance, PlainValidator(cost_budget, json_schema_input_type=str)] | None = Field(
        None, description="For 1,000 labels, as in $0.50, or a rise, as in +25%."
    )
    p50: Annotated[Allowance, PlainValidator(latency_budget, json_schema_input_type=str)] | None = Field(
        None, description="The median latency, as in 400ms, or a rise, as in +25%."
    )
    p95: Annotated[Allowance, PlainValidator(latency_budget, json_schema_input_type=str)] | None = Field(
        None, description="The 95th percentile of latency, as in 800ms, or a rise, as in +25%."
    )
