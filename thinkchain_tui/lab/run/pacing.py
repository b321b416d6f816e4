"""Keeps many runs at once within the cap and the rate limit, and has them share a cached prefix."""

import asyncio
import contextlib
import dataclasses
import json
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.events import BlockStarted, Emit, Event
from thinkchain_tui.core.journal.records import Json, Options, Reply, Usage
from thinkchain_tui.core.loop.ports import Exchange, Model, ModelError
from thinkchain_tui.core.loop.retries import LONGEST_WAIT
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.workbench.budget import Budget

PAUSE = 1.0
"""Seconds, after a rate limit that names no wait."""


def with_marked_prefix(request: Request) -> Request:
    """The API's automatic cache covers a request up to its prompt, so tasks share nothing without this mark."""
    body, mark = request.body, {"cache_control": {"type": "ephemeral"}}
    if isinstance(body.get("system"), str):
        return dataclasses.replace(request, body=body | {"system": [text_block(body["system"]) | mark]})
    last: Json = next((tool for tool in reversed(body.get("tools", ())) if not tool.get("defer_loading")), {})
    tools = [last | mark if tool is last else tool for tool in body.get("tools", ())]
    return dataclasses.replace(request, body=body | {"tools": tools}) if last else request


class Pacer:
    """What the requests of one evaluation know of each other."""

    def __init__(self, budget: Budget, *, marks_prefix: bool) -> None:
        self._budget, self._marks_prefix = budget, marks_prefix
        self._paused_until = 0.0
        self._cached: dict[int, asyncio.Event] = {}
        self._reserved: list[float] = []
        self._longest_reply = 0
        self._counted_to_estimated: dict[str, float] = {}
        self._landed = asyncio.Event()

    def paced(self, model: Model) -> Model:
        return _PacedModel(model, self)

    def prepare(self, request: Request) -> Request:
        return with_marked_prefix(request) if self._marks_prefix else request

    async def first_of_its_prefix(self, request: Request) -> asyncio.Event:
        """An entry can be read only once a reply has begun, so the others wait for the event that the first sets."""
        prefix = hash(json.dumps([request.body.get(key) for key in ("model", "system", "tools")]))
        if prefix in self._cached:
            await self._cached[prefix].wait()
        return self._cached.setdefault(prefix, asyncio.Event())

    @contextlib.asynccontextmanager
    async def slot(self, request: Request) -> AsyncIterator[None]:
        """Waits out a shared pause, and for room under the cap."""
        while (wait := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        most = await self._room_for(request) if self._budget.cap() else 0.0
        self._reserved.append(most)
        try:
            yield
        except ModelError as error:
            if error.status == 429 and error.passing and (pause := error.retry_after or PAUSE) <= LONGEST_WAIT:
                self._paused_until = max(self._paused_until, time.monotonic() + pause)
            raise
        finally:
            self._reserved.remove(most)
            self._landed.set()

    def learn(self, request: Request, usage: Usage) -> None:
        """Corrects later estimates by what the API counted."""
        if self._budget.cap() and usage.prompt:
            model, known = request.options.model, self._counted_to_estimated
            known[model] = max(known.get(model, 0), usage.prompt / estimate_tokens(request.body, model))
            self._longest_reply = max(self._longest_reply, usage.output)

    async def _room_for(self, request: Request) -> float:
        """The most that the request can cost. It joins others only if the cap would hold should all cost their most.

        Alone, it goes if the cap has room for a reply as long as the longest so far.
        """
        model = request.options.model
        estimate = estimate_tokens(request.body, model)

        def price(output: int) -> float | None:
            prompt = round(estimate * self._counted_to_estimated.get(model, 1))
            return priced(Usage(0, output, cache_write=prompt), model).cost

        most = price(request.options.max_tokens)
        while self._reserved and not self._budget.has_room(most and most + sum(self._reserved)):
            self._landed.clear()
            await self._landed.wait()
        self._budget.check(price(self._longest_reply))
        return most or 0.0


@dataclass(frozen=True, slots=True)
class _PacedModel:
    """A model whose requests wait for the pacer."""

    model: Model
    pacer: Pacer

    async def options(self) -> Options:
        return await self.model.options()

    def exchange(self, request: Request, emit: Emit) -> Exchange:
        return _PacedExchange(self.model, self.pacer, self.pacer.prepare(request), emit)


class _PacedExchange:
    def __init__(self, model: Model, pacer: Pacer, request: Request, emit: Emit) -> None:
        self._pacer, self._request, self._emit = pacer, request, emit
        self._exchange, self._cached = model.exchange(request, self._hear), asyncio.Event()

    async def complete(self) -> None:
        self._cached = await self._pacer.first_of_its_prefix(self._request)
        try:
            async with self._pacer.slot(self._request):
                await self._exchange.complete()
        finally:
            self._cached.set()

    def reply(self) -> Reply:
        reply = self._exchange.reply()
        self._pacer.learn(self._request, reply.usage)
        return reply

    def _hear(self, event: Event) -> None:
        if isinstance(event, BlockStarted):
            self._cached.set()
        self._emit(event)
