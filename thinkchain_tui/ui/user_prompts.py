"""The toolbox's questions, asked in dialogs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.toolbox.user_prompts import Intervention, Question, ReadLine, Verdict
from thinkchain_tui.ui import screens
from thinkchain_tui.ui.screens.main import MainScreen


class ScreenPrompts:
    """Esc at an approval or a breakpoint stops the turn. At a form or a confirmation it only declines."""

    def __init__(self, screen: MainScreen) -> None:
        self._screen = screen

    async def approve(self, question: Question) -> Verdict:
        if not question.from_call:
            asked = heading(question.short_text or question.text) if question.details else toolkit.text(question.text)
            dialog = screens.questions.ConfirmDialog("Go ahead?", [asked, *question.details], "Yes", "No")
            return Verdict(bool(await self._screen.interrupt_with(dialog)))
        verdict = await self._screen.interrupt_with(screens.approval.ApprovalDialog(question))
        if verdict is None:
            self._screen.bench.conversation.cancel()
        return verdict or Verdict(False)

    async def fill_in(self, title: str, message: str, schema: Json) -> Json | None:
        if not schema.get("properties"):
            dialog = screens.questions.ConfirmDialog(title, [toolkit.text(message)], "Accept", "Cancel")
            return {} if await self._screen.interrupt_with(dialog) else None
        return await self._screen.interrupt_with(screens.form.FormDialog(title, message, schema))

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention:
        if choice := await self._screen.interrupt_with(screens.breakpoint.BreakpointDialog(tool, arguments)):
            return choice
        self._screen.bench.conversation.cancel()
        return await asyncio.Future[Intervention]()  # until that cancellation arrives

    @contextlib.asynccontextmanager
    async def debugger(self, tool: str) -> AsyncIterator[ReadLine]:
        screen, dialog = self._screen, screens.debugger.DebuggerDialog(tool, self._screen.bench.paths.project)
        # No single key answers it, so only a draft that is under way needs guarding.
        showing = asyncio.create_task(screen.interrupt_with(dialog) if screen.prompt.text else dialog.ask(screen.app))
        try:
            yield dialog.read_line
        finally:
            showing.cancel()
