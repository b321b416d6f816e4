"""Pages to read: a call, a request, a tool or a log."""

from collections.abc import Mapping, Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from thinkchain_tui.commands.front_end import ListPage, Page
from thinkchain_tui.core.display.blocks import styled
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes.find_bar import FindBar
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.screens.reader_list import ReaderList
from thinkchain_tui.ui.widgets.blocks_view import BlocksView

SCROLL = "{view.page_down} scroll"


class Reader(Dialog[str]):
    """Shows pages, each made when it is turned to. The key of one of `actions` closes it with that action's name."""

    SIZE = "large"
    AUTO_FOCUS = ""
    BINDINGS = [
        bind("reader.next", "turn(1)"),
        bind("reader.previous", "turn(-1)"),
        bind("dialog.search", "search"),
        bind("view.page_up", "scroll_page(-1)", priority=True),
        bind("view.page_down", "scroll_page(1)", priority=True),
    ]

    def __init__(self, title: str, pages: Mapping[str, Page], actions: Mapping[str, str] | None = None) -> None:
        self._pages, self._actions = pages, actions or {}
        offered = {"dialog.search": "find"} if any(isinstance(each, ListPage) for each in pages.values()) else {}
        offered |= {**self._actions, "dialog.search": "find", "copy": "copy"}
        hints = [f"{{{name}}} {does}" for name, does in offered.items()]
        turning = ["{reader.previous}{reader.next} pages"] if len(pages) > 1 else []
        self._reading_hints = " · ".join([*turning, *hints, CLOSE])
        super().__init__(title, self._reading_hints)
        self._position = 0
        self._blocks: Sequence[Json] = ()
        self._tabs, self._view = Static(classes="tabs"), BlocksView(id="page")
        self._find, self._list = FindBar(), ReaderList(self._show)

    def body(self) -> ComposeResult:
        if len(self._pages) > 1:
            yield self._tabs
        yield Container(self._list, self._view, classes="pages")
        yield self._find

    def on_mount(self) -> None:
        self.action_open(0)

    def action_search(self) -> None:
        if self._list.display:
            self._list.search.display = True
            self.set_focus(self._list.search)
            return
        self._find.open(self._view, "")
        self.set_hints("{line.submit} next match · {dialog.close} end the search")

    def action_close(self) -> None:
        if self._find.display:
            self._end_search()
        elif self._list.search.display:
            self.action_open(self._position)
        else:
            super().action_close()

    def _end_search(self) -> None:
        self._find.close()
        self.set_focus(self._view)
        self.set_hints(self._reading_hints)

    def action_scroll_page(self, direction: int) -> None:
        """The page scrolls, even while the list beside it has the keys."""
        self._view.action_page(direction)

    def _show(self, blocks: Sequence[Json]) -> None:
        self._blocks = blocks
        self._view.show(blocks)

    def action_turn(self, pages: int) -> None:
        self.action_open((self._position + pages) % len(self._pages))

    def action_open(self, position: int) -> None:
        self._position = position
        if self._find.display:
            self._end_search()
        page = list(self._pages.values())[position]
        self._list.follow(page if isinstance(page, ListPage) else None)
        self.set_focus(self._list.rows if self._list.display else self._view)
        self.set_hints(f"{SCROLL} · {self._reading_hints}" if self._list.display else self._reading_hints)
        try:
            if not self._list.display:
                self._show(page())
        except UserError as error:  # what it is about has gone
            self._show([styled(str(error), "error")])
        tabs = (
            Content(f" {name} ").stylize("reverse bold")
            if index == position
            else Content.from_markup(f"[@click=screen.open({index})] $name [/]", name=name)
            for index, name in enumerate(self._pages)
        )
        self._tabs.update(Content(" ").join(tabs))

    def on_key(self, event: events.Key) -> None:
        action = None if self._list.search.has_focus else self.keys.action_for(event)
        if action in self._actions:
            event.stop()
            self.close(action)
        elif action == "copy":
            event.stop()
            code = [block["text"] for block in self._blocks if block.get("type") == "code"]
            whole = code[0] if len(code) == 1 else plain_text(self._blocks)
            self.run_worker(self.copy(self._view.selected_text or whole))
