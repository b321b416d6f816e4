"""One whole `improve`: search the training tasks, prove the result on the held-out ones, and check the other suites.

Every evaluation and every rewrite is stored as it is made. A search that goes on after a stop takes the same steps
again, and finds each of them done until it reaches the place where it was.
"""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.agreement import what_runs
from thinkchain_tui.lab.evals.holdout import HoldoutLog, HoldoutUse
from thinkchain_tui.lab.evals.planning import passed_over, unattended_run
from thinkchain_tui.lab.evals.split import split
from thinkchain_tui.lab.improve.assignment import Assignment, Proposal
from thinkchain_tui.lab.improve.changes import Changes
from thinkchain_tui.lab.improve.options import SYSTEM_PROMPT, ImproveOptions
from thinkchain_tui.lab.improve.planning import estimate, plan_others, plan_suite, read_tasks
from thinkchain_tui.lab.improve.proof import OtherSuite, Proof
from thinkchain_tui.lab.improve.search import Candidate, Search
from thinkchain_tui.lab.improve.suite_runner import Runs, SuiteRunner
from thinkchain_tui.lab.improve.writer import Writer
from thinkchain_tui.lab.report.comparison import Verdict
from thinkchain_tui.lab.report.results import BASELINE
from thinkchain_tui.lab.report.store import ReportLog, ReportStore, claimed
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.inputs import changes_between
from thinkchain_tui.lab.run.spending import ask_to_spend, carry_over, save_cap
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.shared import Shared


