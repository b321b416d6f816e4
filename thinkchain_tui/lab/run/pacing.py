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
from thinkchain_tui.core.events import BlockStarted, Event, Retrying
from thinkchain_tui.core.journal.records import Json, Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.workbench.budget import NOTHING, Budget

PAUSE = 1.0
"""The shortest wait after a rate limit, in seconds."""
PATIENCE = 600.0
"""A rate limit that would let no request through for this many seconds stops the work."""


def with_marked_prefix(request: Request) -> Request:
    """The API's automatic cache covers a request up to its prompt, so tasks share nothing without this mark."""
    if request.is_verbatim:
        return request
    body, mark = request.body, {"cache_control": {"type": "ephemeral"}}
    if isinstance(body.get("system"), str):
        return dataclasses.replace(request, body=body | {"system": [text_block(body["system"]) | mark]})
    last: Json = next((tool for tool in reversed(body.get("tools", ())) if not tool.get("defer_loading")), {})
    tools = [last | mark if tool is last else tool for tool in body.get("tools", ())]
    return dataclasses.replace(request, body=body | {"tools": tools}) if last else request


class Pacer:
    """What the requests of one evaluation know of each other."""

    def __init__(self, budget: Budget, *, marks_prefix: bool) -> None:
        self.marks_prefix, self._budget = marks_prefix, budget
        self._paused_until = 0.0
        self._limited_since: dict[str, float] = {}  # by model, since each has its own limit
        self._given_up = ""
        self._cached: dict[int, asyncio.Event] = {}
        self._reserved: list[Usage] = []
        self._longest_reply = 0
        self._last_reply: Usage | None = None
        self._counted_to_estimated: dict[str, float] = {}
        self._landed = asyncio.Event()

    def check(self) -> None:
        """Raises ModelError if a rate limit has outlasted our patience."""
        if self._given_up:
            raise ModelError(self._given_up)

    async def first_of_its_prefix(self, request: Request) -> asyncio.Event:
        """An entry can be read only once a reply has begun, so the others wait for the event that the first sets."""
        prefix = hash(json.dumps([request.body.get(key) for key in ("model", "system", "tools")]))
        if prefix in self._cached:
            await self._cached[prefix].wait()
        return self._cached.setdefault(prefix, asyncio.Event())

    @contextlib.asynccontextmanager
    async def slot(self, request: Request) -> AsyncIterator[None]:
        """Waits for room under the cap, and for the end of a shared pause."""
        reserved = await self._room_for(request)
        self._reserved.append(reserved)
        try:
            while not self._given_up and (wait := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            self.check()
            yield
        finally:
            self._reserved.remove(reserved)
            self._landed.set()

    def pause(self, request: Request, limit: ModelError) -> float:
        """Holds back every request after a rate limit. Returns the wait, or raises ModelError if it is too long."""
        now = time.monotonic()
        waited = now - self._limited_since.setdefault(request.options.model, now)
        wait = max(limit.retry_after or waited / 2, PAUSE)
        if waited + wait > PATIENCE:
            self._given_up = f"Stopped, since the rate limit would last {duration(waited + wait)}. {limit}"
        self.check()
        self._paused_until = max(self._paused_until, now + wait)
        return wait

    def learn(self, request: Request, usage: Usage) -> None:
        """Notes a whole reply, and corrects later estimates by what the API counted."""
        model, known = request.options.model, self._counted_to_estimated
        self._limited_since.pop(model, None)
        self._last_reply = usage
        if self._is_strict and usage.prompt:
            known[model] = max(known.get(model, 0), usage.prompt / estimate_tokens(request.body, model))
            self._longest_reply = max(self._longest_reply, usage.output)

    @property
    def _is_strict(self) -> bool:
        return not all(cap.is_default for cap in self._budget.caps)

    async def _room_for(self, request: Request) -> Usage:
        """What to set aside for the request. It joins others only if the cap would hold should all use that much.

        Alone, it goes if a cap that the user chose has room for a reply as long as the longest so far.
        """
        allowance = self._allowance(request)
        while self._reserved and not self._budget.has_room(self._with_those_under_way(allowance)):
            self._landed.clear()
            await self._landed.wait()
        self._budget.check(self._priced(request, self._longest_reply) if self._is_strict else NOTHING)
        return allowance

    def _allowance(self, request: Request) -> Usage:
        """The most that it can cost, unless the last reply is a guide to that."""
        if not self._budget.caps:
            return NOTHING
        return self._guide or self._priced(request, request.options.max_tokens)

    def _with_those_under_way(self, allowance: Usage) -> Usage:
        return sum((self._guide or each for each in (*self._reserved, allowance)), NOTHING)

    @property
    def _guide(self) -> Usage | None:
        """Under a default cap, each request is taken to cost what the latest reply did."""
        return None if self._is_strict else self._last_reply

    def _priced(self, request: Request, output: int) -> Usage:
        model = request.options.model
        prompt = estimate_tokens(request.body, model) * self._counted_to_estimated.get(model, 1)
        return priced(Usage(0, output, cache_write=round(prompt)), model)


@dataclass(frozen=True, slots=True)
class PacedModel(WrapperModel):
    """A model whose requests wait for the pacer. It sits out rate limits, so they use none of a run's attempts."""

    pacer: Pacer

    async def handle(self, exchange: WrappedExchange) -> None:
        if self.pacer.marks_prefix:
            exchange.request = with_marked_prefix(exchange.request)
        cached, emit = await self.pacer.first_of_its_prefix(exchange.request), exchange.emit

        def hear(event: Event) -> None:
            if isinstance(event, BlockStarted):
                cached.set()
            emit(event)

        exchange.emit = hear
        try:
            await self._forward(exchange)
        finally:
            cached.set()

    async def _forward(self, exchange: WrappedExchange) -> None:
        while True:
            try:
                async with self.pacer.slot(exchange.request):
                    await exchange.forward()
                return self.pacer.learn(exchange.request, exchange.reply().usage)
            except ModelError as error:
                if error.status != 429 or not error.passing:
                    raise
                wait = self.pacer.pause(exchange.request, error)
                if exchange.reply().usage.prompt:  # the reply had begun, so the loop must pay for it and start afresh
                    raise
                exchange.emit(Retrying(f"all runs wait {duration(wait)}. {error}", attempt=1, attempts=1, seconds=wait))
