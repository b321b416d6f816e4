"""One call while it runs: its clock, its prints, and the app's answers to what it asks."""

import asyncio
import contextlib
import dataclasses
import itertools
import json
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from thinkchain_tui import toolkit
from thinkchain_tui.config.consents import Grant
from thinkchain_tui.core.display.blocks import warning_blocks
from thinkchain_tui.core.events import CallUpdated
from thinkchain_tui.core.journal.records import FileChange, Json
from thinkchain_tui.core.loop.ports import Thread
from thinkchain_tui.core.request.history import without_thinking
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import Checkpoints, fingerprint
from thinkchain_tui.toolbox.calls.approval import Approver, Denied
from thinkchain_tui.toolbox.calls.path_risks import OUTSIDE, PathRisks
from thinkchain_tui.toolbox.calls.prints import Prints
from thinkchain_tui.toolbox.tool import Outcome, Runner, Tool
from thinkchain_tui.toolbox.user_prompts import NO_DEBUGGER, Question, ReadLine
from thinkchain_tui.toolbox.workspace import Workspace

PATH_LIKE = re.compile(r"[^\0\n]{1,1000}")
PATHS_CHECKED = 200
PRINTS_SHOWN, PRINTS_SECONDS = 2000, 0.1
REQUESTS = (
    "progress",
    "conversation",
    "ask",
    "confirm",
    "before_read",
    "before_write",
    "before_fetch",
    "install_tool",
    "debug",
)
Caller = Literal["model", "app", "hand"]
"""A call by hand asks only to `confirm`. Undo and the on/off switch apply to the model's calls alone."""


@dataclass(frozen=True, slots=True)
class Services:
    """What a running call can draw on."""

    workspace: Workspace
    approver: Approver
    risks: PathRisks
    checkpoints: Checkpoints | None
    consult: Callable[["RunningCall", str, str, bool, int | None], Awaitable[str]]
    install: Callable[["RunningCall", str], Awaitable[Json]]


