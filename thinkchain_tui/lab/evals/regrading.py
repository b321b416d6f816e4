"""Grades a report's saved runs by today's suite, as a new report. Only a judge's new statements cost anything."""

import asyncio
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS
from thinkchain_tui.lab.evals.revisiting import conversation_of, suite_of
from thinkchain_tui.lab.graders.judge import unjudged
from thinkchain_tui.lab.graders.saved_run import Evidence
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey, RunResult, TaskOutline
from thinkchain_tui.lab.report.store import ReportLog, ReportStore, new_id
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Agent, Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.workbench.run import Run

CHANGED = "The task's prompt, workspace, setup or mocks have changed since this run. Run it again."


@dataclass(frozen=True)
class SavedRuns(Agent):
    """Answers each task with the run that an earlier report has of it."""

    old: Report
    runs_code = False

    async def answer(self, task: Task, run: TaskRun) -> str:
        old = self.old.results[run.key]
        if not old.evidence.has_ended:
            raise UserError("There is nothing to grade.")
        run.conversation = await asyncio.to_thread(conversation_of, run.base.shared, old)
        if not _asks_the_same(task, self._outlines[task.id], run):
            run.evidence = replace(self.evidence(run.key), has_ended=False, stopped_at="")
            raise UserError(CHANGED)
        run.evidence = self.evidence(run.key)
        return old.evidence.unfinished

    def result(self, graded: RunResult) -> RunResult:
        old = self.old.results[graded.key]
        if not old.evidence.has_ended:
            return old
        return replace(graded, conversation=old.conversation, seconds=old.seconds, changes=old.changes)

    def evidence(self, key: RunKey) -> Evidence:
        """With the judge named in each judgement, which the first reports did not do."""
        evidence, judge = self.old.results[key].evidence, _judge_of(self.old)
        found = evidence.judgements.items()
        return replace(evidence, judgements={claim: replace(each, model=each.model or judge) for claim, each in found})

    @cached_property
    def _outlines(self) -> dict[str, TaskOutline]:
        return {task.id: task for task in self.old.header.tasks}


def plan_regrading(base: Run, old: Report, judge_model: str = "", jobs: int = JOBS) -> Evaluation:
    suite, ran, agent = suite_of(base.shared, old), {task.id for task in old.header.tasks}, SavedRuns(old)
    tasks = {task.id: task for task in suite.tasks if task.id in ran}
    if not any(run.task in tasks for run in old.runs):
        raise UserError(f"{suite.name} no longer has any task of report {old.header.id}.")
    evaluation = Evaluation(
        base.with_settings(replace(base.settings, model=old.header.model or base.settings.model)),
        tasks=[replace(task, agent=agent, setup=None) for task in tasks.values()],
        variants=list(map(Variant, old.header.variants)),
        repeats=old.header.repeats,
        at_once=jobs,
        suite=suite.name,
        judge_model=judge_model or _judge_of(old),
        keeps_journals=False,
    )
    evaluation.jobs = [job for job in evaluation.jobs if job.key in old.results]
    evaluation.report.header = replace(
        old.header,
        id=new_id(),
        started=time.time(),
        tasks=evaluation.report.header.tasks,
        pass_rate=suite.pass_rate,
        selection=replace(old.header.selection, judge_model=evaluation.judge_model),
        fingerprint=digest(tasks=tasks, pass_rate=suite.pass_rate),
        notes=(*old.header.notes, *_notes(old, suite.tasks)),
        regrades=old.header.id,
    )
    return evaluation


def rest_of_regrading(base: Run, log: ReportLog, jobs: int = JOBS) -> Evaluation:
    """The runs that a stopped regrading lacks, and those that it could not grade."""
    header = log.report.header
    old = ReportStore(base.shared.paths).open(header.regrades).report
    again = plan_regrading(base, old, header.selection.judge_model, jobs)
    if again.report.header.fingerprint != header.fingerprint:
        raise UserError(
            f"{header.suite} has changed since report {header.id} began, and one suite must grade all its runs. "
            f"Put that back, or begin again with --regrade {header.regrades}."
        )
    again.write_to(log)
    if not any(old.results[job.key].evidence.has_ended for job in again.pending):
        raise UserError(
            f"Report {header.id} has graded every run that report {header.regrades} finished. "
            f"--resume {header.regrades} makes any that it lacks."
        )
    return again


def judging_cost(regrading: Evaluation) -> Estimate:
    cost, judge = Estimate(), regrading.judge_model or regrading.base.settings.model
    for job in regrading.pending:
        saved = cast(SavedRuns, job.task.agent)
        if (evidence := saved.evidence(job.key)).has_ended:
            prompt = saved.old.results[job.key].usage.output + 1000
            cost.add(judge, len(unjudged(job.task.statements, evidence, judge)), prompt)
    return cost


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
    ran, now = {task.id for task in old.header.tasks}, {task.id for task in tasks}
    left_out = f" The suite has since dropped {plural(len(ran - now), 'task')}." if ran - now else ""
    lacking = f" That report has no run of {plural(len(now - ran), 'task')} of today's suite." if now - ran else ""
    yield f"The runs of report {old.header.id}, graded again.{left_out}{lacking}"
    if not all(each.asked for each in old.header.tasks):
        yield "That report holds no digests, so a change to a check, setup, workspace or mock would go unnoticed."
