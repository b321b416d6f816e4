"""Pages to read: a call, a request, a tool or a log."""

from collections.abc import Mapping, Sequence

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from thinkchain_tui.commands.front_end import Page
from thinkchain_tui.core.display.blocks import styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes.find_bar import FindBar
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView


class Reader(Dialog[str]):
    """Shows pages, each made when it is turned to. The key of one of `actions` closes it with that action's name."""

    SIZE = "large"
    AUTO_FOCUS = "BlocksView"
    BINDINGS = [
        bind("reader.next", "turn(1)"),
        bind("reader.previous", "turn(-1)"),
        bind("dialog.search", "search"),
    ]

    def __init__(self, title: str, pages: Mapping[str, Page], actions: Mapping[str, str] | None = None) -> None:
        self._pages, self._actions = pages, actions or {}
        hints = [
            f"{{{name}}} {does}" for name, does in {**self._actions, "dialog.search": "find", "copy": "copy"}.items()
        ]
        turning = ["{reader.previous}{reader.next} pages"] if len(pages) > 1 else []
        self._reading_hints = " · ".join([*turning, *hints, CLOSE])
        super().__init__(title, self._reading_hints)
        self._position = 0
        self._blocks: Sequence[Json] = ()
        self._tabs, self._view = Static(classes="tabs"), BlocksView(id="page")
        self._find = FindBar()

    def body(self) -> ComposeResult:
        if len(self._pages) > 1:
            yield self._tabs
        yield self._view
        yield self._find

    def on_mount(self) -> None:
        self.action_open(0)

    def action_search(self) -> None:
        self._find.open(self._view, "")
        self.set_hints("{line.submit} next match · {dialog.close} end the search")

    def action_close(self) -> None:
        if self._find.display:
            self._end_search()
        else:
            super().action_close()

    def _end_search(self) -> None:
        self._find.close()
        self.set_focus(self._view)
        self.set_hints(self._reading_hints)

    def action_turn(self, pages: int) -> None:
        self.action_open((self._position + pages) % len(self._pages))

    def action_open(self, position: int) -> None:
        self._position = position
        if self._find.display:
            self._end_search()
        try:
            self._blocks = list(self._pages.values())[position]()
        except UserError as error:  # what it is about has gone
            self._blocks = [styled(str(error), "error")]
        self._view.show(self._blocks)
        tabs = (
            Content(f" {name} ").stylize("reverse bold")
            if index == position
            else Content.from_markup(f"[@click=screen.open({index})] $name [/]", name=name)
            for index, name in enumerate(self._pages)
        )
        self._tabs.update(Content(" ").join(tabs))

    def on_key(self, event: events.Key) -> None:
        action = self.keys.action_for(event)
        if action in self._actions:
            event.stop()
            self.close(action)
        elif action == "copy":
            event.stop()
            code = [block["text"] for block in self._blocks if block.get("type") == "code"]
            texts = code if len(code) == 1 else [str(block.get("text", "")) for block in self._blocks]
            whole = "\n\n".join(filter(None, texts))
            self.run_worker(self.copy(self._view.selected_text or whole))
