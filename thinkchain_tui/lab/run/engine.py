"""The lab's one engine: it runs each task under each variant through the loop, and has each run graded."""

import asyncio
import contextlib
import dataclasses
import hashlib
import itertools
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from thinkchain_tui.claude.batches import Batches
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import Alert, BlockStarted, Event, Retrying
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.results import RunKey, RunResult
from thinkchain_tui.lab.report.store import ReportLog, claimed
from thinkchain_tui.lab.run.batching import BatchScheduler
from thinkchain_tui.lab.run.grading import grade
from thinkchain_tui.lab.run.model_chain import ModelChain
from thinkchain_tui.lab.run.pacing import Pacer
from thinkchain_tui.lab.run.performance import Cast, Performance
from thinkchain_tui.lab.run.recordings import Recordings
from thinkchain_tui.lab.run.side_models import SideModel
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import SHARED, Variant
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.registry import FrozenSource
from thinkchain_tui.toolbox.sandbox.refusals import hints
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture, Sandbox
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.workbench.budget import Budget, Cap, OverBudget
from thinkchain_tui.workbench.run import Run, ThinkingFailed

MOST_AT_ONCE = 200
Keeping = Literal["journals", "results", "batches"]
"""How much a log keeps. Each includes those after it."""
HOPELESS = 3
"""So many failed requests, before a variant has had any answer, end the evaluation."""


