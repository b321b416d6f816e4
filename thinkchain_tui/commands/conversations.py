"""Commands that move between conversations and branches, or act on the current one."""

import asyncio
import time
from collections.abc import Iterable
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.commands.answers import Handler, chosen_number
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.journal.branches import Branch, outline
from thinkchain_tui.core.journal.records import Json, Title
from thinkchain_tui.core.text.figures import age, dollars, plural
from thinkchain_tui.store.catalogue import Summary
from thinkchain_tui.store.checkpoints import LIMITS, last_changes
from thinkchain_tui.workbench.workbench import Workbench

LISTED = 30
DEEPEST_INDENT = 8


async def go_on(bench: Workbench, argument: str) -> list[Json]:
    bench.go_on()
    return []


async def compact(bench: Workbench, argument: str) -> list[Json]:
    bench.compact(argument)
    return []


async def new(bench: Workbench, argument: str) -> list[Json]:
    previous = bench.conversation
    bench.open_conversation(None)
    way_back = [hint(f"/resume {previous.journal.id} goes back.")] if previous.tree.entries else []
    return [toolkit.text("Started a new conversation."), *way_back]


async def resume(bench: Workbench, argument: str) -> list[Json]:
    if argument:
        bench.open_conversation(argument)
        return [toolkit.text(f"Resumed: {bench.conversation.tree.title}")]
    if not (saved := await asyncio.to_thread(bench.shared.catalogue.summaries)):
        return [toolkit.text("There is no saved conversation in this folder yet.")]
    more = f" `thinkchain-tui conversations` lists all {len(saved)}." if len(saved) > LISTED else ""
    advice = f"/resume ID opens one, and the end of an id is enough.{more}"
    return [heading("Conversations"), conversation_table(saved[:LISTED]), hint(advice)]


def conversation_table(summaries: Iterable[Summary]) -> Json:
    rows = [
        (each.id, age(time.time() - each.updated), each.turns, each.model, dollars(each.cost), each.title)
        for each in summaries
    ]
    return toolkit.table(("Id", "Updated", "Turns", "Model", "Cost", "Title"), rows)


async def rename(bench: Workbench, argument: str) -> list[Json]:
    bench.conversation.save(Title(argument))
    return [toolkit.text(f"Renamed: {bench.conversation.tree.title}")]


async def branches(bench: Workbench, argument: str) -> list[Json]:
    found = outline(bench.conversation.tree)
    if argument:
        number = chosen_number(argument, len(found), "branch")
        branch = next(each for each in found if each.number == number)
        if not branch.current:
            bench.conversation.switch_to(branch.leaf)
        return [toolkit.text(f"On branch {number}, with {plural(branch.turns, 'turn')}. No file was changed.")]
    if len(found) < 2 and all(branch.current for branch in found):
        return [toolkit.text("There are no other branches. /rewind and /retry make them.")]
    table = toolkit.table(("Branch", "From", "Turns", "Model", "Updated", "Prompt"), map(_branch_row, found))
    return [heading("Branches"), table, hint("/branches NUMBER moves to one.")]


def _branch_row(branch: Branch) -> tuple[object, ...]:
    name = f"{'· ' * min(branch.depth, DEEPEST_INDENT)}{branch.number}{' (current)' * branch.current}"
    origin = f"branch {branch.parent}, {branch.origin}" if branch.parent else "the start"
    return name, origin, branch.turns, branch.model, age(time.time() - branch.time), branch.label


async def undo(bench: Workbench, argument: str) -> list[Json]:
    """What was restored is in the transcript. This adds what was not."""
    changes = last_changes(bench.conversation.tree.branch)[1]
    bench.undo()
    made = (Path(change.path) for change in changes if change.before is None)
    kept = (f"{bench.paths.short(path)} stays, since it now holds other files." for path in made if path.exists())
    return [*warning_blocks(*kept), hint(LIMITS)]


HANDLERS: dict[str, Handler] = {
    "continue": go_on,
    "compact": compact,
    "new": new,
    "resume": resume,
    "rename": rename,
    "branches": branches,
    "undo": undo,
}
