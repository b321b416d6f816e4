"""The user's own agent: a function or a program with a loop of its own, which is graded by what it sends."""

import asyncio
import contextlib
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from thinkchain_tui.claude.endpoint.answering import ModelResponder
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Prompt, Reply
from thinkchain_tui.core.loop.stops import read_stop
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.programs import Program, located
from thinkchain_tui.lab.agents.wire import Cutoff, Wire
from thinkchain_tui.lab.agents.wire_changes import SETTINGS
from thinkchain_tui.lab.graders.check import Hook
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Agent, Task
from thinkchain_tui.workbench.watching import NO_REQUEST

OUTPUT_SHOWN = 1500
TIME_TO_RETURN = 5.0
"""Seconds for a function whose request was refused. It must return if its process is to run the task's check."""


class _Code(Protocol):
    @property
    def output(self) -> str:
        """The end of what it has printed."""

    async def answer(self, prompt: str) -> str:
        """Returns how it failed, if it did. Cancelling this ends its process."""


@dataclass(frozen=True, slots=True)
class UsersAgent(Agent):
    """It has a `function` or a `command`."""

    function: Hook | None = None
    command: Sequence[str] = ()
    stops_at_first_call: bool = False

    runs_code = True
    brings_setup = True

    @property
    def label(self) -> str:
        return self.function.label if self.function else shlex.join(self.command)

    def entry_files(self, project: Path) -> list[Path]:
        if self.function:
            return [self.function.path]
        paths = map(Path, located(self.command, project))
        return [path for path in paths if path.is_relative_to(project) and path.is_file()]

    def check_settings(self, names: Iterable[str]) -> None:
        if name := next((name for name in names if name not in SETTINGS), None):
            raise UserError(
                f"{name} cannot be applied to an agent's requests. "
                f"These can: descriptions, tools, {', '.join(SETTINGS)}."
            )

    async def answer(self, task: Task, run: TaskRun) -> str:
        assert run.line
        wire = Wire(task, run, stops_at_first_call=self.stops_at_first_call)
        code = _Function(self.function, run) if self.function else Program(self.command, run.base.workspace)
        async with run.line.answered_by(ModelResponder(wire.answer)):
            unfinished = await self._converse(task, run, wire, code)
        # A conversation in the background may have gone on since the last turn ended.
        cutoff, run.printed = wire.cut_by, code.output
        wire.log.save_asides(cutoff.why_not_run if cutoff else "")
        steps = (*run.saved.steps[-1:], *run.saved.all_steps)
        models = dict.fromkeys(step.reply.options.model for step in steps if step.reply)
        run.evidence = replace(run.evidence, models=tuple(models))
        return _cut_short(run, cutoff) if cutoff else unfinished

    async def _converse(self, task: Task, run: TaskRun, wire: Wire, code: _Code) -> str:
        spoken = Conversation.unsaved()  # a simulated user sees their own words, whatever the agent makes of them
        async with contextlib.aclosing(task.dialogue.turns(spoken, run.user)) as turns:
            async for records in turns:
                (prompt,) = records
                assert isinstance(prompt, Prompt)
                failure = await self._attend(prompt.text, run, wire, code)
                cutoff = wire.cut_by
                which, last = wire.log.save_turn(prompt.text, cutoff.why_not_run if cutoff else "")
                run.evidence = replace(run.evidence, answered_in=which or run.evidence.answered_in)
                if cutoff:
                    return ""
                if wire.failure:
                    raise wire.failure
                if failure or last is None:
                    raise UserError(_with_output(f"The agent {failure}." if failure else NO_REQUEST, code, run))
                if unfinished := _why_unfinished(last):
                    return unfinished
                spoken.save(prompt)
                spoken.save(last)
        return ""

    async def _attend(self, prompt: str, run: TaskRun, wire: Wire, code: _Code) -> str:
        """Has it answer one turn, until it is done, falls silent or is cut off. Returns how it failed, if it did."""
        limit = run.base.settings.tool_timeout
        wire.begin_turn()
        answering = asyncio.ensure_future(code.answer(prompt))
        try:
            while not (answering.done() or wire.cutoff.done()):
                if wire.silence >= limit:
                    return f"sent no request for {limit} seconds, which is the tool_timeout, and was stopped"
                either: list[asyncio.Future[Any]] = [answering, wire.cutoff]
                await asyncio.wait(either, timeout=limit - wire.silence, return_when=asyncio.FIRST_COMPLETED)
            if answering.done():
                return answering.result()
            cutoff = wire.cutoff.result()
            if self.function and not (cutoff.forbidden or cutoff.fault):
                wire.may_refuse.set()
                await asyncio.wait([answering], timeout=TIME_TO_RETURN)
            return ""
        finally:
            answering.cancel()
            await asyncio.wait([answering])


@dataclass(frozen=True, slots=True)
class _Function:
    hook: Hook
    run: TaskRun

    @property
    def output(self) -> str:
        assert self.run.functions
        return self.run.functions.output(self.run.base.workspace)

    async def answer(self, prompt: str) -> str:
        assert self.run.functions
        workspace, hook = self.run.base.workspace, self.hook
        result = await self.run.functions.call(workspace, hook.path, hook.function, prompt, is_timed=False)
        error = result.error if result.assertion is None else f"AssertionError: {result.assertion}"
        return f"crashed: {error.rstrip('.')}" if error else ""


def _cut_short(run: TaskRun, cutoff: Cutoff) -> str:
    if cutoff.fault:
        raise cutoff.fault
    run.evidence = replace(run.evidence, stopped_at=cutoff.forbidden)
    return cutoff.unfinished


def _why_unfinished(last: Reply) -> str:
    match last.stop_reason:
        case "max_tokens":
            return f"Its last reply was cut at the agent's own limit of {last.options.max_tokens} output tokens"
        case "refusal" if notice := read_stop(last).notice:
            return notice.text
    return ""


def _with_output(failure: str, code: _Code, run: TaskRun) -> str:
    isolation = run.base.workspace.isolation
    assert isolation
    output = run.base.shared.redacted(isolation.outward(code.output)).strip()[-OUTPUT_SHOWN:]
    return f"{failure} Its output ended:\n{output}" if output else failure
