"""What the toolbox asks of whoever is at the keyboard. Each front end answers in its own way."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.errors import UserError

NO_DEBUGGER = (
    "The tool reached breakpoint(), but nobody is at a terminal. Use the workbench or `tools call` to debug it"
)
ReadLine = Callable[[str], Awaitable[str | None]]
"""Shows what a debugger has written, and gives the user's next command, or None if they leave."""


@dataclass(frozen=True, slots=True)
class Question:
    """Something that the user is asked to approve."""

    text: str
    details: Sequence[Json] = ()
    """Display blocks: the diff, the command, or the arguments."""
    always: str = ""
    """What a standing permission would cover. Empty if none is on offer."""
    from_call: bool = False
    """A call of the model's is waiting, so it will read the reason for a denial."""
    short_text: str = ""
    """Stands in for `text` above the details, if `text` sums them up."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The user's answer to a `Question`."""

    allowed: bool
    always: bool = False
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Intervention:
    """How a paused call goes on: with these arguments, or not at all, with a result or an error in its place."""

    arguments: Json
    result: str | None = None
    is_error: bool = False


class UserPrompts(Protocol):
    async def approve(self, question: Question) -> Verdict: ...

    async def fill_in(self, title: str, message: str, schema: Json) -> Json | None:
        """Values that fit the schema, or None if the user declines."""

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention: ...

    def debugger(self, tool: str) -> AbstractAsyncContextManager[ReadLine]:
        """A console for a tool that has reached `breakpoint()`. Raises UserError if there can be none."""


@dataclass(frozen=True, slots=True)
class Nobody:
    """For commands, which never prompt."""

    emit: Emit

    async def approve(self, question: Question) -> Verdict:
        refusal = "Denied, since nobody can be asked: " if question.from_call else ""
        self.emit(Alert("warning", f"{refusal}{question.text} Pass --yes to approve."))
        return Verdict(False, reason="It needs approval, and this run cannot ask for it.")

    async def fill_in(self, title: str, message: str, schema: Json) -> Json | None:
        self.emit(Alert("warning", f"Declined, since nobody can be asked: {title}: {message}"))
        return None

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention:
        return Intervention(arguments)

    def debugger(self, tool: str) -> AbstractAsyncContextManager[ReadLine]:
        raise UserError(NO_DEBUGGER)


async def elicited(user_prompts: UserPrompts, title: str, message: str, schema: Json) -> Json:
    """The user's answer to a form, as MCP has it. A closed form is cancelled, and a command declines every one."""
    if (values := await user_prompts.fill_in(title, message, schema)) is None:
        return {"action": "decline" if isinstance(user_prompts, Nobody) else "cancel"}
    fields = schema.get("properties", {}).items()
    defaults = {name: field["default"] for name, field in fields if isinstance(field, dict) and "default" in field}
    return {"action": "accept", "content": defaults | values}
