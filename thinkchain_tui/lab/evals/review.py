"""A report that the user is looking at in the workbench, and the evaluation that may still be adding to it."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS, find_suites
from thinkchain_tui.lab.evals.request import AgreedWork, EvalRequest, prepare
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey, Selection
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(slots=True)
class Review:
    bench: Workbench
    report: Report
    earlier: Report | None = None
    """The report that it is compared with."""
    selected: RunKey | None = None
    evaluation: Evaluation | None = None
    task: asyncio.Task[Ending] | None = None
    jobs: int = JOBS
    """How many runs are made at once, here and in any rerun."""
    max_cost: Cap | None = None
    """The cap that the user gave, here and in any rerun. Once its runs have begun, the report itself keeps it."""
    _spent_before: Usage = field(default_factory=Usage)

    @classmethod
    async def begun(
        cls,
        bench: Workbench,
        path: Path,
        selection: Selection,
        earlier: Report | None = None,
        *,
        jobs: int = JOBS,
        max_cost: Cap | None = None,
    ) -> "Review":
        """A new report whose runs are under way, once the user has agreed to them."""
        request = EvalRequest([bench.paths.short(path)], selection, jobs=jobs, max_cost=max_cost)
        work = await _prepare(bench, request)
        return cls(bench, work.reports[0], earlier, jobs=jobs, max_cost=max_cost)._started(work)

    async def continued(self) -> "Review":
        """The same report, with the runs that it lacks under way."""
        header = self.report.header
        if not self.report.runs_left:
            raise UserError(f"Report {header.id} is complete, so there is nothing to go on with.")
        max_cost = None if self.evaluation else self.max_cost
        request = EvalRequest([header.suite], jobs=self.jobs, max_cost=max_cost, resume=header.id)
        work = await _prepare(self.bench, request)
        return replace(self, report=work.reports[0])._started(work)

    async def failures_again(self) -> "Review":
        if not (failed := self.report.failed_tasks):
            raise UserError("No run failed.")
        tasks = tuple(task.id for task in self.report.header.tasks if task.id in failed)
        return await self._again(replace(self.report.header.selection, tasks=tasks, tags=()), self.report)

    async def all_again(self) -> "Review":
        """The whole suite. After a rerun of failures, it is compared with the report that they came from."""
        selection = replace(self.report.header.selection, tasks=(), tags=())
        return await self._again(selection, self.earlier if self.is_rerun else self.report)

    @property
    def suite(self) -> Path:
        return find_suites(self.bench.paths, [self.report.header.suite])[0]

    @property
    def is_running(self) -> bool:
        return bool(self.task and not self.task.done())

    @property
    def is_rerun(self) -> bool:
        """Whether its tasks were chosen for having failed. Chance alone would then show a gain, so none is claimed."""
        chosen = set(self.report.header.selection.tasks)
        return bool(chosen and self.earlier and chosen <= self.earlier.failed_tasks)

    @property
    def spent(self) -> Usage:
        return self._spent_before + self.evaluation.spent if self.evaluation else self.report.spent

    @property
    def recovered(self) -> str:
        """What a rerun of failures can honestly say."""
        report, failed = self.report, self.report.failed_tasks
        unfinished = {key[0] for key in report.planned_keys if key not in report.results}
        passing = len(report.header.tasks) - len(failed | unfinished)
        return f"Of the tasks that had failed, {passing} of {len(report.header.tasks)} passed this time."

    async def _again(self, selection: Selection, earlier: Report | None) -> "Review":
        selection = replace(selection, batch=False, record=False)
        review = await Review.begun(self.bench, self.suite, selection, earlier, jobs=self.jobs, max_cost=self.max_cost)
        review.selected = self.selected
        return review

    def _started(self, work: AgreedWork) -> "Review":
        self.evaluation, self._spent_before = work.evaluations[0], self.report.spent
        self.task = self.bench.conversation.start("evaluating", work.run, spent=lambda: work.evaluations[0].spent)
        return self


async def _prepare(bench: Workbench, request: EvalRequest) -> AgreedWork:
    request = replace(request, again=f"/eval {request.suites[0]} --continue")
    preparing = partial(prepare, bench.shared, request, bench.conversation.tree.spent)
    return await bench.conversation.hold("preparing", preparing, is_stoppable=True)
