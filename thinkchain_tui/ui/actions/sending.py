"""Sending what was typed: at once, or from the queue when the turn has ended."""

from functools import partial

from thinkchain_tui.commands.actions import split_command
from thinkchain_tui.core.events import Ending
from thinkchain_tui.ui.actions import attempt, dispatch
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.widgets.viewport import END


async def submit(screen: MainScreen, line: str) -> None:
    """A prompt that cannot be sent goes back into the box. A short command is one ↑ away."""
    screen.memory.remember(line)
    command = split_command(line)
    work = partial(dispatch, screen, *command) if command else partial(_send, screen, line)
    if not await attempt(screen, work) and (not command or "\n" in line):
        screen.prompt.restore(line)


async def send_queued(screen: MainScreen, outcome: Ending) -> None:
    """After a turn that did not finish, what was queued may no longer apply, so it returns to the prompt."""
    if screen.queued and outcome != "done":
        screen.prompt.restore(*screen.queued)
        screen.queued.clear()
    elif screen.queued and not screen.bench.conversation.activity:
        line = screen.queued.pop(0)
        if not await attempt(screen, partial(_send, screen, line)):
            screen.queued.insert(0, line)
            await send_queued(screen, "failed")


async def _send(screen: MainScreen, line: str) -> None:
    if screen.bench.conversation.activity:
        screen.queued.append(line)
    elif screen.bench.shared.service.lacks_credentials:
        screen.prompt.restore(line)
        await dispatch(screen, "login")
    else:
        screen.bench.send(line)
        for pane in screen.panes:
            pane.select_step(None)
            pane.viewport.go_to(END)
