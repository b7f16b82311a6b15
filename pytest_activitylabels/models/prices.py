"""A model has a standard price, and some settings of a request raise or lower it."""

import json
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

from ..corpus.variants import Price, VariantsFile
from .choice import provider_of
from .protocol import Reply, Request

# Where the price list has no rate for a model, these settings cost the most that a provider is known to charge.
_DEAREST_FACTORS = {
    ("speed", "fast"): 6,
    ("service_tier", "priority"): 2.5,
    ("service_tier", "fast"): 2.5,
    ("service_tier", "ultrafast"): 6,
    ("service_tier", "flex"): 1,
    ("inference_geo", "us"): 1.1,
}
# A token that is cached for an hour costs this many times the price of input.
_HOUR_CACHE_FACTOR = 2


def price_of(model: str, config: VariantsFile) -> Price | None:
    """Return the price that the corpus states, or else the list price, or None if neither is known."""
    if stated := [entry.price for entry in config.model_entries(model) if entry.price]:
        return stated[-1]
    return _list_price(model, {})


def most_surcharge(model: str, request: Request) -> float:
    """Return how many times the standard price the settings of a request may cost."""
    return max(tier_factor(model, request.extra), 1)


def most_dollars(price: Price, request: Request, input_tokens: int) -> float:
    """Return the most that a request could cost in the standard tier, if all its input were written to a cache."""
    rate = max(price.input, price.cache_write or 0, _HOUR_CACHE_FACTOR * price.input * _caches_for_an_hour(request))
    return (input_tokens * rate + request.max_tokens * price.output) / 1e6


def surcharge_of(model: str, price: Price, request: Request, reply: Reply) -> float:
    """Return how many times the standard price a reply cost. What the service reports wins over what was asked."""
    factor = tier_factor(model, request.extra | reply.tier)
    for_an_hour = reply.hour_cache_write_tokens
    if for_an_hour is None:
        for_an_hour = reply.cache_write_tokens and reply.cache_write_tokens * _caches_for_an_hour(request)
    standard = price.dollars(
        reply.input_tokens or 0, reply.output_tokens or 0, reply.cache_read_tokens, reply.cache_write_tokens
    )
    if not (for_an_hour and standard):
        return factor
    more = _HOUR_CACHE_FACTOR * price.dollars(for_an_hour, 0) - price.dollars(0, 0, 0, for_an_hour)
    return factor * (standard + max(more, 0)) / standard


def tier_factor(model: str, settings: Mapping[str, Any]) -> float:
    """Return how many times the standard price a model costs under these settings."""
    return math.prod(_factor(model, name, value) for name, value in _DEAREST_FACTORS if settings.get(name) == value)


@cache
def _factor(model: str, name: str, value: str) -> float:
    standard, tiered = _list_price(model, {}), _list_price(model, {name: value})
    if not (standard and tiered and standard.input and standard.output) or tiered == standard:
        return _DEAREST_FACTORS[name, value]
    return max(tiered.input / standard.input, tiered.output / standard.output)


def _caches_for_an_hour(request: Request) -> bool:
    return bool(request.extra or request.conversation) and '"ttl": "1h"' in json.dumps(
        [request.extra, request.conversation]
    )


def _list_price(model: str, settings: Mapping[str, str]) -> Price | None:
    provider, name = provider_of(model)
    if provider.price_list is None:
        return Price(input=0, output=0)
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(), name, provider_id=provider.price_list, price_context=settings).model_price
    except LookupError:
        return None
    rates = {kind: _base_rate(getattr(listed, f"{kind}_mtok", None)) for kind in Price.model_fields}
    return None if rates["input"] is None or rates["output"] is None else Price.model_validate(rates)


def _base_rate(rate: Any) -> float | None:
    # The higher rates of a model start at prompts far longer than any here.
    return None if rate is None else float(getattr(rate, "base", rate))
