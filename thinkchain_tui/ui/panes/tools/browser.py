"""The tools pane: every tool, fault and server, with a search box and a preview of the current one."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from thinkchain_tui.commands.front_end import Subject
from thinkchain_tui.core.text.figures import tokens
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes.project_state import ProjectState
from thinkchain_tui.ui.panes.tools.listing import RECENT, UNUSED, BrowserRow, folded, listings, note_row, rows_for
from thinkchain_tui.ui.panes.tools.preview import Preview, ToolPreview, preview_of
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.row_list import RowList
from thinkchain_tui.ui.widgets.view.section import Section
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.lab.cases.monitor import Monitor

WIDE_ENOUGH, TALL_ENOUGH = 72, 12
"""For the preview to go beside the list, or else below it."""


class ToolList(RowList):
    ROWS_TAKE_FOCUS = True
    PLACEHOLDER = "Tools appear here: built-in ones, and any file that you drop into tools/."

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus or any(each.has_class("-searching") for each in self.ancestors)

    def activate(self, section: Section, clicks: int) -> None:
        if clicks != 1:  # one click only selects
            super().activate(section, clicks)


class ToolBrowser(Widget):
    BINDINGS = [
        bind("tools.search", "search"),
        bind("tools.fold", "fold(True)"),
        bind("tools.unfold", "fold(False)"),
        bind("view.up", "move(-1)"),
        bind("view.down", "move(1)"),
    ]

    def __init__(self, bench: Workbench, monitor: Callable[[], Monitor], project: ProjectState, id: str) -> None:
        super().__init__(id=id)
        self._bench, self._monitor, self._project = bench, monitor, project
        self._search = LineBox(placeholder="Search the tools")
        self._is_ageing = self._has_been_used = self._has_filled = False
        self._folds, self._failed = {UNUSED}, 0
        self._listed: dict[Subject, BrowserRow] = {}
        self.list, self._preview = ToolList(), ToolPreview()

    @property
    def subject(self) -> Subject | None:
        return current if isinstance(current := self.list.current, Subject) else None

    @property
    def is_typing(self) -> bool:
        return self._search.has_focus

    @property
    def title(self) -> str:
        """How many tools are on, what their definitions add to every request, and what has failed."""
        if not self._bench.shared.has_started:
            return "Tools"
        tools = self._bench.toolset
        specs = list(map(tools.definition, tools.switched_on))
        loaded = [spec for spec in specs if not spec.is_deferred]
        size = f" · ~{tokens(self._monitor().total_tokens(loaded))} tokens" if loaded else ""
        return f"Tools {len(specs)}{size}" + (f" · ✗ {self._failed} failed" if self._failed else "")

    def compose(self) -> ComposeResult:
        yield self._search
        yield Container(self.list, self._preview)

    def reload(self) -> None:
        if not self._bench.shared.has_started:
            return
        everything = list(listings(self._bench, self._monitor()))
        self._failed = sum(each.glyph[1] == "error" for each in everything)
        listed = [each for each in everything if each.matches(self._search.value)]
        moved = {each.fold for each in listed if self.list.has_focus and self._has_moved(each)}
        self._folds -= moved  # a tool that is switched off under the cursor stays in sight
        listed = listed if self._search.value.strip() else folded(listed, self._folds)
        # While the list first fills, a cursor at the top stays there, so that no tool arrives out of sight.
        is_chosen = self._has_been_used and (self._has_filled or self.subject != next(iter(self._listed), None))
        self._has_filled = self._has_filled or not self._bench.shared.toolbox.is_loading
        self._listed = {each.subject: each for each in listed}
        # By name, since a file that breaks or is fixed has a row of another kind.
        name = self.subject.name if self.subject and is_chosen else None
        same = [each.subject for each in listed if each.subject.name == name]
        rows = rows_for(listed, explains=not (self.has_class("-beside") or self.has_class("-below")))
        rows = rows or ([note_row("No tool matches.")] if self._search.value.strip() else [])
        rows = rows or ([note_row("The tools that the agent sends will appear here.")] if self._bench.agent else [])
        self.list.set_rows(rows, self.subject if self.subject in same else next(iter(same), None))
        if moved:
            self.list.reveal_cursor()
        self._describe()
        latest = max((tool.reloaded or 0 for tool in self._bench.toolset.by_name.values()), default=0)
        if time.time() - latest <= RECENT and not self._is_ageing:
            self._is_ageing = True
            self.set_timer(1, self._age)

    def _has_moved(self, row: BrowserRow) -> bool:
        return row.subject == self.subject and row.fold != self._listed[row.subject].fold

    def action_search(self) -> None:
        self.add_class("-searching")
        self.screen.set_focus(self._search)

    def action_move(self, direction: int) -> None:
        self.list.action_move(direction)

    def action_fold(self, closed: bool) -> None:
        if not self.subject or self._search.value.strip():
            return
        fold = self._listed[self.subject].fold
        if closed != (fold in self._folds):
            self._folds ^= {fold}
            self.reload()
            self.list.go_to(next((subject for subject, each in self._listed.items() if each.fold == fold), None))

    def on_row_list_chosen(self, message: RowList.Chosen) -> None:
        if self.subject and self.subject.kind == "group":
            message.stop()
            self.action_fold(False)

    def on_row_list_highlighted(self) -> None:
        self._describe()

    def on_resize(self) -> None:
        self.set_class(is_wide := self.size.width >= WIDE_ENOUGH, "-beside")
        self.set_class(not is_wide and self.size.height >= TALL_ENOUGH, "-below")
        self.reload()

    def _describe(self) -> None:
        listing = self._listed.get(self.subject) if self.subject else None
        last = self._project.last_evaluation
        self._preview.describe(preview_of(self._bench, self._monitor(), last, listing) if listing else Preview())

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape" and self.has_class("-searching"):
            event.stop()
            self._search.value = ""
            self.screen.set_focus(self.list)
            self.remove_class("-searching")

    def on_descendant_focus(self) -> None:
        self._has_been_used = True
        self._project.look_again()  # an evaluation may have run in another terminal

    def on_input_changed(self) -> None:
        self.reload()

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self.list)

    def _age(self) -> None:
        self._is_ageing = False
        self.reload()
