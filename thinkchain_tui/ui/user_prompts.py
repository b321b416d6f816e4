"""The toolbox's questions, asked in dialogs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from thinkchain_tui import toolkit
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.toolbox.user_prompts import Intervention, Question, ReadLine, Verdict
from thinkchain_tui.ui.screens.main import MainScreen


class ScreenPrompts:
    """Esc at an approval or a breakpoint stops the turn. At a form or a confirmation it only declines."""

    def __init__(self, screen: MainScreen) -> None:
        self._screen = screen

    async def approve(self, question: Question) -> Verdict:
        from thinkchain_tui.ui.screens.approval import ApprovalDialog
        from thinkchain_tui.ui.screens.questions import ConfirmDialog

        if not question.from_call:
            dialog = ConfirmDialog("Go ahead?", [toolkit.text(question.text), *question.details], "Yes", "No")
            return Verdict(bool(await self._screen.interrupt_with(dialog)))
        verdict = await self._screen.interrupt_with(ApprovalDialog(question))
        if verdict is None:
            self._screen.bench.conversation.cancel()
        return verdict or Verdict(False)

    async def fill_in(self, title: str, message: str, schema: Json) -> Json | None:
        from thinkchain_tui.ui.screens.form import FormDialog

        return await self._screen.interrupt_with(FormDialog(title, message, schema))

    async def intervene(self, tool: ToolSpec, arguments: Json) -> Intervention:
        from thinkchain_tui.ui.screens.breakpoint import BreakpointDialog

        if choice := await self._screen.interrupt_with(BreakpointDialog(tool, arguments)):
            return choice
        self._screen.bench.conversation.cancel()
        return await asyncio.Future[Intervention]()  # until that cancellation arrives

    @contextlib.asynccontextmanager
    async def debugger(self, tool: str) -> AsyncIterator[ReadLine]:
        from thinkchain_tui.ui.screens.debugger import DebuggerDialog

        screen, dialog = self._screen, DebuggerDialog(tool)
        # No single key answers it, so only a draft that is under way needs guarding.
        showing = asyncio.create_task(screen.interrupt_with(dialog) if screen.prompt.text else dialog.ask(screen.app))
        try:
            yield dialog.read_line
        finally:
            showing.cancel()
