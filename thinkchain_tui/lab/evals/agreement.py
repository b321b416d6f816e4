"""The one question before an evaluation, which covers the spend and every call."""

import asyncio
import functools
import operator
from collections.abc import Sequence
from dataclasses import replace

from thinkchain_tui.core.text.figures import first_few, plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.holdout import HoldoutLog
from thinkchain_tui.lab.evals.preflight import runners
from thinkchain_tui.lab.evals.regrading import judging_cost
from thinkchain_tui.lab.report.results import Header
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.estimate import Estimate, last_report
from thinkchain_tui.lab.run.spending import ask_to_spend, begun_together, carry_over, save_cap
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Question

NAMES_SHOWN = 30


async def agree(evaluations: Sequence[Evaluation], again: str = "") -> None:
    """Asks, and then begins a report for each that has none. Raises UserError if the answer is no.

    `again` is the command that goes on with them, if that is not `thinkchain-tui eval`.
    """
    store, first = ReportStore(evaluations[0].base.shared.paths), evaluations[0].report.header
    if first.regrades:
        await _ask_to_regrade(evaluations[0], again)
    elif first.selection.asks_model:
        await _ask(store, evaluations, again)
    elif any(each.access != Access() for each in evaluations):
        await _ask_to_replay(evaluations)
    for each in evaluations:
        if not (log := each.log):
            each.write_to(log := store.create(replace(_with_use(each), group=first.id)))
        save_cap(each.base.budget, log)


def what_runs(evaluations: Sequence[Evaluation]) -> str:
    names = list(dict.fromkeys(name for each in evaluations for name in runners(each)))
    if not (names and (sandbox := evaluations[0].sandbox)):
        return "No tool runs."
    access = functools.reduce(operator.or_, (each.access for each in evaluations))
    return f"{sandbox.describe(access)}\nThese really run, with no further question: {first_few(names, NAMES_SHOWN)}."


async def _ask_to_regrade(regrading: Evaluation, again: str) -> None:
    """Only a judge costs anything."""
    carry_over(regrading.base.budget, [regrading.log] if regrading.log else [])
    if (cost := judging_cost(regrading)).requests:
        again = again or f"thinkchain-tui eval --resume {regrading.report.header.id}"
        await ask_to_spend(regrading.base, "Have the judge check the new statements", cost, again=again)


async def _ask_to_replay(evaluations: Sequence[Evaluation]) -> None:
    """A replay costs nothing, but one that opts out of the sandbox can change real things."""
    suites = ", ".join(each.suite for each in evaluations)
    try:
        await evaluations[0].base.shared.approver.require(Question(f"Replay {suites}? {what_runs(evaluations)}", []))
    except Denied:
        raise UserError("Not approved, so nothing was run.") from None


async def _ask(store: ReportStore, evaluations: Sequence[Evaluation], again: str) -> None:
    base, cost, which = evaluations[0].base, Estimate(), "--continue"
    for each in evaluations:
        last = await asyncio.to_thread(last_report, store, each.suite)
        await asyncio.to_thread(cost.add_runs, each, last=last)
    if log := evaluations[0].log:
        which = which if evaluations[1:] else f"--resume {log.report.header.id}"
        carry_over(base.budget, await asyncio.to_thread(begun_together, store, log))
    runs = plural(sum(len(each.pending) for each in evaluations), "run")
    purpose = f"Make {runs} of {', '.join(each.suite for each in evaluations)}"
    uses = [_holdout(each).next_use() for each in evaluations if each.conceals and not each.log]
    warning = "\n".join([*(f"{use.reach} {use.wear}" for use in uses), what_runs(evaluations)])
    await ask_to_spend(base, purpose, cost, warning=warning, again=again or f"thinkchain-tui eval {which}")


def _with_use(evaluation: Evaluation) -> Header:
    """Its header, once any use of held-out tasks has been counted."""
    header = evaluation.report.header
    if not evaluation.conceals:
        return header
    use = _holdout(evaluation).record(header.id)
    return replace(header, allowance_share=use.share, notes=(*header.notes, use.reach, use.wear))


def _holdout(evaluation: Evaluation) -> HoldoutLog:
    return HoldoutLog(evaluation.base.shared.paths, evaluation.tasks)
