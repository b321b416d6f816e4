"""One call while it runs: its clock, its prints, and the app's answers to what it asks."""

import asyncio
import contextlib
import dataclasses
import json
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from thinkchain_tui import toolkit
from thinkchain_tui.core.events import CallUpdated
from thinkchain_tui.core.journal.records import FileChange, Json, KeptFile
from thinkchain_tui.core.loop.ports import Thread
from thinkchain_tui.core.request.history import without_thinking
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import Checkpoints, fingerprint
from thinkchain_tui.toolbox.calls.approval import Approver
from thinkchain_tui.toolbox.calls.path_risks import PathRisks
from thinkchain_tui.toolbox.calls.permissions import Caller, Permissions
from thinkchain_tui.toolbox.calls.prints import Prints
from thinkchain_tui.toolbox.calls.redacted_files import protect_secrets
from thinkchain_tui.toolbox.deadline import Deadline
from thinkchain_tui.toolbox.tool import Outcome, Runner, Tool, Unanswered
from thinkchain_tui.toolbox.user_prompts import NO_DEBUGGER, Question, ReadLine
from thinkchain_tui.toolbox.workspace import Workspace

PRINTS_SHOWN, PRINTS_SECONDS = 2000, 0.1


@dataclass(frozen=True, slots=True)
class Services:
    """What a running call can draw on."""

    workspace: Workspace
    approver: Approver
    risks: PathRisks
    checkpoints: Checkpoints | None
    consult: Callable[["RunningCall", str, str, bool, int | None], Awaitable[str]]
    install: Callable[["RunningCall", str], Awaitable[Json]]
    redacted: Callable[[Any], Any]
    """Takes secrets, and whatever UTF-8 cannot hold, out of a JSON value."""


