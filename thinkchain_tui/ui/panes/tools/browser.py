"""The tools pane: every tool, fault and server, with a search box."""

import time

from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from thinkchain_tui.commands.front_end import Subject
from thinkchain_tui.lab.cases.monitor import Monitor
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes.tools.listing import RECENT, listings, rows_for
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.row_list import RowList
from thinkchain_tui.ui.widgets.view.section import Section
from thinkchain_tui.workbench.workbench import Workbench


class ToolList(RowList):
    ROWS_TAKE_FOCUS = True
    PLACEHOLDER = "Tools appear here: built-in ones, and any file that you drop into tools/."

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus or bool(self.parent and self.parent.has_class("-searching"))

    def activate(self, section: Section, clicks: int) -> None:
        if clicks != 1:  # one click only selects
            super().activate(section, clicks)


class ToolBrowser(Widget):
    BINDINGS = [
        bind("tools.search", "search"),
        bind("view.up", "move(-1)"),
        bind("view.down", "move(1)"),
    ]

    def __init__(self, bench: Workbench, monitor: Monitor, id: str) -> None:
        super().__init__(id=id)
        self._bench, self._monitor = bench, monitor
        self._search = LineBox(placeholder="Search the tools")
        self._is_ageing = self._has_been_used = False
        self.list = ToolList()

    @property
    def subject(self) -> Subject | None:
        return current if isinstance(current := self.list.current, Subject) else None

    def compose(self) -> ComposeResult:
        yield self._search
        yield self.list

    def reload(self) -> None:
        listed = [each for each in listings(self._bench, self._monitor) if each.matches(self._search.value)]
        # By name, since a file that breaks or is mended has a row of another kind.
        name = self.subject.name if self.subject and self._has_been_used else None
        same = [each.subject for each in listed if each.subject.name == name]
        self.list.set_rows(rows_for(listed), self.subject if self.subject in same else next(iter(same), None))
        latest = max((tool.reloaded or 0 for tool in self._bench.toolset.by_name.values()), default=0)
        if time.time() - latest <= RECENT and not self._is_ageing:
            self._is_ageing = True
            self.set_timer(1, self._age)

    def action_search(self) -> None:
        self.add_class("-searching")
        self.screen.set_focus(self._search)

    def action_move(self, direction: int) -> None:
        self.list.action_move(direction)

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape" and self.has_class("-searching"):
            event.stop()
            self._search.value = ""
            self.screen.set_focus(self.list)
            self.remove_class("-searching")

    def on_descendant_focus(self) -> None:
        self._has_been_used = True

    def on_input_changed(self) -> None:
        self.reload()

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self.list)

    def _age(self) -> None:
        self._is_ageing = False
        self.reload()
