"""The chat's main loop. It reads a line, does all that the line asks for, and only then reads the next."""

import asyncio
import contextlib
import functools
import logging
import signal
import sys
from collections.abc import Coroutine
from typing import Any

from thinkchain_tui import __version__
from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.commands.actions import split_command
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.commands.handlers.status import tool_counts
from thinkchain_tui.core.events import Alert, Change, Event, WorkEnded
from thinkchain_tui.errors import EXIT_INTERRUPTED, UserError
from thinkchain_tui.plain.front_end import LineFrontEnd
from thinkchain_tui.plain.keyboard import Keyboard
from thinkchain_tui.plain.narration import Narrator
from thinkchain_tui.plain.printer import Printer
from thinkchain_tui.workbench.adoption import UNLISTED, should_offer_init
from thinkchain_tui.workbench.workbench import Workbench

log = logging.getLogger(__name__)


def chat(bench: Workbench) -> int:
    """Start the workbench, and chat until the input ends. Returns the exit code."""
    if sys.stdin is None or sys.stdout is None:
        raise UserError("The chat needs standard input and output, and one of them is closed.")
    return asyncio.run(Chat(bench).attend())


class Chat:
    """The line-by-line chat: it reads messages, has them carried out, and handles Ctrl+C."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._keyboard, self._printer = Keyboard(sys.stdin.fileno()), Printer(on_closed=self._stop)
        self._narrator = Narrator(self._printer)
        self._front = LineFrontEnd(bench, self._keyboard, self._printer)
        if self._keyboard.is_terminal:  # otherwise nobody can be asked, and so nothing is approved
            bench.shared.user_prompts = self._front.questions
        self._talk: asyncio.Task[None] | None = None
        self._job: asyncio.Task[None] | None = None
        self._typing: asyncio.Task[str | None] | None = None
        self._idle = asyncio.Event()
        self._has_failed = False
        """Whether any turn has, which a script learns from the exit code."""
        """Whether the latest work was a step of a command, such as /undo, and so no turn."""
        self._reloads: dict[str, float | None] = {}
        self._claims: set[str] | None = None
        """Those that the user has been told of. None until the trust question has been put."""

    async def attend(self) -> int:
        loop = asyncio.get_running_loop()
        self._talk = asyncio.create_task(self._converse())
        loop.add_signal_handler(signal.SIGINT, self._interrupt)
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, self._stop)
        self._bench.listen(self._hear)
        try:
            await self._talk
        except asyncio.CancelledError:
            return EXIT_INTERRUPTED
        finally:
            await self._bench.close()
            self._part()
            if self._printer.failure:
                raise self._printer.failure
        return int(self._has_failed and not self._keyboard.is_terminal)

    async def _converse(self) -> None:
        await self._bench.shared.start()
        self._bench.shared.watch()
        if self._bench.shared.untrusted():
            await self._see_through(perform(self._front, "trust"))
        self._claims = {claim.summary for claim in self._bench.shared.untrusted()}
        await self._bench.tools.current()
        if not self._keyboard.is_terminal:  # a script cannot see that a server is still connecting
            await self._bench.shared.servers.settled()
        self._greet()
        if await should_offer_init(self._bench.shared):
            self._printer.say(UNLISTED)
        connecting = asyncio.create_task(self._connect())
        try:
            while not self._front.is_leaving and (message := await self._next_message()) is not None:
                await self._see_through(self._handle(message))
        finally:
            connecting.cancel()

    def _greet(self) -> None:
        bench, (options, note) = self._bench, self._bench.options()
        notes = bench.launch.notes
        model = f"{options.model}, {notes.label or summary(options)}"
        self._printer.say(f"thinkchain-tui {__version__} with {model}. Tools: {tool_counts(bench)}.")
        self._printer.say("/help lists the commands, and /exit leaves.")
        if notes.suggestions:
            self._printer.say("\n  ".join(["It can answer these:", *notes.suggestions]) + f"\n{notes.hint}")
        if bench.shared.environment.key_note:
            self._narrator.tell(Alert("warning", bench.shared.environment.key_note))
        if note:
            self._narrator.tell(Alert("warning", note))
        self._narrator.retell(bench.conversation.tree.branch)

    async def _connect(self) -> None:
        """Load the SDK while a person types. If that fails, the first request says why."""
        with contextlib.suppress(UserError):
            if self._keyboard.is_terminal and not (await self._bench.shared.service.backend()).has_credentials:
                self._hear(Alert("warning", "There is no API key. /login takes one, and /tools and /run need none."))

    def _part(self) -> None:
        conversation = self._bench.conversation
        self._printer.begin("")
        if conversation.tree.entries and not self._bench.launch.is_temporary:
            self._printer.say(f"To go on with this conversation: thinkchain-tui --resume {conversation.journal.id}")

    async def _next_message(self) -> str | None:
        """Ctrl+C gives up the lines so far, and asks again."""
        while True:
            self._typing = asyncio.create_task(self._read_message())
            try:
                return await self._typing
            except asyncio.CancelledError:
                if self._talk and self._talk.cancelling():
                    raise
                self._printer.say("Ctrl+D or /exit leaves.")

    async def _read_message(self) -> str | None:
        """A line that ends in a backslash goes on in the next, and a paste stays together."""
        lines: list[str] = []
        while (line := await self._next_line("... " if lines else "\nYou: ")) is not None:
            lines.append(line.removesuffix("\\"))
            if not line.endswith("\\"):
                break
        return "\n".join(lines) if lines else None

    async def _next_line(self, prompt: str) -> str | None:
        keyboard = self._keyboard
        if keyboard.is_terminal and not keyboard.has_typed_ahead():
            with self._printer.prompting(prompt):
                if (line := await keyboard.line()) is None:
                    return None
            self._printer.saw_enter()
            return line if split_command(line) else "\n".join([line, *keyboard.rest_of_paste()])
        if (line := await keyboard.line()) is not None:
            command = split_command(line)
            self._printer.say(prompt + ("/login" if command and command[0].lower() == "login" else line))
        return line

    async def _handle(self, text: str) -> None:
        self._keyboard.check_whole(text)
        if command := split_command(text):
            await perform(self._front, *command)
        elif text.strip() or self._front.draft:
            self._bench.send(text.strip("\n") if text.strip() else self._front.draft)
            self._front.draft = ""

    async def _see_through(self, work: Coroutine[Any, Any, None]) -> None:
        """Wait for the work, and for whatever it has set the conversation to do."""
        self._job = asyncio.create_task(work)
        try:
            await self._job
        except asyncio.CancelledError:
            if self._talk and self._talk.cancelling():
                raise
            self._narrator.tell(Alert("info", "Cancelled."))
        except UserError as error:
            self._narrator.tell(Alert("error", str(error)))
        except Exception as error:
            log.exception("a command failed")
            self._narrator.tell(Alert("error", f"A fault in thinkchain-tui stopped this: {error!r}."))
        while self._bench.conversation.activity:
            self._idle.clear()
            await self._idle.wait()
        self._job = None

    def _hear(self, event: Event) -> None:
        if isinstance(event, WorkEnded):
            self._has_failed |= event.outcome == "failed" and not event.is_hold
            self._idle.set()
        for news in self._changes() if isinstance(event, Change) else [event]:
            self._printer.when_free(functools.partial(self._narrator.tell, news))

    def _changes(self) -> list[Event]:
        """What the full screen shows in its tool browser and its trust dialog."""
        before = self._reloads
        self._reloads = {name: tool.reloaded for name, tool in self._bench.toolset.by_name.items()}
        if self._claims is None:
            return []
        told, self._claims = self._claims, {claim.summary for claim in self._bench.shared.untrusted()}
        news = [f"Loaded {name}." for name, saved in self._reloads.items() if saved not in (None, before.get(name))]
        news += [f"Once you /trust it, this folder {claim}." for claim in sorted(self._claims - told)]
        return [Alert("info", text) for text in news]

    def _interrupt(self) -> None:
        if self._front.is_editing:  # the key was meant for the editor
            return
        if not self._keyboard.is_terminal or not (self._job or self._typing):  # the latter while tools still load
            self._stop()
        elif self._job:
            self._keyboard.ahead.clear()
            # A command that waits for the conversation goes on, to report how far that got.
            (self._bench.conversation if self._bench.conversation.activity else self._job).cancel()
        elif self._typing:
            self._typing.cancel()

    def _stop(self) -> None:
        if self._talk:
            self._talk.cancel()
