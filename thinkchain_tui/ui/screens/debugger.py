"""The dialog in which a tool that has reached `breakpoint()` is debugged."""

import asyncio

from textual.app import ComposeResult

from thinkchain_tui import toolkit
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.fields.line_box import LineBox

KEPT = 100_000


class DebuggerDialog(Dialog[None]):
    """Shows what pdb writes, and takes its commands. Those typed ahead wait their turn."""

    SIZE = "large"
    AUTO_FOCUS = "LineBox"

    def __init__(self, tool: str) -> None:
        super().__init__(f"Debugging {tool}", "c continues · help lists commands · {dialog.close} stop the call")
        self._text, self._view = "", BlocksView()
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()

    def body(self) -> ComposeResult:
        yield self._view
        yield LineBox(placeholder="p name, n, s, l, w, c")

    async def read_line(self, output: str) -> str | None:
        self._add(output)
        if (line := await self._lines.get()) is not None:
            self._add(f"{line}\n")
        return line

    def close(self, result: None) -> None:
        self._lines.put_nowait(None)
        super().close(result)

    def on_input_submitted(self, message: LineBox.Submitted) -> None:
        self._lines.put_nowait(message.value)
        message.input.clear()

    def _add(self, text: str) -> None:
        self._text = (self._text + text)[-KEPT:]
        self._view.show([toolkit.text(self._text)])
        self.call_after_refresh(self._view.action_scroll_end)