@dataclass(slots=True)
class RunningCall:
    id: str
    tool: Tool
    arguments: Json
    thread: Thread
    caller: Caller
    services: Services
    started: float | None = None
    prints: Prints = field(default_factory=Prints)
    waits: list[tuple[float, float]] = field(default_factory=list)
    startup: float = 0.0
    _warned: set[Path] = field(default_factory=set)
    _was_denied: bool = False
    _hosts: set[str] = field(default_factory=set)
    _readable: set[Path] = field(default_factory=set)
    _before: dict[Path, str | None] = field(default_factory=dict)
    _changes: tuple[FileChange, ...] | None = None
    _clock: asyncio.Timeout | None = None
    _showing_prints: asyncio.TimerHandle | None = None
    _debugger: contextlib.AsyncExitStack = field(default_factory=contextlib.AsyncExitStack)
    _read_line: ReadLine | None = None
    _pauses: int = 0
    _time_left: float = 0.0

    async def run(self, seconds: float) -> Outcome:
        standing: Grant = ("tool", self.tool.name)
        if not self.tool.read_only and self._must_ask(standing):
            always = f"{self.tool.name} in this folder"
            risks = await asyncio.to_thread(self._named_risks)
            details = [*warning_blocks("\n".join(risks.values())), *await self._preview()]
            await self._approve(Question(f"Run {self.tool.name}?", details, always), standing)
            self._warned = set(risks)
        self.started = time.time()
        self.progress("")
        try:
            async with asyncio.timeout(seconds) as self._clock:
                outcome = await self._runner.call(self.tool.name, self.arguments, self)
            is_denial = self._was_denied and outcome.status == "error"
            return dataclasses.replace(outcome, status="denied") if is_denial else outcome
        except TimeoutError:
            return Outcome.saying(
                "timeout", f"Stopped after its timeout of {seconds:g} seconds. The outcome is unknown."
            )
        finally:
            self._clock = None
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
        if text and self._clock and not self._showing_prints:
            self._showing_prints = asyncio.get_running_loop().call_later(PRINTS_SECONDS, self._show_prints)

    def show(self, display: Sequence[Json]) -> None:
        self.thread.emit(CallUpdated(self.id, "running", time.time(), display=tuple(display)))

    def progress(self, message: str, fraction: float | None = None) -> None:
        share = min(1.0, max(0.0, fraction)) if isinstance(fraction, int | float) else None
        self.thread.emit(CallUpdated(self.id, "running", time.time(), str(message), share))

    @contextlib.contextmanager
    def without_deadline(self) -> Iterator[None]:
        now = asyncio.get_running_loop().time
        if self._clock and not self._clock.expired() and (deadline := self._clock.when()):
            self._time_left = deadline - now()
            self._clock.reschedule(None)
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if self._clock and not self._clock.expired() and not self._pauses:
                self._clock.reschedule(now() + self._time_left)

    @contextlib.contextmanager
    def starting(self) -> Iterator[None]:
        began = time.time()
        try:
            with self.without_deadline():
                yield
        finally:
            self.startup += time.time() - began

    async def request(self, method: str, arguments: Json) -> Any:
        if method not in REQUESTS:
            raise UserError(f"The app has no service called {method}.")
        if method == "progress":
            return self.progress(**arguments)
        with self.without_deadline():
            return await getattr(self, method)(**arguments)

    async def conversation(self) -> list[Json]:
        return without_thinking(each for each in self.thread.history.settled_messages if each["role"] != "system")

    async def ask(self, prompt: str, system: str, as_thinking: bool, max_tokens: int | None = None) -> str:
        return await self.services.consult(self, prompt, system, as_thinking, max_tokens)

    async def install_tool(self, source: str) -> Json:
        return await self.services.install(self, source)

    async def debug(self, output: str | None) -> str | None:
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

    async def confirm(self, question: str, details: list[Json]) -> None:
        """Even in a call by hand: whoever typed the arguments has not seen what the tool now wants agreed."""
        if not self.services.approver.is_settled():
            await self._ask(Question(str(question), details))

    async def before_read(self, path: str) -> None:
        """A folder that the user let it read covers the files within, but not the secrets among them."""
        risk, target = self.services.risks.read_risk(Path(path)), Path(path).resolve()
        is_covered = risk == OUTSIDE and any(map(target.is_relative_to, self._readable))
        if risk and not is_covered and not self._user_saw(Path(path)):
            await self._approve(Question(f"Let {self.tool.name} read {_named(Path(path))}? It {risk}."))
        if risk:
            self._readable.add(target)

    async def before_write(self, path: str) -> None:
        risk = self.services.risks.write_risk(Path(path))
        if (risk or self.tool.read_only) and not self._user_saw(Path(path)) and self._must_ask():
            why = f" It {risk}." if risk else ""
            await self._approve(
                Question(f"Let {self.tool.name} write {_named(Path(path))}?{why}", await self._preview())
            )
        await self.keep(Path(path))

    async def keep(self, path: Path) -> None:
        """Note the path's present state, for undo."""
        checkpoints = self.services.checkpoints
        if checkpoints and (target := path.resolve()) not in self._before and self.caller == "model":
            try:
                self._before[target] = await asyncio.to_thread(checkpoints.keep, target)
            except OSError as error:
                raise UserError(f"Cannot copy {path} for undo: {error.strerror}.") from error

    async def before_fetch(self, url: str) -> None:
        # Clients disagree on where a host ends if a backslash comes first, so read it as they would.
        host = urlsplit(url.replace("\\", "/")).hostname or url
        if host not in self._hosts:
            question = Question(
                f"Let {self.tool.name} fetch from {host}?", [toolkit.text(url)], f"{host} in this folder"
            )
            await self._approve(question, ("host", host))
            self._hosts.add(host)

    @property
    def _runner(self) -> Runner:
        workspace = self.services.workspace
        return self.tool.runner.within(workspace) if workspace.is_isolated else self.tool.runner

    def _show_prints(self) -> None:
        self._showing_prints = None
        self.thread.emit(CallUpdated(self.id, "running", time.time(), prints=str(self.prints)[-PRINTS_SHOWN:]))

    def _user_saw(self, path: Path) -> bool:
        """The user approved this very call, and was warned about this path in it."""
        return path.resolve() in self._warned

    def _named_risks(self) -> dict[Path, str]:
        """For each argument that could be a path, why writing there would need asking."""
        named = (self.services.workspace.folder / text for text in _texts(self.arguments) if PATH_LIKE.fullmatch(text))
        risks = {}
        for path in itertools.islice(named, PATHS_CHECKED):
            with contextlib.suppress(OSError, RuntimeError):
                if risk := self.services.risks.write_risk(path):
                    risks[path.resolve()] = f"{_named(path)} {risk}."
        return risks

    def _must_ask(self, standing: Grant | None = None) -> bool:
        return self.caller != "hand" and not self.services.approver.is_settled(standing)

    async def _approve(self, question: Question, standing: Grant | None = None) -> None:
        if self._must_ask(standing):
            await self._ask(question, standing)

    async def _ask(self, question: Question, standing: Grant | None = None) -> None:
        with self.held("asking"):
            from_model = self.caller == "model"
            try:
                await self.services.approver.require(dataclasses.replace(question, from_call=from_model), standing)
            except Denied:
                self._was_denied = True
                raise

    async def _preview(self) -> list[Json]:
        arguments = toolkit.code(json.dumps(self.arguments, indent=2, ensure_ascii=False), "json")
        return await self._runner.preview(self.tool.name, self.arguments) or [arguments]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _named(path: Path) -> str:
    return str(path) if path == path.resolve() else f"{path} (really {path.resolve()})"
