"""What an evaluation would cost, and the question that comes before it."""

import dataclasses
from dataclasses import dataclass, field

from thinkchain_tui import toolkit
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.text import figures
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.rounds import SHARE, TYPICAL_OUTPUT
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.run import Run

TYPICAL_TURNS = 3
"""Of a simulated user."""


@dataclass(slots=True)
class Estimate:
    """A running total of the requests that some work will make, and their likely cost."""

    requests: int = 0
    usage: Usage = field(default_factory=Usage)
    share: float = 1.0
    """The part of the list price that is paid for what is added next."""

    def add(self, model: str, requests: int, prompt: int, output: int = TYPICAL_OUTPUT) -> "Estimate":
        if requests:
            each = priced(Usage(prompt, output), model)  # one by one, since a long prompt may have a higher rate
            cost = None if each.cost is None else each.cost * requests * self.share
            self.requests += requests
            self.usage += dataclasses.replace(Usage(prompt * requests, output * requests), cost=cost)
        return self

    def add_runs(self, evaluation: Evaluation, times: int = 1) -> "Estimate":
        """Adds the runs that it has yet to make, supposing that each takes the shortest way."""
        setups: dict[str, int] = {}
        self.share = SHARE if evaluation.in_batches else 1.0
        for job in evaluation.pending:
            task, run = job.task, job.variant.applied_to(evaluation.base, job.task)
            settings, messages = run.settings, History([*task.opening, *task.steps]).messages
            if (key := repr((job.variant.name, task.tools, task.settings))) not in setups:
                setup = run.tools.loaded.offer().setup
                entries = [spec.entry for spec in setup.tools.values() if not spec.is_deferred]
                setups[key] = estimate_tokens([setup.system, entries], settings.model)
            turns, steps = _length(task)
            prompt = estimate_tokens(messages, settings.model) + TYPICAL_OUTPUT * (steps - 1) // 2
            self.add(settings.model, times * steps, setups[key] + prompt)
            self.add(settings.agent_model or settings.model, times * turns if settings.think_first else 0, prompt)
            self.add(
                evaluation.user_model or evaluation.base.settings.model, times * (turns + 1) if task.user else 0, prompt
            )
            self.add(evaluation.judge_model or evaluation.base.settings.model, times * len(task.statements), 2 * prompt)
        return self


async def ask_to_spend(run: Run, purpose: str, estimate: Estimate, warning: str = "") -> None:
    """Raises UserError unless the user agrees."""
    run.budget.check()
    usage, requests = estimate.usage, figures.plural(estimate.requests, "request")
    cost = "price unknown" if usage.cost is None else f"about {figures.dollars(usage.cost)}"
    cost = "free" if run.shared.launch.demo else cost
    facts = {
        "Requests": estimate.requests,
        "Tokens": f"about {figures.tokens(usage.input)} in, {figures.tokens(usage.output)} out",
        "Cost": f"{cost}, before any saving from the cache" if usage.cost else cost,
    }
    text = f"{purpose} ({requests}, {cost})? {warning}".strip()
    try:
        await run.shared.approver.require(Question(text, [toolkit.fields(facts)]))
    except Denied:
        raise UserError("Not approved, so no request was sent.") from None


def _length(task: Task) -> tuple[int, int]:
    """How many turns and requests a run of it is likely to take."""
    turns = TYPICAL_TURNS if task.user else 1 + len(task.later_turns)
    if task.stops_at_first_call:
        return turns, turns
    return turns, turns + (1 if task.expected is None else len(task.expected))
