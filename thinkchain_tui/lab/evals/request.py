"""From what a user asks of their suites to reports that are ready to fill. The command, screen and API all use it."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.agreement import agree
from thinkchain_tui.lab.evals.planning import JOBS, find_suites, passed_over, plan, selected, unattended_run
from thinkchain_tui.lab.evals.regrading import plan_regrading, rest_of_regrading
from thinkchain_tui.lab.evals.revisiting import pair_up, plan_rest, unfinished
from thinkchain_tui.lab.formats.suites import read_suite_in_background
from thinkchain_tui.lab.report.report import Report, judge_together
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.lab.report.store import ReportLog, ReportStore
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.shared import Shared

Showing = Callable[[Evaluation], contextlib.AbstractContextManager[object]]


@dataclass(frozen=True, slots=True)
class EvalRequest:
    """Which runs are wanted."""

    suites: Sequence[str] = ()
    """Names or paths. None stands for all."""
    selection: Selection = field(default_factory=Selection)
    jobs: int = JOBS
    max_cost: Cap | None = None
    against: str | None = None
    """A report's id or JSON file, to compare with."""
    resume: str | None = None
    """The id of a report to finish, or empty for those of the latest command."""
    regrade: str | None = None
    """The id of a report whose runs are graded again."""
    again: str = ""
    """The command that goes on with the work, if that is not `thinkchain-tui eval`."""


@dataclass(frozen=True, slots=True)
class AgreedWork:
    """Reports that have been begun, and the work that fills them."""

    evaluations: Sequence[Evaluation]

    @property
    def reports(self) -> list[Report]:
        return [evaluation.report for evaluation in self.evaluations]

    async def run(self, showing: Showing = contextlib.nullcontext) -> None:
        """Raises UserError if it had to stop short. The reports then hold the runs that were made."""
        for evaluation in self.evaluations:
            with showing(evaluation):
                await evaluation.run()


async def prepare(shared: Shared, request: EvalRequest, spent: Usage | None = None) -> AgreedWork:
    """Checks all that it can, and asks the user. `spent` counts against the `spending_cap`. Raises UserError."""
    base = await unattended_run(shared, request.max_cost, spent)
    work = AgreedWork(await _planned(base, request))
    against = request.against or _compared_with(work.evaluations)
    earlier = _earlier(shared, against, work.reports)
    await agree(work.evaluations, request.again)
    for each in work.evaluations:
        if each.log and each.suite in earlier:
            each.log.write({"type": "against", "name": against})
    judge_together(work.reports, earlier)
    return work


def flagged_settings(shared: Shared) -> dict[str, Any]:
    """The settings that flags such as --model gave, as a report keeps them."""
    names = {"system_prompt" if name == "system_prompt_file" else name for name in shared.launch.settings}
    return {name: shared.redacted(getattr(shared.settings, name)) for name in names - {"base_url"}}


async def _planned(base: Run, request: EvalRequest) -> list[Evaluation]:
    if request.regrade:
        old = _to_regrade(base.shared, request, request.regrade)
        return [plan_regrading(base, old, request.selection.judge_model, request.jobs)]
    stopped = await asyncio.to_thread(_stopped, base.shared, request)
    if stopped and stopped[0].report.header.regrades:
        return [rest_of_regrading(base, stopped[0], request.jobs)]
    return [await plan_rest(base, log, request.jobs) for log in stopped] or await _new_plans(base, request)


async def _new_plans(base: Run, request: EvalRequest) -> list[Evaluation]:
    shared, selection = base.shared, request.selection
    if not request.suites and (left_out := await asyncio.to_thread(passed_over, shared.paths)):
        shared.emit(Alert("warning", left_out))
    suites = [await read_suite_in_background(shared, path) for path in find_suites(shared.paths, request.suites)]
    tasks = [task for suite in suites for task in suite.tasks]
    known = {"task": {task.id for task in tasks}, "tag": {tag for task in tasks for tag in task.labels.tags}}
    for kind, wanted in (("task", selection.tasks), ("tag", selection.tags)):
        if unknown := [name for name in wanted if name not in known[kind]]:
            raise UserError(f"There is no {kind} {unknown[0]} in {', '.join(suite.name for suite in suites)}.")
    if not (chosen := [suite for suite in suites if selected(suite, selection)]):
        raise UserError(f"--split {selection.split} leaves no task to run. Add tasks, or change their split.")
    return [await plan(base, suite, selection, request.jobs) for suite in chosen]


def _stopped(shared: Shared, request: EvalRequest) -> list[ReportLog]:
    if request.resume is None:
        return []
    if request.resume:
        logs = [ReportStore(shared.paths).open(request.resume)]
    else:
        logs = unfinished(shared, _suite_names(shared, request))
    default = _flat(Selection())
    for stored in (_flat(log.report.header.selection) for log in logs):
        given = {name: value for name, value in _flat(request.selection).items() if value != default.get(name)}
        if any(stored.get(name, value) != value for name, value in given.items()):
            raise UserError("A report goes on with the flags that it began with. Leave out those that differ.")
    return logs


def _flat(selection: Selection) -> dict[str, Any]:
    values = asdict(selection)
    return {f"settings.{name}": value for name, value in values.pop("settings").items()} | values


def _to_regrade(shared: Shared, request: EvalRequest, name: str) -> Report:
    old = ReportStore(shared.paths).open(name).report
    if old.header.selection.split == "test":
        raise UserError(f"Report {old.header.id} is of held-out tasks, so it kept no runs to grade again.")
    if _suite_names(shared, request) not in ([], [old.header.suite]):
        raise UserError(f"Report {old.header.id} is of {old.header.suite}. Name that suite alone, or none.")
    return old


def _compared_with(evaluations: Sequence[Evaluation]) -> str:
    """What stopped work was to be compared with. Without it, a report that is worse would pass as it went on."""
    notes = (note for each in evaluations if each.log for note in each.log.notes)
    names = [note["name"] for note in notes if note["type"] == "against"]
    return names[-1] if names else ""


def _earlier(shared: Shared, against: str, reports: Sequence[Report]) -> dict[str, Report]:
    """Found before anything is spent, so that a wrong name costs nothing."""
    if not against:
        return {}
    return pair_up(reports, ReportStore(shared.paths).earlier(against), shared.emit)


def _suite_names(shared: Shared, request: EvalRequest) -> list[str]:
    return [shared.paths.short(path) for path in find_suites(shared.paths, request.suites)] if request.suites else []
