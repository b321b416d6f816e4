"""Grades a report's saved runs by today's suite, as a new report. Only a judge's new statements cost anything."""

import asyncio
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.revisiting import conversation_of, suite_of
from thinkchain_tui.lab.graders.judge import unjudged
from thinkchain_tui.lab.graders.saved_run import Evidence, GradingError
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Header, RunResult, TaskOutline
from thinkchain_tui.lab.report.store import ReportLog, ReportStore, claimed, new_id
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.grading import gather_evidence, grade
from thinkchain_tui.lab.run.spending import ask_to_spend, carry_over, save_cap
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.side_models import SideModel
from thinkchain_tui.workbench.run import Run

CHANGED = "The task's prompt, workspace, setup or mocks have changed since this run. Run it again."


@dataclass
class Regrading:
    """The work of grading one report again."""

    old: Report
    tasks: dict[str, Task]
    """By id, those of today's tasks that the old report ran."""
    judge: SideModel
    header: Header
    log: ReportLog | None = None

    @classmethod
    def of(cls, base: Run, old: Report, judge_model: str = "") -> "Regrading":
        suite, ran = suite_of(base.shared, old), {task.id for task in old.header.tasks}
        tasks = {task.id: task for task in suite.tasks if task.id in ran}
        if not any(run.task in tasks for run in old.runs):
            raise UserError(f"{suite.name} no longer has any task of report {old.header.id}.")
        judge_model = judge_model or _judge_of(old)
        header = replace(
            old.header,
            id=(name := new_id()),
            group=name,
            started=time.time(),
            tasks=tuple(map(Task.outline, tasks.values())),
            pass_rate=suite.pass_rate,
            selection=replace(old.header.selection, judge_model=judge_model),
            fingerprint=digest(tasks=tasks),
            notes=(*old.header.notes, *_notes(old, tasks.values())),
            regrades=old.header.id,
        )
        return cls(old, tasks, SideModel(base, judge_model), header)

    @classmethod
    def rest_of(cls, base: Run, log: ReportLog) -> "Regrading":
        """The runs that a stopped regrading lacks, and those that it could not grade."""
        header = log.report.header
        again = cls.of(base, ReportStore(base.shared.paths).open(header.regrades).report, header.selection.judge_model)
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
            new = unjudged(self.tasks[run.task].statements, self._evidence(run), self.judge.name)
            cost.add(self.judge.name, len(new), run.usage.output + 1000)
        base = self.judge.run
        carry_over(base.budget, [self.log] if self.log else [])
        if cost.requests:
            again = f"thinkchain-tui eval --resume {self.header.id}"
            await ask_to_spend(base, "Have the judge check the new statements", cost, again=again)
        self.log = self.log or ReportStore(base.shared.paths).create(self.header)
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

    async def _graded(self, old: RunResult) -> RunResult:
        task, base = self.tasks[old.task], self.judge.run
        run = TaskRun(
            conversation_of(base.shared, old),
            base=base.with_settings(replace(base.settings, model=self.header.model or base.settings.model)),
            judge=self.judge,
            user=self.judge,
            named=task.named,
            evidence=self._evidence(old),
        )
        fault = ""
        if not _asks_the_same(task, self._outlines[old.task], run):
            fault, run.evidence = CHANGED, replace(run.evidence, has_ended=False, stopped_at="")
        try:
            await gather_evidence(task, run)
        except GradingError as error:
            fault = str(error)
        graded = await asyncio.to_thread(grade, old.key, task, run, fault)
        return replace(graded, conversation=old.conversation, seconds=old.seconds, changes=old.changes)

    @cached_property
    def _outlines(self) -> dict[str, TaskOutline]:
        return {task.id: task for task in self.old.header.tasks}

    def _evidence(self, old: RunResult) -> Evidence:
        """With the judge named in each judgement, which the first reports did not do."""
        found = old.evidence.judgements.items()
        judgements = {statement: replace(each, model=each.model or _judge_of(self.old)) for statement, each in found}
        return replace(old.evidence, judgements=judgements)


def _judge_of(report: Report) -> str:
    return report.header.selection.judge_model or report.header.model


def _asks_the_same(task: Task, ran: TaskOutline, run: TaskRun) -> bool:
    if ran.asked:
        return ran.asked == task.labels.asked
    if task.dialogue.user:
        return ran.prompt == task.outline().prompt
    written = [each.text for each in (*task.dialogue.opening, *task.dialogue.later_turns) if isinstance(each, Prompt)]
    sent = [turn.prompt.text for turn in run.conversation.transcript.turns]
    return sent == written[: len(sent)]


def _notes(old: Report, tasks: Collection[Task]) -> Iterator[str]:
    gone = len(old.header.tasks) - len(tasks)
    left_out = f" The suite has since dropped {plural(gone, 'task')}." if gone else ""
    yield f"The runs of report {old.header.id}, graded again.{left_out}"
    if not all(each.asked for each in old.header.tasks) and any(task.hooks or task.workspace for task in tasks):
        yield "That report holds no digests, so it is assumed that no check, setup or workspace has changed since."
