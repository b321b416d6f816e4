"""The path of every call: wait its turn, check its arguments, pause or ask, run it, cap the result, and save it."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.loop.agent_loop import NOT_STARTED
from thinkchain_tui.core.loop.ports import Offer, Thread
from thinkchain_tui.core.loop.side_threads import SideThread
from thinkchain_tui.core.request.history import INTERRUPTED
from thinkchain_tui.core.values import limit_fault
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.calls.permissions import Caller
from thinkchain_tui.toolbox.calls.results import Admitted, admit, admit_aside
from thinkchain_tui.toolbox.calls.running import RunningCall, Services
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.schemas import argument_fault
from thinkchain_tui.toolbox.tool import Outcome, Tool
from thinkchain_tui.toolbox.workspace import Declare

Mock = Callable[[str, Json], Outcome | None]
"""Given a tool's name and the arguments, it may answer in the tool's place."""


@dataclass(frozen=True, slots=True)
class Dispatcher:
    """The tools as one run's loop sees them."""

    tools: Registry
    services: Services
    caller: Caller
    breakpoints: Collection[str] = ()
    mock: Mock | None = None
    warn: Callable[[str], None] = lambda text: None

    async def offer(self) -> Offer:
        offer = (await self.tools.current()).offer()
        for name, corrections in offer.corrections.items():
            self.warn(f"{name}: {' '.join(corrections)}")
        return offer

    async def run(self, call: Json, thread: Thread) -> None:
        running: RunningCall | None = None
        intervention = ""
        outcome = admitted = None
        try:
            async with self._turn(call["name"], thread) as declare:
                tool = await self._tool(call["name"], declare)
                running = RunningCall(call["id"], tool, call["input"], thread, self.caller, self.services)
                if tool.name in self.breakpoints:
                    intervention, outcome = await self._pause(running, declare)
                outcome = outcome or await self._execute(running)
                admitted = await admit_aside(self.services.redacted(outcome.content))
                await running.note_changes()
        except Denied as error:
            outcome = Outcome.saying("denied", str(error))
        except UserError as error:
            outcome = Outcome.saying("error", str(error))
        finally:
            if outcome is None:
                began = running and running.started
                outcome = (
                    Outcome.saying("interrupted", INTERRUPTED) if began else Outcome.saying("skipped", NOT_STARTED)
                )
            admitted = admitted or admit(self.services.redacted(outcome.content))
            thread.save(self._result(call, outcome, admitted, running, intervention))

    def _turn(self, name: str, thread: Thread) -> contextlib.AbstractAsyncContextManager[Declare]:
        if isinstance(thread, SideThread):  # it runs within the turn of the call that asked for it
            return contextlib.nullcontext(_only_reading)
        tool = self.tools.loaded.by_name.get(name)
        return self.services.workspace.turn(read_only=bool(tool and tool.read_only))

    async def _tool(self, name: str, declare: Declare) -> Tool:
        """The tool as it is now. A save since the call took its turn may have made a writer of it."""
        tools = await self.tools.current()
        tool = tools.require(name)
        if self.caller == "model" and not tools.is_on(tool):
            raise UserError(f"The tool {name} is {'switched off' if tools.only is None else 'not on offer here'}.")
        await declare(tool.read_only)
        return tool

    async def _execute(self, running: RunningCall) -> Outcome:
        tool, arguments = running.tool, running.arguments
        if fault := limit_fault(arguments):
            return Outcome.saying("invalid", f"Not run: {fault}.")
        if fault := await asyncio.to_thread(argument_fault, tool.spec.input_schema, arguments):
            return Outcome.saying("invalid", f"Not run: the arguments do not fit the schema. {fault}")
        if self.mock and (mocked := self.mock(tool.name, arguments)):
            return mocked
        workspace = self.services.workspace
        async with workspace.in_use():
            outcome = await running.run(tool.timeout or self.tools.settings().tool_timeout)
            running.files = await workspace.changed_files()
        return outcome

    async def _pause(self, running: RunningCall, declare: Declare) -> tuple[str, Outcome | None]:
        with running.held("paused"):
            choice = await self.services.approver.intervene(running.tool.spec, running.arguments)
        if choice.result is not None:
            outcome = Outcome.saying("error" if choice.is_error else "ok", choice.result)
            return "error injected" if choice.is_error else "result supplied", outcome
        edited, running.arguments = choice.arguments != running.arguments, choice.arguments
        running.tool = await self._tool(running.tool.name, declare)  # its file may have been edited during the pause
        return "arguments edited" if edited else "", None

    def _result(
        self, call: Json, outcome: Outcome, admitted: Admitted, running: RunningCall | None, intervention: str
    ) -> Result:
        now, prints = time.time(), str(running.prints) if running else ""
        content, full_text = admitted
        display, traceback = self.services.redacted([outcome.display, outcome.traceback])
        return Result(
            call["id"],
            call["name"],
            outcome.status,
            content,
            (running and running.started) or now,
            now,
            display=tuple(display),
            prints=prints,
            traceback=traceback,
            full_text=full_text,
            changes=running.changes() if running else (),
            intervention=intervention,
            arguments=self.services.redacted(running.arguments)
            if running and running.arguments != call["input"]
            else None,
            waits=tuple(running.waits) if running else (),
            startup=running.startup if running else 0.0,
            structured=self.services.redacted(outcome.structured),
            is_structured=outcome.is_structured,
            files=running.files if running else None,
        )


async def _only_reading(read_only: bool) -> None:
    if not read_only:
        raise UserError("Not run: the tool is no longer read-only, and a separate model call may only read.")