@dataclass(slots=True)
class Job:
    """One task under one variant, once."""

    number: int
    task: Task
    variant: Variant
    repeat: int
    performance: Performance | None = None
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
    access: Access = field(default_factory=Access)
    sandbox: Sandbox = None  # type: ignore[assignment]
    functions: Functions | None = None
    """Holds the tasks' `setup` and `check`."""
    judge_model: str = ""
    user_model: str = ""
    in_batches: bool = False
    recordings: Recordings | None = None
    log: ReportLog | None = field(default=None, init=False)
    note: str = field(default="", init=False)
    """Why a request is waiting, if one is."""
    jobs: list[Job] = field(init=False)
    made: int = field(default=0, init=False)
    """How many of the jobs have a result."""
    budget: Budget = field(init=False)
    """What this evaluation has spent, within the cap of the run that it starts from."""
    is_running: bool = field(default=False, init=False)
    _keeps: Keeping = field(default="batches", init=False)
    _unanswered: Counter[str] = field(default_factory=Counter, init=False)
    _answered: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.budget = Budget(parent=self.base.budget)
        self.sandbox = self.sandbox or self.base.shared.toolbox.sandboxes.for_runs()
        grid = itertools.product(self.tasks, self.variants, range(1, self.repeats + 1))
        self.jobs = [Job(number, *each) for number, each in enumerate(grid, 1)]

    def write_to(self, log: ReportLog, keeps: Keeping = "journals") -> None:
        """Keep the work in that log. A run that it has already graded is not made again."""
        self.log, self._keeps = log, keeps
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

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides what the runs do: code, definitions, settings, tasks and variants."""
        settings = {
            name: value
            for name, value in dataclasses.asdict(self.base.settings).items()
            if name not in (*SHARED, "system_prompt_file")
        }
        tools = sorted((tool.name, tool.version, repr(tool.spec)) for tool in self.base.tools.loaded.by_name.values())
        hooks = sorted({hook.path for task in self.tasks for hook in (task.setup, task.check) if hook})
        parts = settings, tools, self.variants, self.repeats, [path.read_bytes() for path in hooks], *self.tasks
        digest = hashlib.sha256()
        for part in parts:
            digest.update(repr(part).encode())
        return digest.hexdigest()[:16]

    async def run(self, on_result: Callable[[Job], None] = lambda job: None) -> None:
        """Raises UserError if it had to stop short. Requests under way are then still heard out."""
        pending, stops = self.pending, list[UserError]()
        if self.access.shared_servers:  # what a server keeps must not always favour the same variant
            random.Random(0).shuffle(pending)
        waiting = iter(pending)
        fixtures = [Fixture(self.access, job.task.workspace) for job in pending if job.task.runs_code]

        async def work(stage: ModelChain) -> None:
            try:
                with stage.batches.worker() if stage.batches else contextlib.nullcontext():
                    while not stops and (job := next(waiting, None)):
                        await self._attend(job, stage)
                        on_result(job)
                        self._check_hope(job)
            except UserError as error:
                stops.append(error)

        try:
            async with self._stage(fixtures) as stage, asyncio.TaskGroup() as tasks:
                at_once = len(pending) if self.in_batches else self.at_once
                if fixtures:
                    at_once = min(at_once, MOST_AT_ONCE, self.sandbox.room())
                workers = [tasks.create_task(work(stage)) for _ in range(max(min(at_once, len(pending)), 1))]
                if stage.batches:
                    serving = tasks.create_task(stage.batches.serve())
                    await asyncio.wait(workers)
                    serving.cancel()
        except* UserError as errors:
            stops.append(cast(UserError, errors.exceptions[0]))
        if stops:
            raise stops[0]

    @contextlib.asynccontextmanager
    async def _stage(self, fixtures: Sequence[Fixture]) -> AsyncIterator[ModelChain]:
        stage = ModelChain(self.budget, Pacer(self.budget, marks_prefix=len(self.tasks) > 1), self.recordings)
        async with contextlib.AsyncExitStack() as stack:
            self.is_running = True
            stack.callback(self._settle)
            if self.log:
                stack.enter_context(claimed((log := self.log).path))
                stack.callback(lambda: log.add(None, self.budget.spent))  # runs that were stopped cost something too
            if self.in_batches:
                assert self.log
                batches = await Batches.of(self.base.shared.service)
                stage.batches = BatchScheduler(batches, self.log, self.budget, tell=self._tell, emit=self._hear)
            if fixtures:
                await (await stack.enter_async_context(self.sandbox)).prepare(fixtures)
            yield stage

    async def _attend(self, job: Job, stage: ModelChain) -> None:
        link = stage.link(self.base, job.key, attempt=f"{job.number}-{self.log.attempts[job.key] if self.log else 0}")
        base, began, fault = link.run, time.monotonic(), ""
        judge, user = (SideModel(base, name, refusals=link.refusals) for name in (self.judge_model, self.user_model))
        run = job.variant.applied_to(base, job.task)
        job.performance = performance = Performance(job.task, Conversation.unsaved(listener=self._hear))
        try:
            async with contextlib.AsyncExitStack() as stack:
                if job.task.runs_code:
                    fixture = Fixture(self.access, job.task.workspace)
                    workspace = await stack.enter_async_context(self.sandbox.workspace(fixture))
                    run = replace(run, workspace=workspace)
                    link.folders.enter(workspace)
                await performance.perform(run, Cast(judge, user, self.functions))
        except OverBudget:
            raise
        except UserError as error:
            stage.pacer.check()
            if isinstance(error, ThinkingFailed):  # the agent is a tool, so a refusal by the cap arrives as its error
                self.budget.check()
            fault = base.shared.redacted(str(error))
            failed_before = self.log and self.log.attempts[job.key]  # then the task is a likelier cause than the API
            self._unanswered[job.variant.name] += isinstance(error, ModelError | ThinkingFailed) and not failed_before
        if run.workspace.spoiled:
            raise UserError(f"Stopped, since a report must be of one version of the code. {run.workspace.spoiled}")
        stale = await link.finish()
        fault = base.shared.redacted(run.workspace.fault) or stale or fault
        result = await asyncio.to_thread(grade, job.key, performance, run.settings.model, fault)
        changes = base.shared.redacted(run.workspace.changes)
        result = replace(result, seconds=time.monotonic() - began, changes=changes)
        if result.failures and run.workspace.is_isolated and self.sandbox.is_enforced:
            said = [*result.failures, *(call.result for call in performance.saved.calls)]
            result = replace(result, failures=(*result.failures, *hints(said, self.access)))
        if self.log and self._keeps == "journals":
            result = replace(result, conversation=self.log.keep(job.number, performance.conversation.tree.branch))
        if self.log and self._keeps != "batches":
            self.log.add(result, self.budget.spent)
            job.performance = None
        job.result, self.made = result, self.made + 1

    def _settle(self) -> None:
        self.is_running = False

    def _tell(self, note: str) -> None:
        self.note = note

    def _check_hope(self, job: Job) -> None:
        assert job.result
        name = job.variant.name
        if job.result.status != "error":
            self._answered.add(name)
        elif name not in self._answered and (count := self._unanswered[name]) >= HOPELESS:
            under_way = (each.performance for each in self.pending if each.variant is job.variant and each.performance)
            if not any(step.reply for performance in under_way for step in performance.saved.steps):
                raise UserError(f"Stopped, since the first {count} requests failed. {job.result.failures[0]}")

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
