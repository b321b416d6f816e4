"""Asking before a batch of requests, and keeping it under the cap."""

import dataclasses
from dataclasses import dataclass, field

from thinkchain_tui import toolkit
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text import figures
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.workbench import Workbench

TYPICAL_OUTPUT = 400


@dataclass(slots=True)
class Estimate:
    requests: int = 0
    usage: Usage = field(default_factory=Usage)

    def add(self, model: str, requests: int, prompt: int, output: int = TYPICAL_OUTPUT) -> "Estimate":
        each = priced(Usage(prompt, output), model)  # one by one, since a long prompt may have a higher rate
        cost = None if each.cost is None else each.cost * requests
        self.requests += requests
        self.usage += dataclasses.replace(Usage(prompt * requests, output * requests), cost=cost)
        return self


@dataclass(slots=True)
class Purse:
    """What was spent that the conversation has not saved."""

    bench: Workbench
    spent: Usage = field(default_factory=Usage)

    def check(self) -> None:
        if self.spent.cost is None and self.bench.settings.spending_cap:
            raise UserError("The model's price is unknown, so the spending cap cannot be kept. /config spending_cap 0")
        dataclasses.replace(self.bench.run().budget, spent=self.spent).check()

    async def ask_for(self, purpose: str, estimate: Estimate) -> None:
        self.check()
        usage, requests = estimate.usage, figures.plural(estimate.requests, "request")
        cost = "price unknown" if usage.cost is None else f"about {figures.dollars(usage.cost)}"
        cost = "free" if self.bench.launch.demo else cost
        facts = {
            "Requests": estimate.requests,
            "Tokens": f"about {figures.tokens(usage.input)} in, {figures.tokens(usage.output)} out",
            "Cost": f"{cost}, before any saving from the cache" if usage.cost else cost,
        }
        try:
            await self.bench.shared.approver.require(
                Question(f"{purpose} ({requests}, {cost})?", [toolkit.fields(facts)])
            )
        except Denied:
            raise UserError("Not approved, so no request was sent.") from None
