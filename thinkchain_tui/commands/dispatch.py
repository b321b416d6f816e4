"""Finds the handler of a command or key, and runs it."""

import asyncio
import pkgutil
import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from importlib import import_module

from thinkchain_tui.commands.actions import Action, find_action
from thinkchain_tui.commands.arguments import misuse
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError

HANDLERS = "thinkchain_tui.commands.handlers"
SLOW_TO_IMPORT = ("evals", "improve", "draft")
Handler = Callable[[FrontEnd, str], Awaitable[Sequence[Json] | None]]
"""Takes the command's argument, and may return display blocks to show."""


async def perform(front: FrontEnd, word: str, argument: str = "") -> None:
    """Do the action that `word` names. Work that it gives the conversation may still be running afterwards."""
    if ":" in word:
        from thinkchain_tui.commands.mcp_prompts import send_prompt

        return await send_prompt(front.bench, word, argument)
    action, argument = find_action(word), argument.strip()
    if refusal := front.bench.launch.notes.refusals.get(action.name):
        raise UserError(refusal)
    if action.needs_argument and not argument:
        if not front.has_screen:
            raise misuse(action.name)
        if not (argument := (await front.ask(action.synopsis, action.summary) or "").strip()):
            return None
    if action.needs_screen:
        return await front.run_on_screen(action.name, argument)
    handler = await _load(action, front.bench.conversation)
    return front.show(await handler(front, argument) or ())


async def _load(action: Action, conversation: Conversation) -> Handler:
    """A module that is slow to import loads in a thread, so that the wait shows and keys work."""
    name = action.handler.partition(":")[0]
    module = f"{HANDLERS}.{name}"
    if name in SLOW_TO_IMPORT and module not in sys.modules and not conversation.activity:
        await conversation.hold("preparing", partial(asyncio.to_thread, import_module, module), is_stoppable=False)
    handler: Handler = pkgutil.resolve_name(f"{HANDLERS}.{action.handler}")
    return handler
