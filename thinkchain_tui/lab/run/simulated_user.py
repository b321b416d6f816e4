"""Has a model play the user. Like a person, it sees the assistant's words, and not its calls or thinking."""

from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.saved_run import GradingError
from thinkchain_tui.lab.run.side_models import SideModel, quoted
from thinkchain_tui.workbench.budget import OverBudget

DONE = "[DONE]"
SYSTEM = f"""\
You play a user who is talking to an assistant. Write only that user's next message, briefly and in plain words. Give \
details when the assistant asks for them, and invent none that your brief does not hold. When you have what you came \
for, or it is clear that you will not get it, reply with {DONE} alone.

Your brief:
"""


async def next_message(model: SideModel, brief: str, transcript: Transcript) -> str | None:
    """What the user says next, or None if they are done."""
    said = [
        quoted(line)
        for turn in transcript.turns
        for line in (
            {"you": turn.prompt.text},
            {"assistant": "\n\n".join(filter(None, (step.words for step in turn.steps)))},
        )
    ]
    prompt = (
        "\n".join(["The conversation so far:", *said, "", "Your next message:"])
        if said
        else "Write your first message."
    )
    try:
        message = (await model.ask(SYSTEM + brief, prompt)).strip()
    except OverBudget:
        raise
    except UserError as error:
        raise GradingError(f"The simulated user failed: {error}") from error
    if said and DONE in message:
        return None
    if not (message := message.replace(DONE, "").strip()):
        raise GradingError(f"The simulated user, {model.name}, said nothing.")
    return message
