"""Carrying out what the user asks. Each module here has the `HANDLERS` of one topic, and is imported on first use."""

import asyncio
import importlib
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from thinkchain_tui.commands.actions import GROUPS, find_action, split_command
from thinkchain_tui.core.events import Alert, Outcome
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.widgets.viewport import END
from thinkchain_tui.workbench.logs import log_path

if TYPE_CHECKING:
    from thinkchain_tui.ui.screens.main import MainScreen

Handler = Callable[["MainScreen", str], Awaitable[None]]
TOPICS = ("view", "general", "access", "conversation", "inspection", "tools")
log = logging.getLogger(__name__)


async def attempt(screen: "MainScreen", work: Callable[[], Awaitable[object]]) -> bool:
    """Whatever goes wrong becomes a message, and the app goes on."""
    try:
        await work()
    except UserError as error:
        screen.bench.emit(Alert("error", str(error)))
    except Exception as error:
        if screen.app.is_headless:  # under test, a fault must not pass for a message
            raise
        log.exception("an action failed")
        screen.bench.emit(Alert("error", f"A fault in thinkchain-tui: {error!r}. See {log_path(screen.bench.paths)}."))
    else:
        return True
    finally:
        screen.update()
    return False


async def dispatch(screen: "MainScreen", word: str, argument: str = "") -> None:
    if ":" in word:
        from thinkchain_tui.commands.servers import send_prompt

        return await send_prompt(screen.bench, word, argument)
    name = (action := find_action(word)).name
    for topic in (*TOPICS, "lab") if action in GROUPS["Lab"] and name != "break" else TOPICS:
        handlers: dict[str, Handler] = importlib.import_module(f"{__name__}.{topic}").HANDLERS
        if name in handlers:
            return await handlers[name](screen, argument.strip())
    return await shared(screen, name, argument.strip())


async def shared(screen: "MainScreen", name: str, argument: str = "") -> None:
    """Run a command as every front end does, and show what it says."""
    from thinkchain_tui.commands.handlers import perform

    screen.note(await perform(screen.bench, name, argument))


async def submit(screen: "MainScreen", line: str) -> None:
    """A prompt that cannot be sent goes back into the box. A short command is one ↑ away."""
    screen.memory.remember(line)
    command = split_command(line)
    work = partial(dispatch, screen, *command) if command else partial(_send, screen, line)
    if not await attempt(screen, work) and (not command or "\n" in line):
        screen.prompt.restore(line)


async def send_queued(screen: "MainScreen", outcome: Outcome) -> None:
    """After a turn that did not finish, what was queued may no longer apply, so it returns to the prompt."""
    if screen.queued and outcome != "done":
        screen.prompt.restore(*screen.queued)
        screen.queued.clear()
    elif screen.queued and not screen.bench.conversation.activity:
        line = screen.queued.pop(0)
        if not await attempt(screen, partial(_send, screen, line)):
            screen.queued.insert(0, line)
            await send_queued(screen, "failed")


async def start(screen: "MainScreen") -> None:
    """All that waits until the screen has been drawn."""
    from thinkchain_tui.ui.actions.access import greet

    await asyncio.sleep(0.05)  # the first keys come before any of this
    await screen.bench.start()
    screen.bench.watch()
    screen.monitor.start()
    await greet(screen)


async def _send(screen: "MainScreen", line: str) -> None:
    if screen.bench.conversation.activity:
        screen.queued.append(line)
    elif screen.bench.service.lacks_credentials:
        screen.prompt.restore(line)
        await dispatch(screen, "login")
    else:
        screen.bench.send(line)
        for pane in screen.panes:
            pane.select_step(None)
            pane.viewport.go_to(END)
