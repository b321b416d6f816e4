"""The details of a step. What is done from there is done to that step, whatever has been selected meanwhile."""

from functools import partial

from thinkchain_tui.commands import details
from thinkchain_tui.commands.front_end import FrontEnd, Page
from thinkchain_tui.commands.handlers.tools import edit_tool, rerun
from thinkchain_tui.core.transcript.steps import Call, Step


async def open_step(front: FrontEnd, step: Step, call: Call | None) -> None:
    pages: dict[str, Page] = {"Call": partial(details.call_page, call)} if call else {}
    pages["Reply"] = partial(details.step_page, step)
    pages["Request"] = partial(details.request_page, front.bench.conversation.tree, step)
    title = f"Turn {step.turn} · step {step.number}" + (f" · {call.name}" if call else "")
    offered = {"retry": "retry", "trials": "trials"} | ({"run": "rerun", "edit": "edit"} if call else {})
    match await front.read(title, pages, offered):
        case "run" if call:
            await rerun(front, call)
        case "edit" if call:
            await edit_tool(front, call.name)
        case str(action):
            from thinkchain_tui.commands.handlers.lab import experiment

            await experiment(front, action, step)
