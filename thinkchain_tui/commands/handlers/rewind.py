"""/rewind: going back to before a prompt, to send it differently."""

from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import chosen_number
from thinkchain_tui.commands.front_end import Choice, FrontEnd
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.core.journal.records import Json, Prompt
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import last_changes
from thinkchain_tui.workbench.attachments import mentions, readings
from thinkchain_tui.workbench.workbench import Workbench

FILES_STAY = "Rewinding does not undo changes to files."
REWOUND = "The next prompt begins a new branch, and /branches goes back to the old one."


async def rewind_to_turn(front: FrontEnd, argument: str) -> list[Json] | None:
    conversation = front.bench.conversation
    conversation.require_idle()
    if not (turns := conversation.transcript.turns):
        raise UserError("There is no earlier prompt to go back to.")
    if not argument:
        rows = [(turn.number, one_line(turn.prompt.text, 200)) for turn in turns]
        choices = [Choice(str(number), f"{number}  {text}") for number, text in rows]
        listing = [toolkit.table(("Turn", "Prompt"), rows), hint(f"/rewind TURN goes back to one. {FILES_STAY}")]
        if not (argument := str(await front.pick("Rewind to", choices, listing, current=str(len(turns))) or "")):
            return None
    number = chosen_number(argument, len(turns), "turn")
    await _offer_undo(front, {turn.entry_id for turn in turns[number - 1 :]})
    prompt = await rewind(front.bench, number)
    front.offer_draft(prompt.text)
    return [hint(f"Rewound to turn {number}. {REWOUND} {FILES_STAY}")]


async def _offer_undo(front: FrontEnd, leaving: set[str]) -> None:
    """Now or never: once the turns are off the branch, /undo no longer sees what they changed."""
    bench = front.bench
    while (found := last_changes(bench.conversation.tree.branch))[0] in leaving:
        paths = "\n".join(f"- {bench.paths.short(Path(change.path))}" for change in found[1])
        details = [toolkit.text(f"{FILES_STAY} A turn that you are leaving changed:"), toolkit.text(paths)]
        if not await front.confirm("Undo them too?", details, "Undo", "Leave them"):
            return
        await bench.undo()


async def rewind(bench: Workbench, turn_number: int) -> Prompt:
    """Fork to before that turn, and return its prompt. What is sent next begins a new branch."""
    conversation = bench.conversation
    turns = conversation.transcript.turns
    turn = turns[chosen_number(str(turn_number), len(turns), "turn") - 1]
    await conversation.fork(conversation.tree.entries[turn.entry_id].parent)
    # A file that the text names is read afresh when the text is sent. The others have no source to go back to.
    named = {name for mention in mentions(turn.prompt.text) for name in readings(mention)}
    kept = [each for each in turn.prompt.attachments if each["name"] not in named]
    bench.attached = list({each["name"]: each for each in (*kept, *bench.attached)}.values())
    return turn.prompt
