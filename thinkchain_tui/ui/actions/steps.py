"""The details of a step. What is done from there is done to that step, whatever has been selected meanwhile."""

from functools import partial

from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.ui import details
from thinkchain_tui.ui.actions.tools import edit_tool, rerun
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.reader import Page, Reader


async def open_step(screen: MainScreen, step: Step, call: Call | None) -> None:
    pages: dict[str, Page] = {"Call": partial(details.call_page, call)} if call else {}
    pages["Reply"] = partial(details.step_page, step)
    pages["Request"] = partial(details.request_page, screen.bench.conversation.tree, step)
    title = f"Turn {step.turn} · step {step.number}" + (f" · {call.name}" if call else "")
    offered = {"retry": "retry", "trials": "trials"} | ({"run": "rerun", "edit": "edit"} if call else {})
    match await Reader(title, pages, offered).ask(screen.app):
        case "run" if call:
            await rerun(screen, call)
        case "edit" if call:
            await edit_tool(screen, call.name)
        case str(action):
            from thinkchain_tui.ui.actions.lab import experiment

            await experiment(screen, action, step)
