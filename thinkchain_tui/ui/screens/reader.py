"""Pages to read: a call, a request, a tool, a log, the help."""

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
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView


class Reader(Dialog[str]):
    """A page is made when it is turned to. The key of one of `actions` closes the reader with that action's name."""

    SIZE = "large"
    BINDINGS = [
        bind("reader.next", "turn(1)"),
        bind("reader.previous", "turn(-1)"),
    ]

    def __init__(self, title: str, pages: Mapping[str, Page], actions: Mapping[str, str] | None = None) -> None:
        self._pages, self._actions = pages, actions or {}
        hints = [f"{{{name}}} {does}" for name, does in {**self._actions, "copy": "copy"}.items()]
        turning = ["{reader.previous}{reader.next} pages"] if len(pages) > 1 else []
        super().__init__(title, " · ".join([*turning, *hints, CLOSE]))
        self._position = 0
        self._blocks: Sequence[Json] = ()
        self._tabs, self._view = Static(classes="tabs"), BlocksView()

    def body(self) -> ComposeResult:
        if len(self._pages) > 1:
            yield self._tabs
        yield self._view

    def on_mount(self) -> None:
        self.action_open(0)

    def action_turn(self, pages: int) -> None:
        self.action_open((self._position + pages) % len(self._pages))

    def action_open(self, position: int) -> None:
        self._position = position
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
