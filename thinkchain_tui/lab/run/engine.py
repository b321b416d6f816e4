"""The lab's one engine: it runs each task under each variant through the loop, and grades the runs."""

import asyncio
import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import Alert, BlockStarted, Event, Retrying
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.saved_run import GradingError, SavedRun
from thinkchain_tui.lab.report.results import CallResult, RunKey, RunResult, RunStatus
from thinkchain_tui.lab.report.store import ReportLog
from thinkchain_tui.lab.run.pacing import Pacer
from thinkchain_tui.lab.run.performance import Cast, Functions, Performance
from thinkchain_tui.lab.run.scratch import Scratch
from thinkchain_tui.lab.run.side_models import SideModel
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.toolbox.registry import FrozenSource
from thinkchain_tui.workbench.budget import Budget, OverBudget
from thinkchain_tui.workbench.run import Run

MOST_AT_ONCE = 256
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
    """While it runs, and afterwards unless its journal is on disk."""
    result: RunResult | None = None

    @property
    def key(self) -> RunKey:
        return self.task.id, self.variant.name, self.repeat


@dataclass(slots=True)
class Evaluation:
    base: Run
    """What each run starts from. See `frozen`."""
    tasks: Sequence[Task]
    variants: Sequence[Variant] = (Variant(),)
    repeats: int = 1
    at_once: int = 4
    isolated: bool = False
    """Each run gets a folder and processes of its own."""
    shared_servers: Collection[str] = ()
    functions: Functions | None = None
    """Holds the tasks' `setup` and `check`."""
    judge_model: str = ""
    user_model: str = ""
    log: ReportLog | None = None
    """Takes each run's journal and result. A run that it has already graded is not made again."""
    note: str = ""
    """Why a request is waiting, if one is."""
    jobs: list[Job] = field(init=False)
    budget: Budget = field(init=False)
    """What this evaluation has spent, within the cap of the run that it starts from."""
    _unanswered: Counter[str] = field(default_factory=Counter)
    _answered: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.budget = replace(self.base.budget, spent=Usage())
        grid = itertools.product(self.tasks, self.variants, range(1, self.repeats + 1))
        self.jobs = [Job(number, *each) for number, each in enumerate(grid, 1)]
        for job in self.jobs if self.log else ():
            earlier = self.log and self.log.report.results.get(job.key)
            job.result = earlier if earlier and earlier.status != "error" else None

    @property
    def pending(self) -> list[Job]:
        return [job for job in self.jobs if job.result is None]

    async def run(self, on_result: Callable[[Job], None] = lambda job: None) -> None:
        """Raises UserError if it had to stop short. Requests under way are then still heard out."""
        pacer, waiting, stops = (
            Pacer(self.budget, marks_prefix=len(self.tasks) > 1),
            iter(self.pending),
            list[UserError](),
        )
        base = replace(self.base, budget=self.budget, models=lambda settings: pacer.paced(self.base.models(settings)))
        cast = Cast(SideModel(base, self.judge_model), SideModel(base, self.user_model), self.functions)

        async def work(scratch: Scratch | None) -> None:
            try:
                while not stops and (job := next(waiting, None)):
                    await self._attend(job, base, cast, scratch)
                    on_result(job)
                    self._check_hope(job)
            except UserError as error:
                stops.append(error)

        async with contextlib.AsyncExitStack() as stack:
            stack.enter_context(self._accounted())
            scratch = None
            if self.isolated and any(task.runs_code for task in self.tasks):
                stack.push_async_callback((scratch := Scratch(self.shared_servers)).close)
                await scratch.keep({task.workspace for task in self.tasks if task.workspace})
            async with asyncio.TaskGroup() as workers:
                for _ in range(self.at_once):
                    workers.create_task(work(scratch))
        if stops:
            raise stops[0]

    async def _attend(self, job: Job, base: Run, cast: Cast, scratch: Scratch | None) -> None:
        run, began, fault = job.variant.applied_to(base, job.task), time.monotonic(), ""
        conversation = (
            Conversation(self.log.journal(job.number), self._hear)
            if self.log
            else Conversation.unsaved(listener=self._hear)
        )
        job.performance = performance = Performance(job.task, conversation)
        try:
            async with contextlib.AsyncExitStack() as stack:
                if scratch and job.task.runs_code:
                    run = replace(run, workspace=await stack.enter_async_context(scratch.workspace(job.task.workspace)))
                await performance.perform(run, cast)
        except OverBudget:
            raise
        except UserError as error:
            fault = str(error)
            self._unanswered[job.variant.name] += isinstance(error, ModelError)
        finally:
            await conversation.close()
        result = await asyncio.to_thread(grade, job.key, performance, run.settings.model, fault)
        job.result = replace(result, seconds=time.monotonic() - began)
        if self.log:
            self.log.add(job.result, self.budget.spent)
            job.performance = None

    def _check_hope(self, job: Job) -> None:
        assert job.result
        name = job.variant.name
        if job.result.status != "error":
            self._answered.add(name)
        elif name not in self._answered and (count := self._unanswered[name]) >= HOPELESS:
            raise UserError(f"Stopped, since the first {count} requests failed. {job.result.failures[0]}")

    def _hear(self, event: Event) -> None:
        match event:
            case Retrying(reason):
                self.note = f"Retrying: {reason}"
            case BlockStarted():
                self.note = ""
            case Alert():
                self.base.shared.emit(event)

    @contextlib.contextmanager
    def _accounted(self) -> Iterator[None]:
        self.budget.earlier = self.base.budget.earlier + self.base.budget.spent
        with self.log.claimed() if self.log else contextlib.nullcontext():
            try:
                yield
            finally:
                self.base.budget.pay(self.budget.spent)
                if self.log:  # runs that were stopped cost something too
                    self.log.add(None, self.budget.spent)


async def frozen(run: Run) -> Run:
    """The run with its tools, their code and its settings as they are now, whatever is saved from here on."""
    tools = await run.tools.current()
    source = FrozenSource(list(tools.by_name.values()), tools.faults)
    return replace(run, sources=[source], breakpoints=(), checkpoints=None).with_settings(run.settings)


def grade(key: RunKey, performance: Performance, model: str, fault: str = "") -> RunResult:
    """`fault` is how the machinery failed, if it did."""
    run, conversation = performance.saved, performance.conversation
    status, failures = _verdict(performance.task, run, fault)
    calls = (
        CallResult(
            call.name,
            call.input,
            call.step,
            call.status,
            call.seconds,
            estimate_tokens(call.result, model) if call.ran else 0,
        )
        for call in run.calls
    )
    usage = sum((step.reply.usage for step in run.steps if step.reply), Usage())
    place = conversation.journal.id, conversation.tree.head or ""
    return RunResult(*key, status, tuple(failures), tuple(calls), run.answer, *place, usage, evidence=run.evidence)


def _verdict(task: Task, run: SavedRun, fault: str) -> tuple[RunStatus, list[str]]:
    if fault:
        return "error", [fault]
    try:
        failures = [failure for grader in task.graders for failure in grader.failures(run)]
    except GradingError as error:
        return "error", [str(error)]
    return "failed" if failures else "passed", failures