class Improvement:
    def __init__(self, path: Path, planned: Evaluation, others: Sequence[Evaluation], options: ImproveOptions) -> None:
        base = planned.base
        self.path, self.plan, self.options = path, planned, options
        self.tasks = split(planned.tasks)
        self.budget = base.budget
        self.stage, self.evaluation = "Not begun", planned
        """What it is doing, and the evaluation that it is making or has last made."""
        self.is_finished = False
        self.proof: Proof | None = None
        self.use: HoldoutUse | None = None
        """Of the held-out tasks, once they have been used."""
        self.other_suites: list[OtherSuite] = []
        self.notes = list(planned.report.header.notes)
        self._store = ReportStore(base.shared.paths, f"searches/{_identity(planned, options)}")
        self._holdout = HoldoutLog(base.shared.paths, self.tasks.held_out)
        self._writer = Writer(base, options, suite=planned.suite, adds_texts=not self.has_agent)
        self.runner, *self._others = (SuiteRunner(each, self._store, self._follow) for each in (planned, *others))
        self.search = Search(
            tasks=self.tasks.training,
            options=options,
            model=base.settings.model,
            evaluate=partial(self.runner.under, keeps_journals=True),
            write=self._write,
            discard=self._discard,
        )

    @classmethod
    async def planned(
        cls, shared: Shared, path: Path, options: ImproveOptions, spent: Usage | None = None
    ) -> "Improvement":
        """Raises UserError for any fault that can be found before the first request."""
        base, suite = await unattended_run(shared, options.max_cost, spent), read_tasks(shared, path)
        if options.tools and not options.changes_tools:
            raise UserError("A tool is named, but only the system prompt may change. Add --part descriptions.")
        for name in () if any(task.agent.brings_setup for task in suite.tasks) else options.tools:
            base.tools.loaded.require(name)
        planned = await plan_suite(base, suite, options)
        self = cls(path, planned, await plan_others(base, path, options), options)
        await self._check()
        self.notes += filter(None, [await asyncio.to_thread(passed_over, shared.paths)])
        if suite.variants[1:]:
            self.notes.append("The suite's variants take no part: the search starts from the project as it stands.")
        return self

    async def can_go_on(self) -> bool:
        """Whether --continue would find this search. It does not once the tools or the suite have changed."""
        try:
            again = await self.planned(self.plan.base.shared, self.path, replace(self.options, goes_on=True))
        except UserError:
            return False
        tools = again.plan.base.tools.loaded.by_name.values()
        is_broken = any(tool.stale for tool in tools)  # only this process has its last good version
        return again._store.folder == self._store.folder and not is_broken

    @property
    def has_agent(self) -> bool:
        return any(task.agent.brings_setup for task in self.plan.tasks)

    @property
    def spent(self) -> Usage:
        return self.budget.spent

    @property
    def note(self) -> str:
        return self.evaluation.note or self.stage

    @property
    def changes(self) -> Changes:
        return self.search.changes

    @property
    def verdict(self) -> Verdict:
        return self.proof.verdict if self.proof else "inconclusive"

    @property
    def objections(self) -> list[str]:
        """Why a change must not be applied, even if it is better."""
        harmed = (other.sentence for other in self.other_suites if other.is_harmed)
        return list(filter(None, [self.proof.objection if self.proof else "", *harmed]))

    @property
    def may_be_applied(self) -> bool:
        return self.is_finished and self.verdict == "better" and not self.objections

    async def agree(self, again: str = "the same command with --continue") -> None:
        """Asks the one question, which says what the held-out tasks can show."""
        options, base = self.options, self.plan.base
        warnings = []
        if options.goes_on:
            carry_over(self.budget, list(self._store.logs()))
        else:
            use = self._holdout.next_use()
            warnings.append(f"{use.reach} {use.wear}")
        if self._others:
            warnings.append(f"A gain is then checked against {', '.join(each.plan.suite for each in self._others)}.")
        warnings.append(what_runs([each.plan for each in (self.runner, *self._others)]))
        cost = await asyncio.to_thread(estimate, [self.runner, *self._others], self.tasks, options, self._writer)
        counts = f"{plural(len(self.tasks.training), 'task')} and prove them on {len(self.tasks.held_out)} others"
        purpose = f"Try about {plural(cost.rewrites, 'rewrite')} on {counts}"
        await ask_to_spend(
            base, purpose, cost.total, warning="\n".join(warnings), again=again, may_be_done=options.goes_on
        )
        self.budget.held_back = cost.proof

    async def run(self, on_decided: Callable[[Candidate], None] = lambda candidate: None) -> None:
        async with contextlib.AsyncExitStack() as stack:
            for runner in (self.runner, *self._others):  # every attempt starts from the same copy of the project
                assert runner.plan.sandbox
                await stack.enter_async_context(runner.plan.sandbox)
            stack.enter_context(claimed(self._store.folder))
            self._log = self._open_log()
            await self._search(on_decided)
            self.notes += filter(None, [self._writer.shortage])
            self.budget.held_back = Usage()
            if self.changes:
                await self._prove()
            if self.verdict == "better" and not self.objections:
                await self._check_other_suites()
        self.is_finished = True

    async def _check(self) -> None:
        tasks, suite = self.tasks, self.plan.suite
        if not tasks.training or not tasks.held_out:
            raise UserError(
                f'{suite} needs tasks both to search on and to hold out. Add more, or mark some split = "test".'
            )
        if self.options.goes_on and not self._store.folder.is_dir():
            raise UserError(
                f"No search of this suite, these tools and these settings was begun.{self._since_last_search()} "
                "Leave out --continue for a new one."
            )
        self._require_one_prompt({self.runner.sent(task).system for task in self.plan.tasks})
        if tasks.leaked:
            leaked = plural(tasks.leaked, "task")
            self.notes.append(f"{leaked} with the prompt of a held-out one took no part in the search.")
        await self._writer.learn_limits()

    def _since_last_search(self) -> str:
        """Names what has changed, since to put that back would save what the search paid for."""
        now, paths = self.plan.report.header, self.plan.base.shared.paths
        stores = (ReportStore(paths, str(log.parent)) for log in self._store.folder.parent.glob("*/writer.jsonl"))
        headers = [header for store in stores if (header := store.open("writer").report.header).suite == now.suite]
        last = max(headers, key=lambda header: header.started, default=now)
        what = changes_between(last.inputs, now.inputs) if last.inputs else ""
        return what and f" This has changed since the last: {what}."

    def _require_one_prompt(self, prompts: set[str]) -> None:
        if SYSTEM_PROMPT in self.options.parts and len(prompts) > 1:
            raise UserError(
                f"The tasks of {self.plan.suite} send {len(prompts)} different system prompts, and a search "
                "can rewrite only one. Leave out --part system-prompt, or give each prompt a suite of its own."
            )

    def _open_log(self) -> ReportLog:
        """The writer's, whose id is the same after a stop, and new for each search that begins afresh."""
        if not self.options.goes_on:
            self._store.clear()
        log = self._store.for_work("writer", self.plan.report.header)
        save_cap(self.budget, log)
        return log

    async def _search(self, on_decided: Callable[[Candidate], None]) -> None:
        training = self.tasks.training
        try:
            self.stage = "Running the training tasks"
            baseline = await self.runner.as_they_stand(training, keeps_journals=True)
            self._note_errors(baseline)
            self._require_one_prompt(self.runner.agent_prompts)
            sent = {task.id: self.runner.sent(task) for task in training}
            if absent := set(self.options.tools).difference(*(setup.tools for setup in sent.values())):
                raise UserError(f"No training task offers a tool named {min(absent)}, so it cannot be rewritten.")
            await self.search.run(baseline, sent, on_decided)
        except OverBudget as error:
            if not self.changes:
                raise OverBudget(f"The search ended before a rewrite was kept. {error}") from None
            self.notes.append("The search ended early, to leave enough under the cap for the proof.")
        finally:
            for candidate in (each for each in self.search.candidates if each.status in ("writing", "trying")):
                candidate.reject("the search was stopped")

    async def _prove(self) -> None:
        held_out = self.tasks.held_out
        self.use = self._holdout.record(f"{self._log.report.header.id}-{digest(changes=self.changes)}")
        self.stage = "Running the held-out tasks as they stand"
        before = await self.runner.as_they_stand(held_out)
        self.stage = "Running the held-out tasks with the rewrite"
        self.proof = Proof.of(before, await self.runner.under(held_out, self.changes), self.use.share)

    async def _check_other_suites(self) -> None:
        for other in self._others:
            self.stage = f"Checking {other.plan.suite}"
            if tasks := await other.reached_by(self.changes):
                before = await other.as_they_stand(tasks)
                after = await other.under(tasks, self.changes)
                self.other_suites.append(OtherSuite.of(other.plan.suite, before, after))

    async def _write(self, assignment: Assignment) -> Proposal:
        self.stage = f"Asking {self._writer.name} about {assignment.subject}"
        proposal = await self._writer.write(assignment, self._log)
        self.stage = f"Trying the rewrite of {assignment.subject}"
        return proposal

    def _follow(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation

    def _discard(self, runs: Runs) -> None:
        self._store.discard_journals(run for each in runs.values() for run in each if run.variant != BASELINE)

    def _note_errors(self, baseline: Runs) -> None:
        """The search passes over a run that could not be graded, so the user must hear of it."""
        runs = [run for each in baseline.values() for run in each]
        if errors := [run for run in runs if run.status == "error"]:
            first = f"Task {errors[0].task}: {errors[0].failures[0]}"
            if len(errors) == len(runs):
                raise UserError(f"No training task could be graded. {first}")
            self.notes.append(f"{plural(len(errors), 'training run')} ended in an error, and took no part. {first}")


def _identity(planned: Evaluation, options: ImproveOptions) -> str:
    """A digest of all that decides a search's steps. More rounds or a higher cap only add steps."""
    return digest(
        evaluation=planned.report.header.fingerprint,
        tools=options.tools,
        parts=sorted(set(options.parts)),
        allowance=options.allowance,
        writer_model=options.writer_model,
        judge_model=options.selection.judge_model,
        user_model=options.selection.user_model,
    )
