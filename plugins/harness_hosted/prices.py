"""Looks a model up in the `genai-prices` list."""

from functools import cache
from typing import Any

from harness import Price


@cache
def listed_price(model: str, url: str, provider: str, batch: bool) -> Price | None:
    """What the server at `url` charges or, if the list does not know it, what the provider does."""
    import genai_prices

    def rate(place: dict[str, Any], **tokens: Any) -> float:
        context = {"processing": "batch"} if batch else None
        found = genai_prices.calc_price(genai_prices.Usage(**tokens), model, price_context=context, **place)
        return float(found.total_price) * 1000

    for place in ({"provider_api_url": url}, {"provider_id": provider}):
        try:
            return Price(
                rate(place, input_tokens=1000),
                rate(place, output_tokens=1000),
                rate(place, input_tokens=1000, cache_read_tokens=1000),
            )
        except LookupError:
            continue
    return None
