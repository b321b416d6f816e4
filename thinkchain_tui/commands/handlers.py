"""The commands that work alike in every front end."""

from thinkchain_tui.commands import config, conversations, cost, export, help, lab, servers, status, tools
from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.commands.answers import Handler, misuse
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.workbench import Workbench

HANDLERS: dict[str, Handler] = {
    **help.HANDLERS,
    **config.HANDLERS,
    **status.HANDLERS,
    **conversations.HANDLERS,
    **cost.HANDLERS,
    **export.HANDLERS,
    **tools.HANDLERS,
    **servers.HANDLERS,
    **lab.HANDLERS,
}


async def perform(bench: Workbench, name: str, argument: str = "") -> list[Json]:
    """Do an action, and return what to show. Work that it gives the conversation may still be running."""
    if name not in HANDLERS:
        raise UserError(f"/{name} works only in the full-screen workbench.")
    if ACTIONS[name].needs_argument and not argument.strip():
        raise misuse(name)
    return await HANDLERS[name](bench, argument.strip())
