"""What a model costs."""

from typing import Any

from ..corpus.variants_file import Price, VariantsFile
from .protocol import is_local


def price_of(model: str, config: VariantsFile) -> Price | None:
    """The corpus's own price, else the list price; None if neither is known."""
    if stated := [entry.price for entry in config.model_entries(model) if entry.price]:
        return stated[-1]
    if is_local(model):
        return Price(input=0, output=0)
    from genai_prices import Usage, calc_price

    provider = "openai" if model.startswith("openai:") else "anthropic"
    try:
        listed = calc_price(Usage(), model.removeprefix("openai:"), provider_id=provider).model_price
    except LookupError:
        return None
    rates = {kind: _base_rate(getattr(listed, f"{kind}_mtok", None)) for kind in Price.model_fields}
    return None if rates["input"] is None or rates["output"] is None else Price.model_validate(rates)


def _base_rate(rate: Any) -> float | None:
    # Higher tiers start at prompts far longer than any here.
    return None if rate is None else float(getattr(rate, "base", rate))
