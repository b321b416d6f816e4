"""Has a model play the user. Like a person, it sees the assistant's words, and not its calls or thinking."""

from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.saved_run import GradingError
from thinkchain_tui.lab.run.side_models import SideModel, quoted
from thinkchain_tui.workbench.budget import OverBudget

DONE = "[DONE]"
INSTRUCTIONS = """\
You play a user who is talking to an assistant. Write only that user's next message, briefly and in plain words. Give \
details when the assistant asks for them, and invent none that your brief does not hold."""
HOW_TO_END = f"When you have what you came for, or it is clear that you will not get it, reply with {DONE} alone."


@dataclass(frozen=True, slots=True)
class UserMessage:
    """What the simulated user says next. The text is empty if they leave without a word."""

    text: str
    is_last: bool


async def next_message(model: SideModel, brief: str, transcript: Transcript, *, instructions: str = "") -> UserMessage:
    """`instructions` replace our own. They are told how to end the conversation unless they say so themselves."""
    instructions = instructions or INSTRUCTIONS
    ending = "" if DONE in instructions else f" {HOW_TO_END}"
    system = f"{instructions}{ending}\n\nYour brief:\n{brief}"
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
        message = (await model.ask(system, Prompt(prompt))).strip()
    except OverBudget:
        raise
    except UserError as error:
        raise GradingError(f"The simulated user failed: {error}") from error
    is_last = bool(said) and DONE in message
    text = message.replace(DONE, "").strip()
    if is_last and not any(map(str.isalnum, text)):  # only punctuation or markup stood around it
        text = ""
    if not (text or is_last):
        raise GradingError(f"The simulated user, {model.name}, said nothing.")
    return UserMessage(text, is_last)
