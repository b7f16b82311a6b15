"""What a model costs."""

from typing import Any

from ..corpus.variants import Price, VariantsFile
from .choice import provider_of


def price_of(model: str, config: VariantsFile) -> Price | None:
    """The corpus's own price, else the list price; None if neither is known."""
    if stated := [entry.price for entry in config.model_entries(model) if entry.price]:
        return stated[-1]
    provider, name = provider_of(model)
    if provider.price_list is None:
        return Price(input=0, output=0)
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(), name, provider_id=provider.price_list).model_price
    except LookupError:
        return None
    rates = {kind: _base_rate(getattr(listed, f"{kind}_mtok", None)) for kind in Price.model_fields}
    return None if rates["input"] is None or rates["output"] is None else Price.model_validate(rates)


def _base_rate(rate: Any) -> float | None:
    # Higher tiers start at prompts far longer than any here.
    return None if rate is None else float(getattr(rate, "base", rate))
