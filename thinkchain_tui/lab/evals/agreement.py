"""The one question before an evaluation, which covers the spend and every call."""

import asyncio
import functools
import operator
from collections.abc import Sequence
from dataclasses import replace

from thinkchain_tui.core.text.figures import first_few, plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.holdout import HoldoutLog
from thinkchain_tui.lab.evals.planning import Plan
from thinkchain_tui.lab.report.results import Header
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.estimate import Estimate, last_report
from thinkchain_tui.lab.run.spending import ask_to_spend, begun_together, carry_over, save_cap
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Question

NAMES_SHOWN = 30


async def agree(plans: Sequence[Plan], again: str = "") -> None:
    """Asks, and then begins a report for each plan that has none. Raises UserError if the answer is no.

    `again` is the command that goes on with them, if that is not `thinkchain-tui eval`.
    """
    store = ReportStore(plans[0].evaluation.base.shared.paths)
    if plans[0].header.selection.asks_model:
        await _ask(store, plans, again)
    elif any(each.evaluation.access != Access() for each in plans):
        await _ask_to_replay(plans)
    for each in plans:
        if not (log := each.evaluation.log):
            each.evaluation.write_to(log := store.create(replace(_with_use(each), group=plans[0].header.id)))
        save_cap(each.evaluation.base.budget, log)


def what_runs(plans: Sequence[Plan]) -> str:
    names = list(dict.fromkeys(name for each in plans for name in each.runners))
    if not (names and (sandbox := plans[0].evaluation.sandbox)):
        return "No tool runs."
    access = functools.reduce(operator.or_, (each.evaluation.access for each in plans))
    return f"{sandbox.describe(access)}\nThese really run, with no further question: {first_few(names, NAMES_SHOWN)}."


async def _ask_to_replay(plans: Sequence[Plan]) -> None:
    """A replay costs nothing, but one that opts out of the sandbox can change real things."""
    suites = ", ".join(each.header.suite for each in plans)
    try:
        await plans[0].evaluation.base.shared.approver.require(Question(f"Replay {suites}? {what_runs(plans)}", []))
    except Denied:
        raise UserError("Not approved, so nothing was run.") from None


async def _ask(store: ReportStore, plans: Sequence[Plan], again: str) -> None:
    base, cost, which = plans[0].evaluation.base, Estimate(), "--continue"
    for each in plans:
        last = await asyncio.to_thread(last_report, store, each.header.suite)
        await asyncio.to_thread(cost.add_runs, each.evaluation, last=last)
    if log := plans[0].evaluation.log:
        which = which if plans[1:] else f"--resume {log.report.header.id}"
        carry_over(base.budget, await asyncio.to_thread(begun_together, store, log))
    runs = plural(sum(len(each.evaluation.pending) for each in plans), "run")
    purpose = f"Make {runs} of {', '.join(each.header.suite for each in plans)}"
    uses = [_holdout(each).next_use() for each in plans if each.evaluation.conceals and not each.evaluation.log]
    warning = "\n".join([*(f"{use.reach} {use.wear}" for use in uses), what_runs(plans)])
    await ask_to_spend(base, purpose, cost, warning=warning, again=again or f"thinkchain-tui eval {which}")


def _with_use(plan: Plan) -> Header:
    """The plan's header, once any use of held-out tasks has been counted."""
    header = plan.header
    if not plan.evaluation.conceals:
        return header
    use = _holdout(plan).record(header.id)
    return replace(header, allowance_share=use.share, notes=(*header.notes, use.reach, use.wear))


def _holdout(plan: Plan) -> HoldoutLog:
    return HoldoutLog(plan.evaluation.base.shared.paths, plan.evaluation.tasks)
