"""Carries out what the user asks on the main screen: commands, prompts, and the queue of prompts."""

import asyncio
from functools import partial

from thinkchain_tui.commands.actions import split_command
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.ui.front_end import ScreenFrontEnd
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.widgets.view.viewport import END


class ScreenController:
    def __init__(self, screen: MainScreen) -> None:
        self._screen, self._front = screen, ScreenFrontEnd(screen)
        self._typed_ahead = asyncio.Lock()

    async def perform(self, word: str, argument: str = "") -> None:
        await perform(self._front, word, argument)

    async def open_step(self, step: Step, call: Call | None) -> None:
        from thinkchain_tui.commands.handlers.steps import open_step

        await open_step(self._front, step, call)

    async def submit(self, line: str) -> None:
        """A prompt that cannot be sent goes back into the box. A short command is one ↑ away."""
        self._screen.memory.remember(line)
        command = split_command(line)
        if command or self._typed_ahead.locked():  # a prompt can be queued instead, unless a command is ahead of it
            async with self._typed_ahead:
                await self._screen.bench.released()
        work = partial(self.perform, *command) if command else partial(self._send, line)
        if not await self._screen.attempt(work) and (not command or "\n" in line):
            self._screen.prompt.restore(line)

    async def send_queued(self, outcome: Ending) -> None:
        """After a turn that did not finish, what was queued may no longer apply, so it returns to the prompt."""
        screen = self._screen
        if screen.queued and outcome != "done":
            screen.prompt.restore(*screen.queued)
            screen.queued.clear()
        elif screen.queued and not screen.bench.conversation.activity:
            line = screen.queued.pop(0)
            if not await screen.attempt(partial(self._send, line)):
                screen.queued.insert(0, line)
                await self.send_queued("failed")

    async def _send(self, line: str) -> None:
        screen = self._screen
        if screen.bench.conversation.activity:
            screen.queued.append(line)
        elif screen.bench.shared.service.lacks_credentials:
            screen.prompt.restore(line)
            await self.perform("login")
        else:
            await screen.bench.send_in_background(line)
            for pane in screen.panes:
                pane.select_step(None)
                pane.viewport.go_to(END)
