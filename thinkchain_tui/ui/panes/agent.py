"""Above the four panes while an agent is watched: its command, and a list of its conversations."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.drawing.rows import Row, Span, cells, clip, spread
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.grid import PaneGrid
from thinkchain_tui.ui.widgets.row_list import ListRow, RowList
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.workbench.watching.recorder import WatchedConversation

MOST_ROWS, MOST_ROWS_WHEN_SHORT, SHORT = 5, 2, 30
WIDE_ENOUGH_FOR_MODEL = 110


class AgentPane(RowList):
    """The panes below show the current row. Until the user takes over, that follows the agent."""

    ROWS_TAKE_FOCUS = True
    PLACEHOLDER = "Its conversations will appear here."

    def __init__(self, bench: Workbench, id: str) -> None:
        super().__init__(id=id)
        self.follows_agent = True
        self._bench = bench
        self._rows: list[ListRow] = []
        self._titles = ("", "")
        self._followed = 0
        """How many conversations have been considered for showing."""

    @property
    def is_moving(self) -> bool:
        agent = self._bench.agent
        return bool(agent and any(each.is_active for each in agent.conversations.values()))

    @property
    def invitation(self) -> str:
        """What the prompt is for, if an agent is watched."""
        if not (agent := self._bench.agent):
            return ""
        is_listening = agent.command and not agent.ending
        return "Type to the agent's input. / for commands" if is_listening else "Type / for commands"

    def report(self, keys: Keymap) -> None:
        self.display = (agent := self._bench.agent) is not None
        if agent is None:
            return
        conversations = list(agent.conversations.values())
        self._follow(agent.conversations)
        is_longer = len(conversations) != len(self._rows)
        self._rows += map(self._row_for, conversations[len(self._rows) :])
        if is_longer or self.current != self._open_id:
            self.set_rows(self._rows, self._open_id)
        self.redraw()
        most = MOST_ROWS if self.app.size.height >= SHORT else MOST_ROWS_WHEN_SHORT
        self.styles.height = min(max(len(conversations), 1), most) + 2

        state = agent.ending or ("running" if agent.command else "listening")
        counted = f" · {plural(len(conversations), 'conversation')}" if conversations[1:] else ""
        name = one_line(agent.label, max(self.app.size.width - 54, 16)) or "your agent"
        title = Content.assemble(f"Watching {name} · ", (state, "$error" if agent.has_failed else ""), counted)
        offers = [keys.fill("{output} output")] * bool(agent.command) + ["/restart"] * bool(agent.ending)
        subtitle = Content("  ".join([*offers, keys.label("pane.agent")]))
        if self._titles != (title.plain, subtitle.plain):
            self._titles = title.plain, subtitle.plain
            self.border_title, self.border_subtitle = title, subtitle

    def on_row_list_highlighted(self, message: RowList.Highlighted) -> None:
        self.follows_agent = False
        try:
            self._bench.open_watched(str(message.key))
        except UserError as error:
            self._bench.emit(Alert("warning", str(error)))

    def on_row_list_chosen(self, message: RowList.Chosen) -> None:
        message.stop()
        self.screen.query_one(PaneGrid).go_to("timeline")

    @property
    def _open_id(self) -> str:
        return self._bench.conversation.journal.id

    def _follow(self, conversations: dict[str, WatchedConversation]) -> None:
        if self._bench.conversation.activity or not self.screen.is_active:
            return
        for new in list(conversations.values())[self._followed :]:
            shown = conversations.get(self._open_id)
            if self._bench.awaits_agent or (self.follows_agent and shown and _replaces(new, shown)):
                self._bench.open_watched(new.id)
        self._followed = len(conversations)

    def _row_for(self, watched: WatchedConversation) -> ListRow:
        return ListRow(watched.id, partial(_draw, watched), lambda: (_glyph(watched), watched.steps, watched.title))


def _replaces(new: WatchedConversation, shown: WatchedConversation) -> bool:
    """One with no tools is likely a side call. Of two alike, the newer waits until the other is at rest."""
    return new.has_tools if new.has_tools != shown.has_tools else not shown.is_active


def _glyph(watched: WatchedConversation) -> Span:
    return status.glyph_of("running" if watched.is_active else "error" if watched.has_failed else "ok")


def _draw(watched: WatchedConversation, width: int, is_current: bool) -> list[Row]:
    facts = [one_line(watched.model)] * (width >= WIDE_ENOUGH_FOR_MODEL) + [plural(watched.steps, "step").ljust(7)]
    facts += [dollars(watched.usage.cost)] * (watched.usage.cost != 0)
    right = (("  " + " · ".join(facts), "muted"),)
    room = width - cells(right)
    left = clip([_glyph(watched), (f" {watched.title}", "")], room * 3 // 5)
    return [spread(clip([*left, (f"  {watched.latest}", "muted")], room - 1), right, width)]
