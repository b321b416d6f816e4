"""Going back to before a prompt, to send it differently. Each front end offers the prompt for editing in its way."""

from thinkchain_tui.commands.answers import chosen_number
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.workbench.attachments import mentions, readings
from thinkchain_tui.workbench.workbench import Workbench

FILES_STAY = "Rewinding does not undo changes to files. /undo does, on the branch that made them."


def rewind(bench: Workbench, turn_number: int) -> Prompt:
    """Fork to before that turn, and return its prompt. What is sent next begins a new branch."""
    conversation = bench.conversation
    turns = conversation.transcript.turns
    turn = turns[chosen_number(str(turn_number), len(turns), "turn") - 1]
    conversation.fork(conversation.tree.entries[turn.entry_id].parent)
    # A file that the text names is read afresh when the text is sent. The others have no source to go back to.
    named = {name for mention in mentions(turn.prompt.text) for name in readings(mention)}
    kept = [each for each in turn.prompt.attachments if each["name"] not in named]
    bench.attached = list({each["name"]: each for each in (*kept, *bench.attached)}.values())
    return turn.prompt
