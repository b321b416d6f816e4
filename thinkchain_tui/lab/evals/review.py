"""A report that the user is looking at in the workbench, and the evaluation that may still be adding to it."""

import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path

from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS, Plan, agree, find_suites, plan, unattended_run
from thinkchain_tui.lab.evals.revisiting import plan_rest
from thinkchain_tui.lab.formats.suites import read_suite_in_background
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey, Selection
from thinkchain_tui.lab.report.store import ReportStore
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
    problem: str = ""
    """Why the evaluation stopped short, unless the user stopped it."""
    jobs: int = JOBS
    """How many runs are made at once, here and in any rerun."""
    max_cost: Cap | None = None
    """The cap that the user gave, here and in any rerun."""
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
        with bench.unmoved():
            base = await unattended_run(bench, max_cost)
            suite = await read_suite_in_background(bench, path)
            planned = await plan(base, suite, selection, jobs)
            await agree(bench, [planned], again=_going_on(planned))
        return cls(bench, planned.report, earlier, jobs=jobs, max_cost=max_cost)._started(planned)

    async def continued(self) -> "Review":
        """The same report, with the runs that it lacks under way."""
        if not self.report.runs_left:
            raise UserError(f"Report {self.report.header.id} is complete, so there is nothing to go on with.")
        with self.bench.unmoved():
            log = await asyncio.to_thread(ReportStore(self.bench.paths).open, self.report.header.id)
            planned = await plan_rest(self.bench, await unattended_run(self.bench, self.max_cost), log, self.jobs)
            await agree(self.bench, [planned], again=_going_on(planned))
        return replace(self, report=planned.report, problem="")._started(planned)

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

    def _started(self, planned: Plan) -> "Review":
        self.evaluation, self._spent_before = planned.evaluation, self.report.spent
        self.task = self.bench.conversation.start("evaluating", lambda: self._run(planned.evaluation))
        return self

    async def _run(self, evaluation: Evaluation) -> None:
        try:
            await evaluation.run()
        except UserError as error:
            self.problem = str(error)
            raise
        finally:
            self.bench.conversation.charge(evaluation.spent)


def _going_on(planned: Plan) -> str:
    return f"/eval {planned.header.suite} --continue"
