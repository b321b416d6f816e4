"""The one way to put something between the loop and a model: a cap, a pause, a batch, a recording."""

from dataclasses import dataclass

from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.journal.records import Options, Reply
from thinkchain_tui.core.loop.ports import Model
from thinkchain_tui.core.request.building import Request


@dataclass(frozen=True, slots=True)
class WrapperModel:
    """A model that passes each request on to another. A subclass overrides `handle`."""

    wrapped: Model

    async def options(self) -> Options:
        return await self.wrapped.options()

    def exchange(self, request: Request, emit: Emit) -> "WrappedExchange":
        return WrappedExchange(self, request, emit)

    async def handle(self, exchange: "WrappedExchange") -> None:
        """Forwards the request, changed or not, or else sets the exchange's `answer`. Raises ModelError."""
        await exchange.forward()


@dataclass(slots=True)
class WrappedExchange:
    """One request in a wrapper's hands. It may replace `request` and `emit` before it forwards them."""

    model: WrapperModel
    request: Request
    emit: Emit
    answer: Reply | None = None

    async def complete(self) -> None:
        await self.model.handle(self)

    async def forward(self) -> None:
        """Asks the wrapped model, and keeps as much as arrives."""
        inner = self.model.wrapped.exchange(self.request, self.emit)
        try:
            await inner.complete()
        finally:
            self.answer = inner.reply()

    def reply(self) -> Reply:
        return self.answer or Reply(self.request.options, (), None, 0, 0)
