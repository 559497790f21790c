"""What a service charges for a request, which can depend on its length, its tier, the hour and on batching."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from evenhand.models.hosted.endpoints import Endpoint
from evenhand.models.spending import Price

_TERMS = ("service_tier", "speed")
_PAID_EXTRAS = ("web_search_options", "search_parameters", "plugins", "mcp_servers", "container", "models")


@dataclass(frozen=True)
class Tariff:
    endpoint: Endpoint
    given: Price | None = None
    """The user's price, which stands in for the table's. A batch halves it."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """Those that the user's settings ask for."""

    def price(
        self, input_tokens: float = 1, *, is_batched: bool = False, served: Mapping[str, str] | None = None
    ) -> Price | None:
        """None if it is not known. `served` has the terms that a reply states, since an account can have its own."""
        if self.given:
            return Price(self.given.input / 2, self.given.output / 2) if is_batched else self.given
        terms = {"processing": "batch"} if is_batched else {**self.terms, **(served or {})}
        return _listed_price(self.endpoint, max(1, math.ceil(input_tokens / 1000)), frozenset(terms.items()))


def terms_in(stated: Mapping[str, Any]) -> dict[str, str]:
    """What bears on the price, in a request's settings or in a reply."""
    return {name: stated[name] for name in _TERMS if isinstance(stated.get(name), str)}


def paid_extra(endpoint: Endpoint, passed: Mapping[str, Any]) -> str | None:
    """What a request asks for that is billed beyond its token limits, such as a web search."""
    tools = passed.get("tools")
    kinds = [tool.get("type") for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []
    extras = [kind for kind in kinds if kind not in (None, "function", "custom")]
    extras += [name for name in _PAID_EXTRAS if name in passed]
    if endpoint.model.endswith(":online"):
        extras.append(":online")
    return extras[0] if extras else None


@cache
def _listed_price(endpoint: Endpoint, thousands_read: int, terms: frozenset[tuple[str, str]]) -> Price | None:
    """From genai-prices' bundled table: at the endpoint's address if it is a known one, else from its provider."""
    from genai_prices import Usage, calc_price
    from genai_prices.data_snapshot import get_snapshot

    try:
        provider = get_snapshot().find_provider(None, None, endpoint.url).id
    except LookupError:
        provider = {"gemini": "google"}.get(endpoint.provider, endpoint.provider)
    usage, context = Usage(input_tokens=1000 * thousands_read, output_tokens=1000), dict(terms)
    # A run that starts at an off-peak price may not end at one.
    hours = [datetime.now(UTC) + timedelta(hours=hour) for hour in range(24)]
    try:
        quotes = [
            calc_price(usage, endpoint.model, provider_id=provider, genai_request_timestamp=hour, price_context=context)
            for hour in hours
        ]
    except LookupError:
        return None
    peak = max(quotes, key=lambda quote: quote.total_price)
    if peak.total_price > peak.input_price + peak.output_price:
        return None  # It has a fee for each request, which a price for tokens would leave out.
    return Price(float(peak.input_price * 1000 / thousands_read), float(peak.output_price * 1000))
