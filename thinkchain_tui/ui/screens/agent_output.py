"""What the watched command has printed, as it prints it."""

from textual import events
from textual.app import ComposeResult

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.view.viewport import END
from thinkchain_tui.workbench.watching.agent import WatchedAgent

REFRESH = 0.25


class OutputDialog(Dialog[None]):
    SIZE = "large"
    AUTO_FOCUS = "BlocksView"

    def __init__(self, agent: WatchedAgent) -> None:
        super().__init__(f"Output of {agent.label}", "{view.up}{view.down} scroll · " + CLOSE)
        self._agent, self._view = agent, BlocksView(id="page")
        self._shown: str | None = None

    def body(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self._catch_up()
        self.set_interval(REFRESH, self._catch_up)

    def on_key(self, event: events.Key) -> None:
        if self.keys.action_for(event) == "output":
            event.stop()
            self.close(None)

    def _catch_up(self) -> None:
        """While the user reads further up, the text stays as it is."""
        is_reading = self._shown is not None and not self._view.viewport.at_end
        if not is_reading and (text := self._agent.process.output.rstrip()) != self._shown:
            self._shown = text
            self._view.show([toolkit.text(text) if text else hint("It has printed nothing.")])
            self._view.viewport.go_to(END)
