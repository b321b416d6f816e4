"""Help: every command and key in one list, which typing narrows."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from textual.app import ComposeResult

from thinkchain_tui.commands.front_end import HelpEntry
from thinkchain_tui.commands.help import Groups, matching
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.ui.drawing.rows import Row, hang, pad, width_of, wrap
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.view.section import DrawnSection
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

ROOMY, KEYS_COLUMN, NAME_COLUMN, NARROW_NAME_COLUMN = 115, 20, 35, 15


def _rows(title: str, entries: Sequence[HelpEntry], width: int) -> list[Row]:
    """Keys, names and meanings in three columns. Where there is room, every group has the same ones."""
    keys, names = KEYS_COLUMN, NAME_COLUMN
    if width < ROOMY:
        keys = min(max(width_of(entry.keys) for entry in entries) + 1, width // 4)
        names = min(max(width_of(entry.name) for entry in entries) + 1, NARROW_NAME_COLUMN)
    rows = [Row(((title, "heading"),))]
    for entry in entries:
        held = [row.spans for row in wrap([(entry.keys, "accent bold")], keys)]
        name = wrap([(one_line(entry.name), "" if entry.name[0] == "/" else "muted")], width - keys - 1)
        does = wrap([(one_line(entry.does), "muted" if entry.name[0] == "/" else "")], width - keys - names - 2)
        beside = name.pop().spans if width_of(entry.name) <= names else ()  # a longer name gets rows of its own
        right = [*name, *hang(does, pad(beside, names + 1))]
        for left, row in zip_longest(held, right):
            rows += hang([row or Row()], pad(left or (), keys + 1))
    return rows


class HelpPage(VirtualView, can_focus=False):
    FOLLOWS = False
    PLACEHOLDER = "Nothing matches."


class HelpDialog(Dialog[None]):
    SIZE = "large"
    BINDINGS = [
        bind("view.up", "scroll(-1)"),
        bind("view.down", "scroll(1)"),
        bind("view.page_up", "turn(-1)"),
        bind("view.page_down", "turn(1)"),
    ]

    def __init__(self, about: str, groups: Groups, query: str) -> None:
        super().__init__("Help", "type to search · {view.up}{view.down} scroll · {dialog.close} close")
        self._about, self._groups = about, groups
        self._search, self._page = LineBox(query, placeholder="Search the commands and keys"), HelpPage()
        self.on_input_changed()

    def body(self) -> ComposeResult:
        yield self._search
        yield Label(self._about, "about")
        yield self._page

    def on_input_changed(self) -> None:
        groups = matching(self._groups, self._search.value).items()
        sections = [DrawnSection(partial(_rows, title, entries), len(entries) + 1) for title, entries in groups]
        self._page.set_sections(sections)
        self._page.redraw()

    def action_scroll(self, rows: int) -> None:
        self._page.scroll_rows(rows)

    def action_turn(self, pages: int) -> None:
        self._page.action_page(pages)
