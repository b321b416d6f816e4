"""What a run has spent, and the caps that stop it."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.text import figures
from thinkchain_tui.errors import UserError

NOTHING = Usage()
HEADROOM = 3
"""A default cap is this many times the estimate, and the advice at a cap names this many times what was needed."""
LEAST_DOLLARS, LEAST_TOKENS = 5.0, 2_000_000
AMOUNT = "{amount}"
"""In a budget's advice, this stands for a cap that has room to go on."""
_TYPED_CAP = re.compile(r"\$?(?P<dollars>\d*\.?\d+(?:e-?\d)?|\d+\.)|(?P<tokens>\d*\.?\d+)(?P<unit>[km])")


class OverBudget(UserError):
    """The cap forbids another request."""


@dataclass(frozen=True, slots=True)
class Cap:
    """A limit on spending. With both amounts, the tokens count only where the price is unknown."""

    dollars: float = 0.0
    tokens: int = 0
    is_default: bool = False
    """Nobody chose it, so it is not worth slowing the work to keep it to the cent."""

    @classmethod
    def above(cls, estimate: Usage) -> "Cap":
        """The default for work with that estimate."""
        dollars = max(HEADROOM * (estimate.cost or 0.0), LEAST_DOLLARS)
        return cls(dollars, max(HEADROOM * estimate.tokens, LEAST_TOKENS), is_default=True)

    @classmethod
    def parse(cls, text: str) -> "Cap":
        """Reads the value of --max-cost. Raises UserError."""
        cap = cls()
        if len(text) < 30 and (found := _TYPED_CAP.fullmatch(text.strip().lower())):
            scale = 1000 if found["unit"] == "k" else 1_000_000
            cap = cls(float(found["dollars"] or 0), round(float(found["tokens"] or 0) * scale))
        if not cap:
            raise UserError("--max-cost takes dollars above 0, such as 2.50, or tokens, such as 500k or 2M.")
        return cap

    def __bool__(self) -> bool:
        return bool(self.dollars or self.tokens)

    def allows(self, total: Usage) -> bool:
        if self.dollars and total.cost is not None:
            return total.cost < self.dollars
        return total.tokens < self.tokens or not self

    def counts_tokens(self, total: Usage) -> bool:
        return total.cost is None or not self.dollars

    def describe(self, total: Usage) -> str:
        """The cap, in the unit that applies to that spending."""
        if self.tokens and self.counts_tokens(total):
            return f"{figures.tokens(self.tokens)} tokens"
        return figures.dollars(self.dollars)


@dataclass(slots=True)
class Budget:
    """Counts what the model costs. Several runs may share one, and it may be part of a larger one."""

    read_setting: Callable[[], float] = lambda: 0.0
    """The `spending_cap` in force, for a conversation's budget."""
    earlier: Usage = NOTHING
    """What counts against the cap from before, such as the conversation so far."""
    cap: Cap = field(default_factory=Cap)
    """For the budget of one piece of work."""
    cap_is_kept: bool = False
    """Whether it stays from when the work began, and was not given anew."""
    parent: "Budget | None" = None
    """It pays for all that this one does, and its cap holds too."""
    spent: Usage = NOTHING
    held_back: Usage = NOTHING
    """Room to leave under every cap, for work that comes later."""
    advice: str = "Raise it with /config spending_cap AMOUNT, then /continue."

    @property
    def caps(self) -> list[Cap]:
        """All that are in force, innermost first."""
        return [cap for budget in self._chain() if (cap := budget._own_cap)]

    def pay(self, usage: Usage) -> None:
        if usage.tokens:
            for budget in self._chain():
                budget.spent += usage

    def has_room(self, request: Usage = NOTHING) -> bool:
        return not self._refusal(request)

    def check(self, request: Usage = NOTHING) -> None:
        """Raises OverBudget if a cap forbids a request that uses so much."""
        if refusal := self._refusal(request):
            raise OverBudget(refusal)

    @property
    def _own_cap(self) -> Cap:
        return self.cap or Cap(self.read_setting())

    def _chain(self) -> Iterator["Budget"]:
        yield self
        if self.parent:
            yield from self.parent._chain()

    def _refusal(self, more: Usage) -> str:
        for budget in self._chain():
            more += budget.held_back
            total = budget.earlier + budget.spent
            if not budget._own_cap.allows(total + more):
                return budget._explain(total, needed=total + more)
        return ""

    def _explain(self, total: Usage, needed: Usage) -> str:
        cap = self._own_cap
        if cap.counts_tokens(needed):
            spent = f"{figures.tokens(total.tokens)} tokens"
            enough = f"{math.ceil(max(HEADROOM * needed.tokens, LEAST_TOKENS) / 1e6)}M"
        else:
            spent = figures.dollars(total.cost)
            enough = str(math.ceil(HEADROOM * max(needed.cost or 0.0, cap.dollars)))
        advice = self.advice.replace(AMOUNT, enough)
        if needed.cost is None and not cap.tokens:
            advice = advice if self.cap else "Lift it with /config spending_cap 0."
            return f"A model's price is unknown, so a spending cap in dollars cannot be kept. {advice}"
        kept = ", and part of it is kept for later work" if self.held_back.prompt else ""
        return f"Stopped at {spent}: the spending cap is {cap.describe(needed)}{kept}. {advice}"


@dataclass(frozen=True, slots=True)
class MeteredModel(WrapperModel):
    """A model that is asked only within a budget, which pays for every reply, whole or not."""

    budget: Budget

    async def handle(self, exchange: WrappedExchange) -> None:
        self.budget.check()
        try:
            await exchange.forward()
        finally:
            self.budget.pay(exchange.reply().usage)
