"""Finding the step that the user means, and the conversation as it stood around it."""

from thinkchain_tui.core.journal.records import Entry
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.transcript.steps import Step, Turn
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.workbench import Workbench


def last_turn(bench: Workbench) -> Turn:
    turns = bench.conversation.transcript.turns
    if not turns:
        raise UserError("There is no turn yet. Ask something first.")
    if not any(step.reply for step in turns[-1].steps):
        raise UserError("The last prompt has no answer yet. /continue asks for one.")
    return turns[-1]


def find_step(bench: Workbench, number: str = "") -> Step:
    """A step of the last turn: by default the last that called a tool, or else the last of all."""
    bench.conversation.require_idle()
    steps = last_turn(bench).steps
    if not number.strip():
        return next((step for step in reversed(steps) if step.calls), steps[-1])
    if step := next((step for step in steps if str(step.number) == number.strip()), None):
        return step
    raise UserError(f"There is no step {number.strip()}: the last turn has {plural(len(steps), 'step')}.")


def path_to(bench: Workbench, step: Step) -> list[Entry]:
    """From the first entry to the step's reply."""
    if step.entry_id not in bench.conversation.tree.entries:
        raise UserError("That step has no saved reply. Choose another.")
    return bench.conversation.tree.path_to(step.entry_id)


def history_after(bench: Workbench, step: Step) -> History:
    return History(entry.record for entry in path_to(bench, step))
