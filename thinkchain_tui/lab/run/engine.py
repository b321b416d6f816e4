"""The lab's one engine: it has each task's agent answer it under each variant, and has each run graded."""

import asyncio
import contextlib
import itertools
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

from thinkchain_tui.claude.batches import Batches
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import Alert, BlockStarted, Event, Retrying
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey, RunResult
from thinkchain_tui.lab.report.store import ReportLog, claimed
from thinkchain_tui.lab.run.agent_lines import AgentLines
from thinkchain_tui.lab.run.batching import BatchScheduler
from thinkchain_tui.lab.run.grading import gather_evidence, grade
from thinkchain_tui.lab.run.model_chain import ModelChain, ModelLink
from thinkchain_tui.lab.run.pacing import Pacer
from thinkchain_tui.lab.run.recordings import Recordings
from thinkchain_tui.lab.run.run_journal import RunJournal
from thinkchain_tui.lab.run.sent_names import SentNames
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.lab.side_models import SideModel
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.registry import FrozenSource
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture, Sandbox
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.workbench.budget import Budget, Cap, OverBudget
from thinkchain_tui.workbench.run import Run, ThinkingFailed

MOST_AT_ONCE = 200
FAILURES_BEFORE_STOPPING = 3
"""So many failed requests, before a variant has had any answer, end the evaluation."""


@dataclass(slots=True)
class Job:
    """One task under one variant, once."""

    number: int
    task: Task
    variant: Variant
    repeat: int
    run: TaskRun | None = None
    """While it runs, and afterwards unless its result is on disk."""
    result: RunResult | None = None

    @property
    def key(self) -> RunKey:
        return self.task.id, self.variant.name, self.repeat


