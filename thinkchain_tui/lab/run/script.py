"""Stands in for the model in a replay, and makes the calls that were recorded."""

import time
from collections.abc import Sequence

from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.journal.records import Json, Options, Reply
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.building import Request

OPTIONS = Options("replay", 0)


class ScriptedModel:
    """A model that makes the given calls.

    Each reply holds the next call, and the last says that it is done. It is its own exchange.
    """

    def __init__(self, calls: Sequence[Json]) -> None:
        self._blocks = ({"type": "tool_use", "id": f"replay_{number}", **call} for number, call in enumerate(calls))
        self._block: Json = {}

    async def options(self) -> Options:
        return OPTIONS

    def exchange(self, request: Request, emit: Emit) -> "ScriptedModel":
        return self

    async def complete(self) -> None:
        self._block = next(self._blocks, text_block("Done."))

    def reply(self) -> Reply:
        return Reply(OPTIONS, (self._block,), "end_turn", time.time(), time.time())
