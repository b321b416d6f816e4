"""The model as the loop sees it, over whichever endpoint is in force."""

import asyncio
import contextlib
import gc
from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.claude.models import MODELS, ModelInfo, claude_name, describe
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.thinking import choose_options
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.journal.records import Json, Options, Reply, Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request


class Backend(Protocol):
    """The SDK's client, or the demo's script."""

    endpoint: str
    has_credentials: bool

    def events(self, request: Request) -> AsyncGenerator[list[Json], None]: ...

    async def models(self) -> dict[str, Json]: ...

    async def count_tokens(self, body: Json) -> int: ...

    async def close(self) -> None: ...


def connect(variables: Mapping[str, str], base_url: str) -> Backend:
    """Slow the first time, so it runs in a thread. Collecting garbage meanwhile would only slow it more."""
    gc.disable()
    try:
        from thinkchain_tui.claude.client import Client

        priced(Usage(), next(iter(MODELS)))  # loads the price list now, and not in the middle of a reply
        return Client(variables, base_url)
    finally:
        gc.freeze()
        gc.enable()


class Service:
    def __init__(self, open_backend: Callable[[], Backend]) -> None:
        self._open_backend = open_backend
        self._opening: asyncio.Future[Backend] | None = None
        self._retired: list[asyncio.Future[Backend]] = []
        self._listed: dict[str, Json] | None = None

    async def backend(self) -> Backend:
        if self._opening is None:
            self._opening = asyncio.ensure_future(asyncio.to_thread(self._open_backend))
        return await asyncio.shield(self._opening)

    @property
    def lacks_credentials(self) -> bool:
        """False for as long as that is not known."""
        opening = self._opening
        is_open = opening and opening.done() and not opening.cancelled() and not opening.exception()
        return bool(is_open and opening and not opening.result().has_credentials)

    def reset(self) -> None:
        """The key or the endpoint has changed. A reply that is arriving finishes on the old connection."""
        self._retired += [self._opening] if self._opening else []
        self._opening, self._listed = None, None

    async def list_models(self) -> list[str]:
        self._listed = await (await self.backend()).models()
        return [name for name, listed in self._listed.items() if listed.get("lifecycle") != "retired"]

    def describe(self, model: str) -> ModelInfo:
        return describe(model, (self._listed or {}).get(model))

    def model(self, settings: Callable[[], Settings]) -> "ServedModel":
        return ServedModel(self, settings)

    async def learn_about(self, model: str) -> None:
        """Ask the endpoint, once, about a Claude that is newer than our table."""
        if self._listed is None and claude_name(model) not in ("", *MODELS):
            self._listed = {}
            with contextlib.suppress(ModelError):
                await self.list_models()

    async def close(self) -> None:
        self.reset()
        for opening in self._retired:
            if opening.done() and not opening.cancelled() and not opening.exception():
                await opening.result().close()


@dataclass(frozen=True, slots=True)
class ServedModel:
    service: Service
    settings: Callable[[], Settings]

    async def options(self) -> Options:
        await self.service.backend()
        settings = self.settings()
        await self.service.learn_about(settings.model)
        return choose_options(settings, self.service.describe(settings.model))[0]

    def exchange(self, request: Request, emit: Emit) -> "StreamedExchange":
        return StreamedExchange(self.service, request, Accumulator(request.options, emit))


@dataclass(frozen=True, slots=True)
class StreamedExchange:
    service: Service
    request: Request
    accumulator: Accumulator

    async def complete(self) -> None:
        backend = await self.service.backend()
        try:
            async with contextlib.aclosing(backend.events(self.request)) as batches:
                async for batch in batches:
                    for event in batch:
                        self.accumulator.feed(event)
        except ModelError:
            if not self.accumulator.finished:
                raise
        if not self.accumulator.finished:
            raise ModelError("The connection closed before the reply was complete.", passing=True)

    def reply(self) -> Reply:
        return self.accumulator.reply()
