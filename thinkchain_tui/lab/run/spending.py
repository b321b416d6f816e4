"""The question that comes before the lab spends anything, and the cap that the work then keeps to."""

import dataclasses
import itertools
from collections.abc import Sequence

from thinkchain_tui import toolkit
from thinkchain_tui.claude.prices import FREE_MODEL
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text import figures
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.store import ReportLog, ReportStore
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Nobody, Question
from thinkchain_tui.workbench.budget import AMOUNT, NOTHING, Budget, Cap
from thinkchain_tui.workbench.run import Run

AFRESH = f"Run it again with --max-cost {AMOUNT}"


async def ask_to_spend(
    run: Run, purpose: str, estimate: Estimate, *, warning: str = "", again: str = "", may_be_done: bool = False
) -> None:
    """Caps the run's budget, unless it has a cap. Raises UserError unless the user agrees.

    Each line of `warning` is a paragraph.
    `again` is the command that goes on with the work. Work that `may_be_done` is not refused for a cap already reached.
    """
    budget, is_free = run.budget, run.settings.model == FREE_MODEL
    going_on = f"To go on: {again} --max-cost {AMOUNT}" if again else AFRESH
    budget.advice = going_on if budget.earlier.prompt else AFRESH  # until it has begun, there is nothing to go on with
    raised_from = "" if is_free else _settle_cap(run, budget.earlier + estimate.usage)
    if not may_be_done:
        budget.check(dataclasses.replace(NOTHING, cost=None) if estimate.usage.cost is None else NOTHING)
    budget.advice, usage = going_on, estimate.usage
    cost = "free" if is_free else "price unknown" if usage.cost is None else f"about {figures.dollars(usage.cost)}"
    basis = "going by the last report" if estimate.is_from_report else "before any saving from the cache"
    facts = {
        "Requests": estimate.requests,
        "Tokens": f"about {figures.tokens(usage.prompt)} in, {figures.tokens(usage.output)} out",
        "Cost": f"{cost}, {basis}" if usage.cost and not is_free else cost,
    }
    figures_shown = [figures.plural(estimate.requests, "request"), cost]
    if budget.cap:
        cap = budget.cap.describe(budget.earlier + usage)
        figures_shown.append(f"raising the cap from {raised_from} to {cap}" if raised_from else f"capped at {cap}")
        facts["Cap"] = _with_what_counts(f"raised from {raised_from} to {cap}" if raised_from else cap, budget)
    text = f"{purpose} ({', '.join(figures_shown)})? {' '.join(warning.splitlines())}".strip()
    details = [toolkit.fields(facts), *map(toolkit.text, warning.splitlines())]
    try:
        await run.shared.approver.require(Question(text, details, short_text=f"{purpose}?"))
    except Denied:
        raise UserError("Not approved, so no request was sent.") from None


def save_cap(budget: Budget, log: ReportLog) -> None:
    """Notes the cap, for `carry_over`."""
    log.write({"type": "cap", "cap": dataclasses.asdict(budget.cap)})


def carry_over(budget: Budget, logs: Sequence[ReportLog]) -> None:
    """Makes the cap cover work that goes on: what it has spent counts, and its cap stays unless a new one is given."""
    budget.earlier = sum((log.report.spent for log in logs if log.report.spent.prompt), NOTHING)
    saved = [Cap(**note["cap"]) for log in logs for note in log.notes if note["type"] == "cap"]
    if saved and not budget.cap:
        budget.cap, budget.cap_is_kept = saved[-1], True


def begun_together(store: ReportStore, log: ReportLog) -> list[ReportLog]:
    """The reports that one command began, and so share a cap. The given one comes last."""
    header = log.report.header
    since = itertools.takewhile(lambda other: other.report.header.id[:15] >= header.group[:15], store.logs())
    return [*(other for other in since if other.report.header.group == header.group and other.path != log.path), log]


def _settle_cap(run: Run, whole: Usage) -> str:
    """Gives the work the default cap if it has none. Returns the old cap, if a person is to be asked to raise it."""
    budget, shared, old = run.budget, run.shared, run.budget.cap
    is_person_asked = not shared.launch.approve_all and not isinstance(shared.user_prompts, Nobody)
    if old and not (budget.cap_is_kept and is_person_asked and not old.allows(whole)):
        return ""
    budget.cap = Cap.above(whole)
    return old.describe(whole) if old else ""


def _with_what_counts(cap: str, budget: Budget) -> str:
    spent = budget.earlier
    so_far = figures.tokens(spent.prompt + spent.output) if spent.cost is None else figures.dollars(spent.cost)
    parts = [f"{cap}, with {so_far} spent so far." if spent.prompt else f"{cap}.", "--max-cost sets another."]
    parts += [f"spending_cap ({figures.dollars(each.dollars)}) holds too." for each in budget.caps[1:]]
    return " ".join(parts)
