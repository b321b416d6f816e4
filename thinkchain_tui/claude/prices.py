"""What a reply cost, at the list prices of the genai-prices package."""

import dataclasses
import functools
import re
from dataclasses import dataclass
from typing import Any

from thinkchain_tui import lazy
from thinkchain_tui.claude.models import claude_name
from thinkchain_tui.core.journal.records import Usage

# Models that genai-prices may not know yet, each with one that has the same input and output prices.
PRICED_LIKE = {"claude-sonnet-5-6": "claude-sonnet-5-5", "claude-opus-5-6": "claude-opus-5-5"}
FREE_MODEL = "scripted-demo"
BATCH_SHARE = 0.5
REGIONAL_PREMIUM = 1.1
_BEDROCK_REGIONAL = re.compile(r"(?:^|/)(?!global\.)[a-z-]+\.anthropic\.")
_TOKEN_PRICES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")


@dataclass(frozen=True, slots=True)
class _Rate:
    """Dollars for one unit. A long prompt may move all of a request's units to a higher tier."""

    base: float
    tiers: tuple[tuple[int, float], ...]

    def at(self, prompt: int) -> float:
        return next((rate for start, rate in reversed(self.tiers) if prompt > start), self.base)


def priced(usage: Usage, model: str, *, batched: bool = False, hour_cache_write: int = 0, searches: int = 0) -> Usage:
    """The usage with its cost, which is None for an unlisted model. `hour_cache_write` is part of `cache_write`."""
    if not (rates := _rates(model)):
        return dataclasses.replace(usage, cost=0.0 if model == FREE_MODEL else None)
    *token_rates, search_rate = (rate.at(usage.prompt) for rate in rates)
    counts = usage.input, usage.output, usage.cache_read, usage.cache_write - hour_cache_write, hour_cache_write
    tokens = sum(count * rate for count, rate in zip(counts, token_rates, strict=True))
    return dataclasses.replace(usage, cost=tokens * (BATCH_SHARE if batched else 1) + searches * search_rate)


@functools.lru_cache(maxsize=256)
def _rates(model: str) -> tuple[_Rate, ...]:
    """Look the model up once. The library's own sum checks its whole price list again for every reply."""
    if not (name := claude_name(model)):
        return ()
    for candidate in filter(None, (name, PRICED_LIKE.get(name))):
        try:
            found = lazy.genai_prices.calc_price(lazy.genai_prices.Usage(), candidate, provider_id="anthropic")
        except LookupError:
            continue
        prices = found.model_price
        scale = (REGIONAL_PREMIUM if _BEDROCK_REGIONAL.search(model) else 1) / 1e6
        tokens = (_rate(getattr(prices, key, None) or prices.input_mtok, scale) for key in _TOKEN_PRICES)
        return *tokens, _rate(getattr(prices, "web_searches_kcount", None) or 0, 1e-3)
    return ()


def _rate(price: Any, scale: float) -> _Rate:
    tiers = tuple((tier.start, float(tier.price) * scale) for tier in getattr(price, "tiers", ()))
    return _Rate(float(getattr(price, "base", price)) * scale, tiers)
