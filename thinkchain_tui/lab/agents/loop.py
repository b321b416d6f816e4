"""The agent of most tasks: our own loop, with the project's tools behind the task's mocks."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.loop.stops import read_stop
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Agent, Task
from thinkchain_tui.toolbox.calls.mocks import intercept
from thinkchain_tui.toolbox.tool import Outcome
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.run import Run, StepLimit

STOPPED = "Not run: the run ended at a call of {}, which this task lists under never."


@dataclass(frozen=True, slots=True)
class OwnLoop(Agent):
    """Answers each turn to its end. A call of a forbidden tool ends the run before any call of that reply starts."""

    runs_code = True

    async def answer(self, task: Task, run: TaskRun) -> str:
        def stop_if_forbidden() -> None:
            if tool := run.first_call_of(task.forbidden):
                raise UserError(STOPPED.format(tool))

        def mock(name: str, arguments: Json) -> Outcome | None:
            if tool := run.first_call_of(task.forbidden):
                return Outcome.saying("denied", STOPPED.format(tool))
            return intercept(task.mocks, task.forbidden, run.base.tools.loaded.require(name).spec, arguments)

        base = replace(run.base, mock=mock, before_request=stop_if_forbidden)
        try:
            unfinished = await converse(task, run, base, is_over=lambda: bool(run.first_call_of(task.forbidden)))
        except UserError:
            if not run.first_call_of(task.forbidden):
                raise
            unfinished = ""
        run.evidence = replace(run.evidence, stopped_at=run.first_call_of(task.forbidden))
        return "" if run.evidence.stopped_at else unfinished


async def converse(
    task: Task, run: TaskRun, base: Run, *, is_over: Callable[[], bool], until: Callable[[Reply], bool] | None = None
) -> str:
    """Takes `base` through the task's turns. Returns why the model did not get to the end, if it did not."""
    async with contextlib.aclosing(task.dialogue.turns(run.conversation, run.user)) as turns:
        async for records in turns:
            for record in records:
                run.conversation.save(record)
            if base.settings.think_first:
                await base.think_first()
            for record in task.dialogue.steps if records is task.dialogue.opening else ():
                run.conversation.save(record)
            unfinished = await _answer_turn(run, base, until)
            if is_over() or unfinished:
                return unfinished
    return ""


def past_limit(max_steps: int) -> str:
    return f"It had not finished after {plural(max_steps, 'model request')}, the limit of max_steps"


async def _answer_turn(run: TaskRun, base: Run, until: Callable[[Reply], bool] | None) -> str:
    limit = base.settings.max_steps
    settings = replace(base.settings, max_steps=limit - len(run.saved.steps))
    try:
        stop = read_stop(await base.with_settings(settings).answer(until=until))
    except StepLimit:
        return past_limit(limit)
    except (ModelError, OverBudget):
        raise
    except UserError as error:
        return str(error)
    return stop.notice.text if stop.notice and (stop.failed or stop.why_not_run) else ""
