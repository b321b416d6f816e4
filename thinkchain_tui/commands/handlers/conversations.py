"""Commands that move between conversations and branches, or act on the current one."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import chosen_number
from thinkchain_tui.commands.front_end import Choice, FrontEnd
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.journal.branches import Branch, outline
from thinkchain_tui.core.journal.records import FileChange, Json, Title
from thinkchain_tui.core.text.figures import age, dollars, plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import LIMITS, is_last_turn, last_changes
from thinkchain_tui.store.summaries import Summary
from thinkchain_tui.workbench.importing.importer import import_file

LISTED = 30
DEEPEST_INDENT = 8


async def go_on(front: FrontEnd, argument: str) -> None:
    front.bench.go_on()


async def compact(front: FrontEnd, argument: str) -> None:
    front.bench.compact(argument)


async def new(front: FrontEnd, argument: str) -> list[Json]:
    previous = front.bench.conversation
    front.bench.new_conversation()
    front.show_branch()
    way_back = [hint(f"/resume {previous.journal.id} goes back.")] if previous.tree.entries else []
    return [toolkit.text("Started a new conversation."), *way_back]


async def resume(front: FrontEnd, argument: str) -> None:
    front.bench.conversation.require_idle()
    if conversation_id := argument or await _pick_conversation(front):
        await front.bench.open_conversation(conversation_id)
        front.show_branch()
        front.tell(f"Resumed: {front.bench.conversation.tree.title}")


async def import_conversation(front: FrontEnd, argument: str) -> None:
    bench = front.bench
    with bench.unmoved():
        imported = await import_file(bench.shared, argument.removeprefix("@").strip("\"'"))
    first, *others = imported.reports
    await bench.open_conversation(first)
    front.show_branch()
    if others:
        table = toolkit.table(("Id", "Holds"), list(imported.reports.items()))
        front.show([table, hint("The first is open. /resume opens another.")])
    else:
        front.tell(f"Imported as {first}.")


async def _pick_conversation(front: FrontEnd) -> str:
    if not (saved := await asyncio.to_thread(front.bench.shared.catalogue.summaries)):
        raise UserError("There is no saved conversation in this folder yet.")
    more = f" `thinkchain-tui conversations` lists all {len(saved)}." if len(saved) > LISTED else ""
    advice = f"/resume ID opens one, and the end of an id is enough.{more}"
    listing = [heading("Conversations"), conversation_table(saved[:LISTED]), hint(advice)]
    return str(await front.pick_conversation(saved, listing) or "")


def conversation_table(summaries: Iterable[Summary]) -> Json:
    rows = [
        (each.id, age(time.time() - each.updated), each.turns, each.model, dollars(each.cost), each.title)
        for each in summaries
    ]
    return toolkit.table(("Id", "Updated", "Turns", "Model", "Cost", "Title"), rows)


async def rename(front: FrontEnd, argument: str) -> list[Json]:
    front.bench.conversation.save(Title(argument))
    return [toolkit.text(f"Renamed: {front.bench.conversation.tree.title}")]


async def branches(front: FrontEnd, argument: str) -> None:
    conversation = front.bench.conversation
    found = await conversation.read(partial(outline, conversation.tree.snapshot()))
    if not (argument := argument or await _pick_branch(front, found)):
        return
    number = chosen_number(argument, len(found), "branch")
    branch = next(each for each in found if each.number == number)
    if not branch.current:
        await conversation.switch_to(branch.leaf)
    front.show_branch()
    front.tell(f"On branch {number}, with {plural(branch.turns, 'turn')}. No file was changed.")


async def _pick_branch(front: FrontEnd, found: list[Branch]) -> str:
    if len(found) < 2 and all(branch.current for branch in found):
        raise UserError("There are no other branches. /rewind and /retry make them.")
    table = toolkit.table(("Branch", "From", "Turns", "Model", "Updated", "Prompt"), map(_branch_row, found))
    listing = [heading("Branches"), table, hint("/branches NUMBER moves to one.")]
    current = next((branch.number for branch in found if branch.current), None)
    return str(await front.pick("Branches", list(map(_branch_choice, found)), listing, current=current) or "")


def _branch_choice(branch: Branch) -> Choice:
    stem = "  " * (min(branch.depth, DEEPEST_INDENT) - 1) + "└ " if branch.depth else ""
    label = f"{stem}{'●' if branch.current else '○'} {branch.number}  {branch.origin}"
    note = f"{plural(branch.turns, 'turn')} · {age(time.time() - branch.time)}"
    return Choice(branch.number, label, branch.label, note)


def _branch_row(branch: Branch) -> tuple[object, ...]:
    name = f"{'· ' * min(branch.depth, DEEPEST_INDENT)}{branch.number}{' (current)' if branch.current else ''}"
    origin = f"branch {branch.parent}, {branch.origin}" if branch.parent else "the start"
    return name, origin, branch.turns, branch.model, age(time.time() - branch.time), branch.label


async def undo(front: FrontEnd, argument: str) -> list[Json]:
    """What was restored is in the transcript. This adds what was not."""
    bench = front.bench
    turn, changes = last_changes(bench.conversation.tree.branch)
    if changes and not is_last_turn(bench.conversation.tree.branch, turn):
        with bench.unmoved():
            if not await _may_reach_back(front, turn, changes):
                return [hint("Nothing was undone.")]
    await bench.undo()
    made = (Path(change.path) for change in changes if change.before is None)
    kept = (f"{bench.paths.short(path)} stays, since it now holds other files." for path in made if path.exists())
    return [*warning_blocks(*kept), hint(LIMITS)]


async def _may_reach_back(front: FrontEnd, turn: str, changes: Sequence[FileChange]) -> bool:
    bench = front.bench
    numbers = {each.entry_id: each.number for each in bench.conversation.transcript.turns}
    earlier = f"turn {numbers[turn]}" if turn in numbers else "an earlier edit"
    paths = [bench.paths.short(Path(change.path)) for change in changes]
    cause = f"The last turn left no changes to undo. Before it, {earlier} changed"
    if front.can_ask:
        details = [toolkit.text(f"{cause}:"), toolkit.text("\n".join(f"- {path}" for path in paths))]
        return await front.confirm(f"Undo {earlier}?", details, "Undo", "Leave it")
    if not bench.shared.launch.approve_all:
        raise UserError(f"{cause} {', '.join(paths)}. Pass --yes to undo that.")
    return True