@dataclass(slots=True)
class RunningCall:
    """The `Host` of one call."""

    id: str
    tool: Tool
    arguments: Json
    thread: Thread
    caller: Caller
    services: Services
    started: float | None = None
    prints: Prints = field(init=False)
    waits: list[tuple[float, float]] = field(default_factory=list)
    startup: float = 0.0
    files: tuple[KeptFile, ...] | None = None
    _permissions: Permissions = field(init=False)
    _before: dict[Path, str | None] = field(default_factory=dict)
    _changes: tuple[FileChange, ...] | None = None
    _deadline: Deadline = field(default_factory=Deadline)
    _showing_prints: asyncio.TimerHandle | None = None
    _debugger: contextlib.AsyncExitStack = field(default_factory=contextlib.AsyncExitStack)
    _read_line: ReadLine | None = None

    def __post_init__(self) -> None:
        self.prints = Prints(self.services.redacted)

    async def run(self, seconds: float) -> Outcome:
        services = self.services
        self._permissions = Permissions(
            self.tool, self.caller, services.approver, services.risks, self._preview, lambda: self.held("asking")
        )
        if self.caller == "model" and not self.tool.read_only:
            await protect_secrets(self.arguments, services.workspace.folder, services.redacted)
        await self._permissions.to_run(self.arguments, services.workspace.folder)
        self.started = time.time()
        self.progress("")
        try:
            async with self._deadline.after(seconds):
                outcome = await self._call()
            is_denial = self._permissions.was_denied and outcome.status == "error"
            return dataclasses.replace(outcome, status="denied") if is_denial else outcome
        except Unanswered:
            services.workspace.unanswered = self.tool.name
            raise
        except TimeoutError:
            if self.tool.source.startswith("mcp:"):  # unlike a worker, a server is not killed, and may carry on
                services.workspace.unanswered = self.tool.name
            return Outcome.saying(
                "timeout", f"Stopped after its timeout of {seconds:g} seconds. The outcome is unknown."
            )
        finally:
            if self._showing_prints:
                self._showing_prints.cancel()
            await self._debugger.aclose()

    async def note_changes(self) -> None:
        """Work out `changes` in a thread, since it reads every file that the call wrote."""
        self._changes = await asyncio.to_thread(self.changes) if self._before else ()

    def changes(self) -> tuple[FileChange, ...]:
        if self._changes is not None:
            return self._changes
        changes = []
        for path, before in list(self._before.items()):
            with contextlib.suppress(OSError):
                changes.append(FileChange(str(path), before, fingerprint(path)))
        return tuple(change for change in changes if change.before != change.after)

    @contextlib.contextmanager
    def held(self, state: Literal["asking", "paused"]) -> Iterator[None]:
        """While the user decides."""
        self.thread.emit(CallUpdated(self.id, state, began := time.time()))
        try:
            yield
        finally:
            self.waits.append((began, time.time()))
            if self.started:
                self.progress("")

    def printed(self, text: str) -> None:
        self.prints.add(text)
        if text and self._deadline.is_running and not self._showing_prints:
            self._showing_prints = asyncio.get_running_loop().call_later(PRINTS_SECONDS, self._show_prints)

    def show(self, display: Sequence[Json]) -> None:
        self.thread.emit(CallUpdated(self.id, "running", time.time(), display=self.services.redacted(tuple(display))))

    def progress(self, message: str, fraction: float | None = None) -> None:
        share = min(1.0, max(0.0, fraction)) if isinstance(fraction, int | float) else None
        self.thread.emit(CallUpdated(self.id, "running", time.time(), self.services.redacted(str(message)), share))

    def without_deadline(self) -> contextlib.AbstractContextManager[None]:
        return self._deadline.paused()

    @contextlib.contextmanager
    def starting(self) -> Iterator[None]:
        began = time.time()
        try:
            with self.without_deadline():
                yield
        finally:
            self.startup += time.time() - began

    async def request(self, method: str, arguments: Json) -> Any:
        if method == "progress":
            return self.progress(**arguments)
        with self.without_deadline():
            return await self._answer(method, arguments)

    async def _answer(self, method: str, arguments: Json) -> Any:
        """What each method of the toolkit's `Context` does."""
        match method, arguments:
            case "conversation", _:
                messages = self.thread.history.settled_messages
                return without_thinking(each for each in messages if each["role"] != "system")
            case "ask", {"prompt": prompt, "system": system, "as_thinking": as_thinking}:
                return await self.services.consult(self, prompt, system, as_thinking, arguments.get("max_tokens"))
            case "confirm", {"question": question, "details": details}:
                return await self._permissions.confirm(Question(str(question), details))
            case "before_read", {"path": path}:
                return await self._permissions.to_read(Path(path))
            case "before_write", {"path": path}:
                await self._permissions.to_write(Path(path))
                return await self.keep(Path(path))
            case "before_fetch", {"url": url}:
                return await self._permissions.to_fetch(url)
            case "install_tool", {"source": source}:
                return await self.services.install(self, source)
            case "debug", {"output": output}:
                return await self._debug(output)
            case "elicit", {"message": message, "schema": schema}:
                with self.held("asking"):
                    return await self.services.approver.elicit(f"The tool {self.tool.name} asks", message, schema)
        raise UserError(f"The app has no service called {method}.")

    async def _debug(self, output: str | None) -> str | None:
        """Show a debugger's output, and give the user's next command. Empty output opens it, and None closes it."""
        if self.services.workspace.is_isolated:
            raise UserError(NO_DEBUGGER)
        if output is None:
            self._read_line = None
            await self._debugger.aclose()
            return None
        if not self._read_line:
            self._read_line = await self._debugger.enter_async_context(self.services.approver.debugger(self.tool.name))
            self._debugger.enter_context(self.held("paused"))
        return await self._read_line(output) if output else None

    async def keep(self, path: Path) -> None:
        """Note the path's present state, for undo."""
        checkpoints = self.services.checkpoints
        if checkpoints and (target := path.resolve()) not in self._before and self.caller == "model":
            try:
                self._before[target] = await asyncio.to_thread(checkpoints.keep, target)
            except OSError as error:
                raise UserError(f"Cannot copy {path} for undo: {error.strerror}.") from error

    async def _call(self) -> Outcome:
        """In a run's own process, a path in the project stands for the same path in the run's copy."""
        runner, isolation = self._runner, self.services.workspace.isolation
        if isolation is None or runner is self.tool.runner:
            return await runner.call(self.tool.name, self.arguments, self)
        outcome = await runner.call(self.tool.name, isolation.inward(self.arguments), self)
        return dataclasses.replace(outcome, content=isolation.outward(outcome.content))

    @property
    def _runner(self) -> Runner:
        workspace = self.services.workspace
        return self.tool.runner.within(workspace) if workspace.is_isolated else self.tool.runner

    def _show_prints(self) -> None:
        self._showing_prints = None
        self.thread.emit(CallUpdated(self.id, "running", time.time(), prints=str(self.prints)[-PRINTS_SHOWN:]))

    async def _preview(self) -> list[Json]:
        arguments = toolkit.code(json.dumps(self.arguments, indent=2, ensure_ascii=False), "json")
        return await self._runner.preview(self.tool.name, self.arguments) or [arguments]
