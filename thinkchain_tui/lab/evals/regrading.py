"""Grades a report's saved runs by today's suite, as a new report. Only a judge's new statements cost anything."""

import asyncio
import time
from dataclasses import dataclass, replace

from thinkchain_tui.core.digests import digest
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import outline
from thinkchain_tui.lab.evals.revisiting import conversation_of, suite_of
from thinkchain_tui.lab.graders.saved_run import GradingError
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Header, RunResult
from thinkchain_tui.lab.report.store import ReportLog, ReportStore, claimed, new_id
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.grading import grade
from thinkchain_tui.lab.run.performance import Performance
from thinkchain_tui.lab.run.side_models import SideModel
from thinkchain_tui.lab.run.spending import ask_to_spend, carry_over, save_cap
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(slots=True)
class Regrading:
    """The work of grading one report again."""

    bench: Workbench
    old: Report
    tasks: dict[str, Task]
    """By id, today's tasks that still have the prompt which the old report ran."""
    judge: SideModel
    header: Header
    log: ReportLog | None = None

    @classmethod
    def of(cls, bench: Workbench, base: Run, old: Report, judge_model: str = "") -> "Regrading":
        suite, asked = suite_of(bench, old), {task.id: task.prompt for task in old.header.tasks}
        tasks = {task.id: task for task in suite.tasks if outline(task).prompt == asked.get(task.id)}
        if not any(run.task in tasks for run in old.runs):
            raise UserError(f"{suite.name} no longer has any task of report {old.header.id}.")
        judge_model, note = judge_model or old.header.selection.judge_model, _note(old, len(asked) - len(tasks))
        header = replace(
            old.header,
            id=(name := new_id()),
            group=name,
            started=time.time(),
            tasks=tuple(map(outline, tasks.values())),
            pass_rate=suite.pass_rate,
            selection=replace(old.header.selection, judge_model=judge_model),
            fingerprint=digest(tasks=tasks),
            notes=(*old.header.notes, note),
            regrades=old.header.id,
        )
        return cls(bench, old, tasks, SideModel(base, judge_model), header)

    @classmethod
    def rest_of(cls, bench: Workbench, base: Run, log: ReportLog) -> "Regrading":
        """The runs that a stopped regrading lacks, and those that it could not grade."""
        header = log.report.header
        again = cls.of(bench, base, ReportStore(bench.paths).open(header.regrades).report, header.selection.judge_model)
        if again.header.fingerprint != header.fingerprint:
            raise UserError(
                f"{header.suite} has changed since report {header.id} began, and one suite must grade all its runs. "
                f"Put that back, or begin again with --regrade {header.regrades}."
            )
        again.header, again.log = header, log
        if not any(run.evidence.has_ended for run in again.pending):
            raise UserError(
                f"Report {header.id} has graded every run that report {header.regrades} finished. "
                f"--resume {header.regrades} makes any that it lacks."
            )
        return again

    @property
    def report(self) -> Report:
        return self.log.report if self.log else Report(self.header)

    @property
    def pending(self) -> list[RunResult]:
        graded = {key for key, run in self.report.results.items() if run.status != "error"}
        return [run for run in self.old.runs if run.task in self.tasks and run.key not in graded]

    async def agree(self) -> None:
        """Asks before the judge is paid, if it will be. Then begins the new report, unless it has begun."""
        cost = Estimate()
        for run in (run for run in self.pending if run.evidence.has_ended):
            new = set(self.tasks[run.task].statements) - run.evidence.judgements.keys()
            cost.add(self.judge.name, len(new), run.usage.output + 1000)
        base = self.judge.run
        carry_over(base.budget, [self.log] if self.log else [])
        if cost.requests:
            again = f"thinkchain-tui eval --resume {self.header.id}"
            await ask_to_spend(base, "Have the judge check the new statements", cost, again=again)
        self.log = self.log or ReportStore(self.bench.paths).create(self.header)
        save_cap(base.budget, self.log)

    async def run(self) -> None:
        assert self.log
        budget = self.judge.run.budget
        with claimed(self.log.path):
            try:
                for run in self.pending:
                    self.log.add(await self._graded(run) if run.evidence.has_ended else run, budget.spent)
            finally:
                self.log.add(None, budget.spent)  # the judge may have begun on a run that was stopped

    async def _graded(self, run: RunResult) -> RunResult:
        performance, fault = Performance(self.tasks[run.task], conversation_of(self.bench, run)), ""
        performance.evidence = run.evidence
        try:
            await performance.consult(self.judge)
        except GradingError as error:
            fault = str(error)
        graded = await asyncio.to_thread(grade, run.key, performance, self.header.model, fault)
        return replace(graded, conversation=run.conversation, seconds=run.seconds)


def _note(old: Report, gone: int) -> str:
    left_out = f" {gone} of its tasks are left out, since the suite has dropped them or changed their prompts."
    return f"The runs of report {old.header.id}, graded again.{left_out if gone else ''}"
