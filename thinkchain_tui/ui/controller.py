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
        self._waiting_commands = asyncio.Lock()

    async def perform(self, word: str, argument: str = "") -> None:
        await perform(self._front, word, argument)

    async def open_step(self, step: Step, call: Call | None) -> None:
        from thinkchain_tui.commands.handlers.steps import open_step

        await open_step(self._front, step, call)

    async def submit(self, line: str) -> None:
        """A prompt that cannot be sent goes back into the box. A short command is one ↑ away."""
        screen = self._screen
        screen.memory.remember(line)
        if command := split_command(line):
            async with self._waiting_commands:
                await screen.bench.released()
            if not await screen.attempt(partial(self.perform, *command)) and "\n" in line:
                screen.prompt.restore(line)
        elif agent := screen.bench.agent:
            if not await screen.attempt(partial(agent.type, line)):
                screen.prompt.restore(line)
        elif screen.bench.conversation.activity:
            screen.queued.append(line)
            screen.update()
        else:
            await self._send(line)

    async def send_queued(self, outcome: Ending) -> None:
        """After a turn that did not finish, what was queued may no longer apply, so it returns to the prompt."""
        if outcome != "done":
            self._take_back()
            return
        async with self._waiting_commands:  # they go first
            pass
        if self._screen.queued and not self._screen.bench.conversation.activity:
            await self._send(self._screen.queued.pop(0))

    async def _send(self, line: str) -> None:
        screen = self._screen
        if screen.bench.shared.service.lacks_credentials:
            self._take_back(line)
            await screen.attempt(partial(self.perform, "login"))
            return
        screen.sending = line
        is_sent = await screen.attempt(partial(screen.bench.send_in_background, line))
        screen.sending = ""  # not if the app quits meanwhile, which saves it with the draft
        if not is_sent:
            self._take_back(line)
            return
        for pane in screen.panes:
            pane.select_step(None)
            pane.viewport.go_to(END)

    def _take_back(self, *lines: str) -> None:
        if unsent := (*lines, *self._screen.queued):
            self._screen.queued.clear()
            self._screen.prompt.restore(*unsent)
