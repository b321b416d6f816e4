"""What a reply cost."""

import dataclasses

from thinkchain_tui.core.journal.records import Usage

# Models that genai-prices may not know yet, each with one that has the same input and output prices.
PRICED_LIKE = {"claude-sonnet-5-6": "claude-sonnet-5-5", "claude-opus-5-6": "claude-opus-5-5"}


def priced(usage: Usage, model: str) -> Usage:
    return dataclasses.replace(usage, cost=_cost(usage, model) if model.startswith("claude-") else None)


def _cost(usage: Usage, model: str) -> float | None:
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.prompt,  # the library counts cached tokens as input, and the API does not
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    for name in filter(None, (model, PRICED_LIKE.get(model))):
        try:
            return float(genai_prices.calc_price(counts, name, provider_id="anthropic").total_price)
        except LookupError:
            continue
    return None
