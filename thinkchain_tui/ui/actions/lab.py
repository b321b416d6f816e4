"""Opens the screen on which a piece of the lab's work is watched."""

import asyncio
from functools import partial

from thinkchain_tui.commands.handlers.tools import tool_choices
from thinkchain_tui.core.events import Ending
from thinkchain_tui.lab.retry import Retry
from thinkchain_tui.lab.trials.step_trial import StepTrial
from thinkchain_tui.ui.screens.lab.retry import RetryScreen
from thinkchain_tui.ui.screens.lab.trials import TrialsScreen
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker


async def watch(screen: MainScreen, work: Retry | StepTrial, task: asyncio.Task[Ending]) -> str | None:
    edit = partial(screen.start, partial(_edit, screen))
    view = RetryScreen(work, edit) if isinstance(work, Retry) else TrialsScreen(work, task, edit)
    return await view.ask(screen.app)


async def _edit(screen: MainScreen) -> None:
    """Always from a list: the tool to mend is often the one that was not called."""
    choices = tool_choices(tool for tool in screen.bench.toolset.by_name.values() if tool.path)
    if name := await Picker("Edit which tool?", choices).ask(screen.app):
        screen.perform("edit", str(name))
