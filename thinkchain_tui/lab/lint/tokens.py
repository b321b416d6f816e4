"""What a definition adds to every request."""

import asyncio
from collections.abc import Sequence

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.toolbox.api_fields import field_faults, without_fields
from thinkchain_tui.workbench.shared import Shared

AT_ONCE = 4
_BASELINE = ToolSpec("thinkchain-baseline", "Does nothing.", {"type": "object"})


def estimated_tokens(specs: Sequence[ToolSpec], model: str) -> list[int]:
    """Estimate each for that model, with no request."""
    seen = ({key: value for key, value in spec.entry.items() if key != "eager_input_streaming"} for spec in specs)
    return [estimate_tokens(entry, model) for entry in seen]


async def counted_tokens(shared: Shared, specs: Sequence[ToolSpec]) -> list[int]:
    """Have the API count each beside a baseline tool, since it adds a preamble of its own for the first tool."""
    backend, slots = await shared.service.backend(), asyncio.Semaphore(AT_ONCE)

    async def count(*tools: ToolSpec) -> int:
        body = {"model": shared.settings.model, "messages": [{"role": "user", "content": "Hello."}]}
        loaded = (
            without_fields(spec, ("defer_loading", "allowed_callers", *field_faults(spec)))
            for spec in (_BASELINE, *tools)
        )
        async with slots:
            return await backend.count_tokens(body | {"tools": [spec.entry for spec in loaded]})

    baseline = await count()
    counting = [asyncio.create_task(count(spec)) for spec in specs]
    try:
        return [total - baseline for total in await asyncio.gather(*counting)]
    finally:
        for task in counting:
            task.cancel()
