"""Opens the screen on which a piece of the lab's work is watched."""

import asyncio
from collections.abc import Collection
from functools import partial

from thinkchain_tui.commands.front_end import Choice, LabWork
from thinkchain_tui.commands.handlers.tools import tool_choices
from thinkchain_tui.core.events import Ending
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.review import Review
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.retry import Retry
from thinkchain_tui.ui.screens.lab.improve import ImproveScreen
from thinkchain_tui.ui.screens.lab.report import ReportScreen
from thinkchain_tui.ui.screens.lab.retry import RetryScreen
from thinkchain_tui.ui.screens.lab.trials import TrialsScreen
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker


async def watch(screen: MainScreen, work: LabWork, task: asyncio.Task[Ending] | None) -> str | None:
    def edit(in_play: Collection[str]) -> None:
        screen.start(partial(_edit, screen, in_play))

    match work:
        case Retry():
            return await RetryScreen(work, edit).ask(screen.app)
        case Improvement():
            return await ImproveScreen(screen.bench, work, task, edit).ask(screen.app)
        case Review():
            return await ReportScreen(work, edit).ask(screen.app)
    return await TrialsScreen(work, task, edit).ask(screen.app)


async def _edit(screen: MainScreen, in_play: Collection[str]) -> None:
    """The others on offer follow those in play, since the tool to fix is often one that was not called."""
    tools = screen.bench.toolset
    groups = {
        "In play": [tools.by_name[name] for name in in_play if name in tools.by_name],
        "Also on offer": [tool for tool in tools.switched_on if tool.name not in in_play],
    }
    editable = {tool.name for tool in tools.by_name.values() if tool.path or screen.bench.is_rewordable(tool)}
    rows = {title: tool_choices(tool for tool in group if tool.name in editable) for title, group in groups.items()}
    if not (choices := [each for title in rows if rows[title] for each in (Choice(None, title), *rows[title])]):
        raise UserError("No tool on offer has a file to edit here.")
    if name := await Picker("Edit which tool?", choices).ask(screen.app):
        screen.perform("edit", str(name))
