"""What a definition adds to every request."""

import asyncio
import json
from collections.abc import Sequence

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.workbench.workbench import Workbench

BYTES_A_TOKEN = 4
AT_ONCE = 4
_BASELINE = ToolSpec("thinkchain-baseline", "Does nothing.", {"type": "object"})


def estimate(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // BYTES_A_TOKEN


def estimated_tokens(spec: ToolSpec) -> int:
    return estimate({"name": spec.name, "description": spec.description, "input_schema": spec.input_schema})


async def counted_tokens(bench: Workbench, specs: Sequence[ToolSpec]) -> list[int]:
    """Each beside a baseline tool, since the API adds a preamble of its own for the first tool."""
    backend, slots = await bench.shared.service.backend(), asyncio.Semaphore(AT_ONCE)

    async def count(*tools: ToolSpec) -> int:
        body = {"model": bench.settings.model, "messages": [{"role": "user", "content": "Hello."}]}
        async with slots:
            return await backend.count_tokens(body | {"tools": [spec.entry for spec in (_BASELINE, *tools)]})

    baseline = await count()
    counting = [asyncio.create_task(count(spec)) for spec in specs]
    try:
        return [total - baseline for total in await asyncio.gather(*counting)]
    finally:
        for task in counting:
            task.cancel()
