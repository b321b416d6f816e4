"""Moving among conversations, and within one's tree."""

import asyncio
import time
from pathlib import Path

from thinkchain_tui.commands.rewind import rewind as rewind_to
from thinkchain_tui.core.display.blocks import styled
from thinkchain_tui.core.journal.branches import Branch, outline
from thinkchain_tui.core.text.figures import age, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import last_changes
from thinkchain_tui.ui.actions import Handler, shared
from thinkchain_tui.ui.screens.conversations import ConversationPicker
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import ConfirmDialog
from thinkchain_tui.ui.widgets.choices import Choice

REWOUND = "Edit the prompt and send it to begin a new branch. /branches goes back to the old one."


async def resume(screen: MainScreen, conversation_id: str) -> None:
    screen.bench.conversation.require_idle()
    if not conversation_id:
        if not (summaries := await asyncio.to_thread(screen.bench.shared.catalogue.summaries)):
            raise UserError("There is no saved conversation in this folder yet.")
        conversation_id = str(await ConversationPicker(screen.bench, summaries).ask(screen.app) or "")
    if conversation_id:
        screen.bench.open_conversation(conversation_id)


async def rewind(screen: MainScreen, argument: str) -> None:
    conversation = screen.bench.conversation
    conversation.require_idle()
    if not (turns := conversation.transcript.turns):
        raise UserError("There is no earlier prompt to go back to.")
    if argument and not argument.isdecimal():
        raise UserError(f"/rewind takes a turn's number, from 1 to {len(turns)}.")
    choices = [Choice(turn.number, f"{turn.number}  {one_line(turn.prompt.text)}") for turn in turns]
    hints = "files stay as they are · {line.submit} edit · {dialog.close} close"
    picker = Picker("Rewind to", choices, current=len(turns), hints=hints)
    if not isinstance(number := int(argument) if argument else await picker.ask(screen.app), int):
        return
    await _offer_undo(screen, {turn.entry_id for turn in turns if turn.number >= number > 0})
    screen.prompt.restore(rewind_to(screen.bench, number).text)
    screen.set_focus(screen.prompt)
    screen.note([styled(f"Rewound to turn {number}. {REWOUND} Rewinding does not undo changes to files.", "muted")])


async def _offer_undo(screen: MainScreen, leaving: set[str]) -> None:
    """Now or never: once the turns are off the branch, /undo no longer sees what they changed."""
    branch = screen.bench.conversation.tree.branch
    while (found := last_changes(branch))[0] in leaving:
        paths = "\n".join(f"• {screen.bench.paths.short(Path(change.path))}" for change in found[1])
        details = [
            styled("Rewinding does not undo changes to files. A turn that you are leaving changed:", ""),
            styled(paths, ""),
        ]
        if not await ConfirmDialog("Undo them too?", details, "Undo", "Leave them").ask(screen.app):
            return
        screen.bench.undo()


async def branches(screen: MainScreen, argument: str) -> None:
    if argument:
        return await shared(screen, "branches", argument)
    conversation = screen.bench.conversation
    conversation.require_idle()
    if not (found := outline(conversation.tree)):
        raise UserError("This conversation has no branches yet. /rewind and /retry make them.")
    current = next((branch.leaf for branch in found if branch.current), None)
    if isinstance(leaf := await Picker("Branches", list(map(_choice, found)), current=current).ask(screen.app), str):
        conversation.switch_to(leaf)
    return None


def _choice(branch: Branch) -> Choice:
    stem = "  " * (min(branch.depth, 8) - 1) + "└ " if branch.depth else ""
    label = f"{stem}{'●' if branch.current else '○'} {branch.number}  {branch.origin}"
    return Choice(
        branch.leaf, label, branch.label, f"{plural(branch.turns, 'turn')} · {age(time.time() - branch.time)}"
    )


HANDLERS: dict[str, Handler] = {"resume": resume, "rewind": rewind, "branches": branches}