@dataclass(slots=True)
class Evaluation:
    """Some tasks, each run under every variant a number of times, and the results so far."""

    base: Run
    """What each run starts from. See `frozen`."""
    tasks: Sequence[Task]
    variants: Sequence[Variant] = (Variant(),)
    repeats: int = 1
    at_once: int = 4
    suite: str = ""
    sandbox: Sandbox | None = None
    """Needed if a task runs code."""
    access: Access = field(default_factory=Access)
    functions: Functions | None = None
    """Holds the tasks' hooks."""
    obstacles: dict[str, str] = field(default_factory=dict)
    """By task, why it cannot be run fairly. Its runs are errors, and cost nothing."""
    judge_model: str = ""
    user_model: str = ""
    in_batches: bool = False
    recordings: Recordings | None = None
    keeps_journals: bool = True
    """Whether each run's conversation is stored with the report."""
    conceals: bool = False
    """Whether the tasks are held out from whoever reads the log, which then keeps only each run's outcome."""
    flags: Mapping[str, Any] = field(default_factory=dict)
    """The settings that flags gave. They are in `base`, but an agent's requests must be given them."""
    report: Report = field(init=False)
    """Each run is added to it as it ends."""
    log: ReportLog | None = field(default=None, init=False)
    note: str = field(default="", init=False)
    """Why a request is waiting, if one is."""
    jobs: list[Job] = field(init=False)
    made: int = field(default=0, init=False)
    """How many of the jobs have a result."""
    budget: Budget = field(init=False)
    """What this evaluation has spent, within the cap of the run that it starts from."""
    _lines: AgentLines = field(init=False)
    _names: SentNames = field(default_factory=SentNames, init=False)
    _unanswered: Counter[str] = field(default_factory=Counter, init=False)
    _answered: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.budget = Budget(parent=self.base.budget)
        grid = itertools.product(self.tasks, self.variants, range(1, self.repeats + 1))
        self.jobs = [Job(number, *each) for number, each in enumerate(grid, 1)]
        outlines, names = map(Task.outline, self.tasks), (variant.name for variant in self.variants)
        self.report = Report.unsaved(self.suite, outlines, variants=names, repeats=self.repeats)

    def write_to(self, log: ReportLog) -> None:
        """Keep the work in that log. A run that it has already graded is not made again."""
        self.log, self.report = log, log.report
        self._names = SentNames(log)
        for job in self.jobs:
            earlier = log.report.results.get(job.key)
            job.result = earlier if earlier and earlier.status != "error" else None
        self.made = len(self.jobs) - len(self.pending)

    @property
    def spent(self) -> Usage:
        return self.budget.spent

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.result is None]

    async def run(self, on_result: Callable[[Job], None] = lambda job: None) -> None:
        """Raises UserError if it had to stop short. Requests under way are then still heard out."""
        pending, stops = self.pending, list[UserError]()
        if self.access.shared_servers:  # what a server keeps must not always favour the same variant
            random.Random(0).shuffle(pending)

        async def work(chain: ModelChain, waiting: Iterator[Job]) -> None:
            try:
                with chain.batches.worker() if chain.batches else contextlib.nullcontext():
                    while not stops and (job := next(waiting, None)):
                        await self._run_job(job, chain)
                        on_result(job)
                        self._stop_if_all_failing(job)
            except UserError as error:
                stops.append(error)

        try:
            async with self._model_chain() as chain, self._room_for(pending) as at_once, asyncio.TaskGroup() as tasks:
                waiting = iter(pending)
                workers = [tasks.create_task(work(chain, waiting)) for _ in range(max(at_once, 1))]
                if chain.batches:
                    serving = tasks.create_task(chain.batches.serve())
                    await asyncio.wait(workers)
                    serving.cancel()
        except* UserError as errors:
            stops.append(cast(UserError, errors.exceptions[0]))
        if stops:
            raise stops[0]

    @contextlib.asynccontextmanager
    async def _model_chain(self) -> AsyncIterator[ModelChain]:
        chain = ModelChain(self.budget, Pacer(self.budget, marks_prefix=len(self.tasks) > 1), self.recordings)
        with contextlib.ExitStack() as stack:
            if log := self.log:
                stack.enter_context(claimed(log.path))
            stack.callback(self._add_to_report, None)  # runs that were stopped cost something too
            if self.in_batches:
                assert log
                batches = await Batches.of(self.base.shared.service)
                chain.batches = BatchScheduler(batches, log, self.budget, tell=self._tell, emit=self._hear)
            yield chain

    @contextlib.asynccontextmanager
    async def _room_for(self, jobs: Sequence[Job]) -> AsyncIterator[int]:
        """Readies the sandbox if they need it, and gives the number that can run at once."""
        wanted = len(jobs) if self.in_batches else min(self.at_once, len(jobs))
        fixtures = [Fixture(self.access, job.task.workspace) for job in jobs if job.task.runs_code]
        if not (self.sandbox and fixtures):
            yield wanted
            return
        self._lines = AgentLines()
        async with self.sandbox, contextlib.aclosing(self._lines):
            await self.sandbox.prepare(fixtures)
            yield min(wanted, MOST_AT_ONCE, self.sandbox.room())

    async def _run_job(self, job: Job, chain: ModelChain) -> None:
        attempts = self.log.attempts[job.key] if self.log else 0
        link, began, fault = chain.link(self.base, job.key, attempt=f"{job.number}-{attempts}"), time.monotonic(), ""
        job.run = run = self._new_run(job, link)
        keeps_journal = self.log and self.keeps_journals and not self.conceals
        journal = RunJournal(run, job.task, job.variant, self.access) if keeps_journal else None
        try:
            await self._carry_out(job.task, run, link, journal)
        except OverBudget:
            raise
        except UserError as error:
            chain.pacer.check()
            if isinstance(error, ThinkingFailed):  # the agent is a tool, so a refusal by the cap arrives as its error
                self.budget.check()
            if isinstance(error, ModelError | ThinkingFailed) and not attempts:  # else the task is the likelier cause
                self._unanswered[job.variant.name] += 1
            fault = str(error)
        workspace = run.base.workspace
        if workspace.spoiled:
            raise UserError(f"Stopped, since a report must be of one version of the code. {workspace.spoiled}")
        if unsound := await link.finish() or workspace.fault:  # so that no regrading can pass it either
            fault, run.evidence = unsound, replace(run.evidence, has_ended=False)
        result = replace(await asyncio.to_thread(grade, job.task, run, fault), seconds=time.monotonic() - began)
        await self._keep(job, job.task.agent.result(result), journal)

    def _new_run(self, job: Job, link: ModelLink) -> TaskRun:
        conversation = Conversation.unsaved(listener=self._hear)
        side_model = partial(SideModel, link.run, refusals=link.refusals)
        return TaskRun(
            job.key,
            conversation,
            base=replace(job.task.under(job.variant, link.run), thread=conversation),
            judge=side_model(self.judge_model),
            user=side_model(self.user_model),
            functions=self.functions,
            named=job.task.named,
            earlier_steps=job.task.dialogue.earlier_steps,
            variant=replace(job.variant, settings={**self.flags, **job.variant.settings}),
        )

    async def _carry_out(self, task: Task, run: TaskRun, link: ModelLink, journal: RunJournal | None) -> None:
        """Raises UserError if the machinery failed, which is no fault of the model's."""
        assert self.sandbox or not task.agent.runs_code
        if obstacle := self.obstacles.get(task.id):
            raise UserError(obstacle)
        async with contextlib.AsyncExitStack() as stack:
            if self.sandbox and task.runs_code:
                if task.agent.brings_setup:
                    run.line = await stack.enter_async_context(self._lines.open())
                workspace = self.sandbox.workspace(
                    Fixture(self.access, task.workspace),
                    ports=[run.line.route.port] if run.line else [],
                    variables=run.line.variables(run.base.shared.environment.values) if run.line else {},
                    recorder=journal.recorder if journal else None,
                )
                run.base = replace(run.base, workspace=await stack.enter_async_context(workspace))
                link.scrubber.enter(run.base.workspace)
            if task.setup:
                await task.setup.set_up(run)
            if task.setup and journal:
                await journal.note_files()
            unfinished = await task.agent.answer(task, run)
            if journal:
                await journal.note_answer()
            run.evidence = replace(run.evidence, has_ended=True, unfinished=unfinished)
            if not run.base.workspace.fault:
                await gather_evidence(task, run)

    async def _keep(self, job: Job, result: RunResult, journal: RunJournal | None) -> None:
        assert job.run
        for freed in self._names.add(job.run.names_sent):
            self._store(next(each for each in self.jobs if each.key == freed.key), freed)
        is_checked = job.task.agent.brings_setup and result.status != "error" and not result.evidence.stopped_at
        if self.conceals:
            result = result.concealed()
        if self.log and self.keeps_journals:
            run_id = await journal.save(self.log, job.number, result) if journal else self.log.keep(job.number, [])
            result = replace(result, conversation=run_id)
        if is_checked and (faults := self._names.faults(job.task, job.variant, job.run.names_sent)):
            result = self._names.withhold(result, faults)
        self._store(job, result)
        self.made += 1

    def _store(self, job: Job, result: RunResult) -> None:
        self._add_to_report(result)
        job.result = result
        if self.log:
            job.run = None

    def _add_to_report(self, result: RunResult | None) -> None:
        if self.log:
            self.log.add(result, self.spent)
        else:
            self.report.spent = self.spent
            self.report.results |= {result.key: result} if result else {}

    def _stop_if_all_failing(self, job: Job) -> None:
        assert job.result
        name = job.variant.name
        if job.result.status != "error":
            self._answered.add(name)
        elif name not in self._answered and (count := self._unanswered[name]) >= FAILURES_BEFORE_STOPPING:
            under_way = (each.run for each in self.pending if each.variant is job.variant and each.run)
            if not any(step.reply for run in under_way for step in run.saved.steps):
                raise UserError(f"Stopped, since the first {count} requests failed. {job.result.failures[0]}")

    def _tell(self, note: str) -> None:
        self.note = note

    def _hear(self, event: Event) -> None:
        match event:
            case Retrying(reason):
                self.note = f"Retrying: {reason}"
            case BlockStarted():
                self.note = ""
            case Alert():
                self.base.shared.emit(event)


async def frozen(run: Run, max_cost: Cap | None = None) -> Run:
    """The run with its tools, their code and its settings as they are now, and a budget of its own."""
    tools = await run.tools.current()
    source = FrozenSource(list(tools.by_name.values()), tools.faults)
    budget = Budget(cap=max_cost or Cap(), parent=run.budget)
    return replace(run, sources=[source], budget=budget, breakpoints=(), checkpoints=None).with_settings(run.settings)
