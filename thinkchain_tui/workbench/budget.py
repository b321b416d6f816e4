"""What a run has spent, and the cap that stops it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.journal.records import Options, Reply, Usage
from thinkchain_tui.core.loop.ports import Exchange, Model
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.text.figures import dollars
from thinkchain_tui.errors import UserError


class OverBudget(UserError):
    """The cap forbids another request."""


@dataclass(slots=True)
class Budget:
    """Counts what the model costs. Several runs may share one."""

    cap: Callable[[], float]
    """In dollars, or 0 for none."""
    earlier: Usage = field(default_factory=Usage)
    """What counts against the cap from before, such as the conversation so far."""
    spent: Usage = field(default_factory=Usage)
    how_to_raise: str = "Raise it with /config spending_cap AMOUNT, then /continue."
    how_to_lift: str = "/config spending_cap 0"

    def pay(self, usage: Usage) -> None:
        if usage.prompt or usage.output:
            self.spent += usage

    def has_room(self, cost: float | None = 0.0) -> bool:
        cap, total = self.cap(), (self.earlier + self.spent).cost
        return not cap or (total is not None and cost is not None and total + cost < cap)

    def check(self, cost: float | None = 0.0) -> None:
        """Raises OverBudget if the cap forbids a request of that cost."""
        if self.has_room(cost):
            return
        if cost is None or (total := (self.earlier + self.spent).cost) is None:
            raise OverBudget(f"A model's price is unknown, so the spending cap cannot be kept. {self.how_to_lift}")
        raise OverBudget(f"Stopped at {dollars(total)}: the spending cap is {dollars(self.cap())}. {self.how_to_raise}")


@dataclass(frozen=True, slots=True)
class MeteredModel:
    """A model that is asked only within a budget, which pays for every reply, whole or not."""

    model: Model
    budget: Budget

    async def options(self) -> Options:
        return await self.model.options()

    def exchange(self, request: Request, emit: Emit) -> Exchange:
        return _MeteredExchange(self.model.exchange(request, emit), self.budget)


@dataclass(slots=True)
class _MeteredExchange:
    exchange: Exchange
    budget: Budget
    _reply: Reply | None = None

    async def complete(self) -> None:
        self.budget.check()
        try:
            await self.exchange.complete()
        finally:
            self._reply = self.exchange.reply()
            self.budget.pay(self._reply.usage)

    def reply(self) -> Reply:
        return self._reply or self.exchange.reply()
