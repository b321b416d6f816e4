"""The path of a call: check its arguments, pause or ask, run it, cap the result, and save it whatever happens."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.secrets import redacted
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.loop.agent_loop import NOT_STARTED
from thinkchain_tui.core.loop.ports import Thread
from thinkchain_tui.core.loop.side_threads import ScratchThread
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.core.request.history import INTERRUPTED
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.calls.results import Admitted, admit, admit_aside
from thinkchain_tui.toolbox.calls.running import Caller, RunningCall, Services
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.schemas import argument_fault
from thinkchain_tui.toolbox.tool import Outcome
from thinkchain_tui.toolbox.user_prompts import UserPrompts


class Dispatcher:
    def __init__(
        self,
        registry: Registry,
        services: Services,
        environment: Environment,
        settings: Callable[[], Settings],
        person: Callable[[], UserPrompts],
    ) -> None:
        self._registry, self._services, self._environment = registry, services, environment
        self._settings, self._person = settings, person
        self._pausing = asyncio.Lock()

    async def run(
        self, call: Json, thread: Thread, caller: Caller = "model", only: Sequence[str] | None = None
    ) -> None:
        running: RunningCall | None = None
        intervention = ""
        outcome = admitted = None
        try:
            tool = self._registry.require(call["name"])
            if caller == "model" and not self._registry.is_on(tool):
                raise UserError(f"The tool {tool.name} is switched off.")
            if only is not None and tool.name not in only:
                raise UserError(f"The tool {tool.name} is not on offer here.")
            running = RunningCall(call["id"], tool, call["input"], thread, caller, self._services)
            if caller == "model" and tool.name in self._registry.breakpoints:
                intervention, outcome = await self._pause(running)
            outcome = outcome or await self._execute(running)
            admitted = await admit_aside(self.storable(outcome.content))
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
            admitted = admitted or admit(self.storable(outcome.content))
            thread.save(self._result(call, outcome, admitted, running, intervention))

    async def call(self, name: str, arguments: Json, caller: Caller, thread: ScratchThread | None = None) -> Result:
        """A call that no model made."""
        thread = thread or ScratchThread()
        await self.run({"id": os.urandom(6).hex(), "name": name, "input": arguments}, thread, caller)
        assert thread.result
        return thread.result

    def storable(self, value: Any) -> Any:
        """A JSON value from a tool, with no credential in it and nothing that UTF-8 cannot hold."""
        return well_formed(redacted(value, self._environment.secrets()))

    async def _execute(self, running: RunningCall) -> Outcome:
        if fault := await asyncio.to_thread(argument_fault, running.tool.spec.input_schema, running.arguments):
            return Outcome.saying("invalid", f"Not run: the arguments do not fit the schema. {fault}")
        return await running.run(running.tool.timeout or self._settings().tool_timeout)

    async def _pause(self, running: RunningCall) -> tuple[str, Outcome | None]:
        with running.held("paused"):
            async with self._pausing:
                choice = await self._person().intervene(running.tool.spec, running.arguments)
        if choice.result is not None:
            outcome = Outcome.saying("error" if choice.is_error else "ok", choice.result)
            return "error injected" if choice.is_error else "result supplied", outcome
        edited, running.arguments = choice.arguments != running.arguments, choice.arguments
        running.tool = self._registry.require(running.tool.name)  # its file may have been edited during the pause
        return "arguments edited" if edited else "", None

    def _result(
        self, call: Json, outcome: Outcome, admitted: Admitted, running: RunningCall | None, intervention: str
    ) -> Result:
        now, prints = time.time(), str(running.prints) if running else ""
        content, full_text = admitted
        display, prints, traceback = self.storable([outcome.display, prints, outcome.traceback])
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
            arguments=running.arguments if running and running.arguments != call["input"] else None,
            waits=tuple(running.waits) if running else (),
        )
