"""Who decides whether a run's calls may go ahead."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from thinkchain_tui.config.consents import Consents, Grant
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.user_prompts import Intervention, Question, ReadLine, UserPrompts, elicited


class Denied(UserError):
    """The user said no, or nobody could be asked."""


class Approver:
    """Asks the user, one question at a time, unless a standing permission or `approve_all` settles it."""

    def __init__(
        self, consents: Consents, user_prompts: Callable[[], UserPrompts], emit: Emit, *, approve_all: bool
    ) -> None:
        self._consents, self._user_prompts, self._emit, self._approve_all = consents, user_prompts, emit, approve_all
        self._asking, self._pausing = asyncio.Lock(), asyncio.Lock()

    def is_settled(self, standing: Grant | None = None) -> bool:
        return self._approve_all or bool(standing and self._consents.has(*standing))

    async def require(self, question: Question, standing: Grant | None = None) -> None:
        """Raises Denied, with words for the model, unless the user agrees."""
        async with self._asking:
            if self.is_settled(standing):
                return
            verdict = await self._user_prompts().approve(question)
            if not verdict.allowed:
                raise Denied(f"The user denied this. {verdict.reason}".strip())
            if verdict.always and standing:
                try:
                    self._consents.grant(*standing)
                except ConfigError as error:
                    self._emit(Alert("warning", f"{error} The permission holds for this run only."))

    async def elicit(self, title: str, message: str, schema: Json) -> Json:
        async with self._asking:
            return await elicited(self._user_prompts(), title, message, schema)

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention:
        """Asks how a call at a breakpoint should go on."""
        async with self._pausing:
            return await self._user_prompts().intervene(tool, arguments)

    @contextlib.asynccontextmanager
    async def debugger(self, tool: str) -> AsyncIterator[ReadLine]:
        """Opens the user's console for one tool at a time."""
        async with self._pausing, self._user_prompts().debugger(tool) as read_line:
            yield read_line
