"""Carrying out what the user asks. Each topic is a module here with `HANDLERS`, and is imported on first use."""

import importlib
import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from thinkchain_tui.commands.actions import find_action
from thinkchain_tui.core.events import Alert
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.logs import log_path

if TYPE_CHECKING:
    from thinkchain_tui.ui.screens.main import MainScreen

Handler = Callable[["MainScreen", str], Awaitable[None]]
TOPICS = ("view", "general", "access", "conversation", "inspection", "tools", "lab")
"""Searched in this order. The lab is the slowest to import, so it comes last."""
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
        from thinkchain_tui.commands.prompts import send_prompt

        return await send_prompt(screen.bench, word, argument)
    name = find_action(word).name
    for topic in TOPICS:
        handlers: dict[str, Handler] = importlib.import_module(f"{__name__}.{topic}").HANDLERS
        if name in handlers:
            return await handlers[name](screen, argument.strip())
    return await shared(screen, name, argument.strip())


async def shared(screen: "MainScreen", name: str, argument: str = "") -> None:
    """Run a command as every front end does, and show what it says."""
    from thinkchain_tui.commands.handlers import perform

    screen.note(await perform(screen.bench, name, argument))
