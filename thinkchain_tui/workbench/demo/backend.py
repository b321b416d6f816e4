"""Streams the script's replies as the API would, at a pace that a person can follow."""

import asyncio
import json
import os
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator

from thinkchain_tui.claude.prices import FREE_MODEL
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.workbench.demo.script import DemoScript

MODEL = FREE_MODEL
FIRST_PAUSE, PAUSE = 0.35, 0.025


class ScriptedBackend:
    endpoint = "a script (no network)"
    has_credentials = True

    def __init__(self, left_alone: Collection[str], pace: float) -> None:
        self._script, self._pace = DemoScript(left_alone), pace

    async def events(self, request: Request) -> AsyncGenerator[list[Json], None]:
        if request.options.model != MODEL:  # its words must never appear under a real model's name
            raise ModelError(f"The demo has only a script, and no {request.options.model}. /config model {MODEL}")
        thinks = request.options.thinking not in (None, {"type": "disabled"})
        blocks = [block for block in self._script.reply(request.body) if thinks or block["type"] != "thinking"]
        await asyncio.sleep(FIRST_PAUSE * self._pace)
        yield [{"type": "message_start", "message": {"usage": {"input_tokens": _tokens(request.body)}}}]
        events = [{**event, "index": index} for index, block in enumerate(blocks) for event in _block_events(block)]
        async for chunk in paced(events, PAUSE * self._pace):
            yield chunk
        stop = {"stop_reason": "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"}
        thought = sum(_tokens(block) for block in blocks if block["type"] == "thinking")
        usage = {"output_tokens": _tokens(blocks), "output_tokens_details": {"thinking_tokens": thought}}
        yield [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]

    async def models(self) -> dict[str, Json]:
        return {MODEL: {"id": MODEL}}

    async def count_tokens(self, body: Json) -> int:
        raise ModelError("The demo's script does not count tokens.")

    async def close(self) -> None:
        pass


async def paced(events: list[Json], pause: float) -> AsyncIterator[list[Json]]:
    """One event every `pause` seconds. As from a server, a reader that comes late gets all that are due."""
    began, sent = time.monotonic(), 0
    while sent < len(events):
        due = max(sent + 1, int((time.monotonic() - began) / pause) + 1 if pause else 0)
        yield events[sent:due]
        sent = due
        await asyncio.sleep(began + sent * pause - time.monotonic())


def _block_events(block: Json) -> Iterator[Json]:
    if (kind := block["type"]) == "tool_use":
        start = {**block, "id": f"scripted_{os.urandom(6).hex()}", "input": {}}
        delta, field, pieces = "input_json_delta", "partial_json", re.findall(r".{1,4}", json.dumps(block["input"]))
    else:
        start = {"type": kind, kind: ""} | ({"signature": "scripted"} if kind == "thinking" else {})
        delta, field, pieces = f"{kind}_delta", kind, re.findall(r"\s*\S+", block[kind])
    yield {"type": "content_block_start", "content_block": start}
    for piece in pieces:
        yield {"type": "content_block_delta", "delta": {"type": delta, field: piece}}
    yield {"type": "content_block_stop"}


def _tokens(value: object) -> int:
    return len(json.dumps(value)) // 4
