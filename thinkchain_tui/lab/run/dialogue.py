"""What a task says to its agent: written prompts, or the messages of a model that plays the user."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Prompt, Record, Reply
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.saved_run import GradingError
from thinkchain_tui.lab.side_models import SideModel, quoted
from thinkchain_tui.workbench.budget import OverBudget

DONE = "[DONE]"
INSTRUCTIONS = """\
You play a user who is talking to an assistant. Write only that user's next message, briefly and in plain words. Give \
details when the assistant asks for them, and invent none that your brief does not hold."""
HOW_TO_END = f"When you have what you came for, or it is clear that you will not get it, reply with {DONE} alone."


@dataclass(frozen=True, slots=True)
class Dialogue:
    """The user's side of a task."""

    opening: Sequence[Record] = ()
    """The conversation so far, up to and with its prompt. A simulated user begins with none."""
    steps: Sequence[Record] = ()
    """The replies and results since that prompt, for a task that begins in the middle of a turn."""
    later_turns: Sequence[Prompt] = ()
    user: str = ""
    """The brief of a simulated user."""
    user_prompt: str = ""
    """How to play any user, in place of our own instructions for that."""

    @property
    def prompt(self) -> str:
        return next((each.text for each in reversed(self.opening) if isinstance(each, Prompt)), self.user)

    @property
    def earlier_steps(self) -> int:
        return sum(isinstance(record, Reply) for record in (*self.opening, *self.steps))

    async def turns(self, conversation: Conversation, user: SideModel) -> AsyncGenerator[Sequence[Record], None]:
        """The records that begin each turn. The agent saves and answers them before it asks for the next."""
        if self.opening:
            yield self.opening
        for prompt in self.later_turns:
            yield [prompt]
        is_last = not self.user
        while not is_last:
            message = await next_message(user, self.user, conversation.transcript, instructions=self.user_prompt)
            if not message.text:
                return
            yield [Prompt(message.text)]
            is_last = message.is_last


@dataclass(frozen=True, slots=True)
class UserMessage:
    """What the simulated user says next. The text is empty if they leave without a word."""

    text: str
    is_last: bool


async def next_message(model: SideModel, brief: str, transcript: Transcript, *, instructions: str = "") -> UserMessage:
    """Like a person, the model sees the assistant's words, and not its calls or thinking.

    `instructions` replace our own. It is told how to end the conversation unless they say so themselves.
    """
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
