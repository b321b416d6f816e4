"""The model as the loop sees it, over whichever endpoint is in force."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from thinkchain_tui.claude.connection import Connection
from thinkchain_tui.claude.gathering import Gathering
from thinkchain_tui.claude.models import MODELS, ModelInfo, claude_name, describe, retirement
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.thinking import choose_options
from thinkchain_tui.config.platforms import Platform
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Json, Options, Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request

if TYPE_CHECKING:
    from thinkchain_tui.claude.exchange import Chunks, StreamedExchange


class Backend(Protocol):
    """The SDK's client, or the demo's script."""

    endpoint: str
    has_credentials: bool

    def events(self, request: Request) -> Chunks: ...

    async def models(self) -> dict[str, Json]: ...

    async def count_tokens(self, body: Json) -> int: ...

    async def close(self) -> None: ...


def connect(connection: Connection) -> Backend:
    """Open the SDK's client. That is slow the first time, and collecting garbage meanwhile would slow it more."""
    gc.disable()
    try:
        from thinkchain_tui.claude.transport.client import Client

        priced(Usage(), next(iter(MODELS)))  # loads the price list now, and not in the middle of a reply
        return Client(connection)
    finally:
        gc.freeze()
        gc.enable()


class Service:
    """Opens the client when it is first needed, and knows what the platform's models accept."""

    def __init__(self, connection: Connection, emit: Emit, open_backend: Callable[[], Backend] | None = None) -> None:
        self.connection, self._emit = connection, emit
        self._open_backend = open_backend or (lambda: connect(self.connection))
        self.gathering = Gathering()
        self._next_mention = 0.0
        self._opening: asyncio.Future[Backend] | None = None
        self._retired: list[asyncio.Future[Backend]] = []
        self._listed: dict[str, Json] | None = None
        self._described: dict[str, ModelInfo] = {}

    def open(self) -> asyncio.Future[Backend]:
        """Begin to open the client in a thread, unless that has begun."""
        if self._opening is None:
            self._opening = asyncio.ensure_future(asyncio.to_thread(self._open_backend))
        return self._opening

    async def backend(self) -> Backend:
        return await asyncio.shield(self.open())

    @property
    def lacks_credentials(self) -> bool:
        """False for as long as that is not known."""
        backend = _if_open(self._opening)
        return backend is not None and not backend.has_credentials

    @property
    def platform(self) -> Platform:
        return self.connection.platform

    def follow(self, connection: Connection) -> None:
        """Use this connection from now on. A reply that is arriving finishes on the old one."""
        if connection != self.connection:
            self.connection = connection
            self._retire()

    async def list_models(self) -> list[str]:
        self._listed = await (await self.backend()).models()
        self._described.clear()
        return [name for name, listed in self._listed.items() if listed.get("lifecycle") != "retired"]

    def describe(self, model: str) -> ModelInfo:
        """What the model accepts on this platform. It is asked several times a step, so the answer is kept."""
        if model not in self._described:
            self._described[model] = self._describe(model)
        return self._described[model]

    def _describe(self, model: str) -> ModelInfo:
        model, platform = self.connection.model_id(model), self.platform
        info = describe(model, (self._listed or {}).get(model), is_claude=platform.is_cloud)
        return replace(
            info,
            takes_changes=info.takes_changes and platform.has("inline_tools"),
            takes_references=info.takes_changes and not platform.has("inline_tools"),
            compacts=info.compacts and platform.has("compaction"),
            deprecation="" if platform.is_cloud else info.deprecation,
        )

    def options(self, settings: Settings) -> tuple[Options, str]:
        """What a request would use, and a sentence if the model is retired or cannot follow the settings."""
        model = self.connection.model_id(settings.model)
        resolved = settings if model == settings.model else replace(settings, model=model)
        options, note = choose_options(resolved, self.describe(settings.model))
        return options, self.retirement(model) or note

    def retirement(self, model: str) -> str:
        """A message if the model is known to be retired here. A cloud has its own dates, so only it can say."""
        return "" if self.platform.is_cloud else retirement(model)

    def model(self, settings: Callable[[], Settings]) -> ServedModel:
        return ServedModel(self, settings)

    async def learn_about(self, model: str) -> None:
        """Ask the endpoint, once, about a Claude that is newer than our table."""
        if self._listed is None and claude_name(model) not in ("", *MODELS):
            self._listed = {}
            with contextlib.suppress(ModelError):
                await self.list_models()

    async def close(self) -> None:
        self._retire()
        for backend in filter(None, map(_if_open, self._retired)):
            await backend.close()

    def mention_silence(self, seconds: float, limit: float) -> None:
        """Tell the user that a reply has stalled, once for all the replies that stall together."""
        if (now := time.monotonic()) >= self._next_mention:
            self._next_mention = now + seconds
            advice = f"The request is sent again if the server is silent for {limit / 60:g} minutes."
            self._emit(Alert("warning", f"Nothing has come from the model for {seconds:g} seconds. {advice}"))

    def _retire(self) -> None:
        self._retired += [self._opening] if self._opening else []
        self._opening, self._listed = None, None
        self._described.clear()


def _if_open(opening: asyncio.Future[Backend] | None) -> Backend | None:
    is_open = opening and opening.done() and not opening.cancelled() and not opening.exception()
    return opening.result() if opening and is_open else None


@dataclass(frozen=True, slots=True)
class ServedModel:
    """The model that some settings ask for."""

    service: Service
    settings: Callable[[], Settings]

    async def options(self) -> Options:
        await self.service.backend()
        settings = self.settings()
        await self.service.learn_about(settings.model)
        return self.service.options(settings)[0]

    def exchange(self, request: Request, emit: Emit) -> StreamedExchange:
        from thinkchain_tui.claude.accumulator import Accumulator
        from thinkchain_tui.claude.exchange import StreamedExchange

        async def send() -> Chunks:
            return (await self.service.backend()).events(request)

        accumulator = Accumulator(request.options, emit)
        return StreamedExchange(send, accumulator, self.service.mention_silence, self.service.gathering)
