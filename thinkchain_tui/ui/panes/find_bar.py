"""The bar that searches a pane, and counts the matches."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Hashable

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content

from thinkchain_tui.ui.keys.bindings import bind, key_hint
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.view.search import TextSearch
from thinkchain_tui.ui.widgets.view.selection import Stretch
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

HINTS = ("{find.previous} earlier", "{find.next} later", "{cancel} close")
MOST_COUNTED = 999
SLICE = 0.005
"""The seconds for which a count may hold the screen, before keys get their turn."""


class FindBar(HorizontalGroup):
    BINDINGS = [
        bind("find.previous", "find(True)"),
        bind("find.next", "find(False)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._pane: VirtualView | None = None
        self._query, self._count, self._keys = LineBox(), Label("", "count"), Label()
        self._matches: list[Stretch] = []
        self._counting: asyncio.Task[None] | None = None
        self._counted: Hashable = None
        """The query and the state of the pane that `_matches` is true of."""

    def compose(self) -> ComposeResult:
        yield Label("Find", "name")
        yield self._query
        yield self._count
        yield self._keys

    def open(self, pane: VirtualView, query: str) -> None:
        self._pane, self.display = pane, True
        self._query.placeholder, self._query.value = f"in the {pane.id}", query
        self._keys.update(Content("  ").join(key_hint(self, hint) for hint in HINTS))
        self.screen.set_focus(self._query)

    def close(self) -> None:
        self._stop_counting()
        if self._pane:
            self._pane.clear_selection()
        self._pane, self.display, self._query.value = None, False, ""
        self._matches, self._counted = [], None

    def action_find(self, backwards: bool) -> None:
        self._stop_counting()
        pane, query = self._pane, self._query.value
        found = pane.find(query, backwards) if pane else None
        self.set_class(is_missing := bool(query.strip() and not found), "-missing")
        if not (pane and found):
            self._count.say("no match" if is_missing else "")
            return
        state = query, pane.id, pane.viewport.width, pane.version
        if state == self._counted and (found in self._matches or len(self._matches) > MOST_COUNTED):
            self._say_place(found)
        else:
            self._counting = asyncio.create_task(self._count_matches(TextSearch(pane.viewport, query), state, found))

    def on_input_changed(self) -> None:
        if self._pane:
            self._pane.clear_selection()
        self.on_input_submitted()

    def on_input_submitted(self) -> None:
        """A pane that is read from its end is searched from there."""
        self.action_find(backwards=bool(self._pane and self._pane.FOLLOWS))

    def on_unmount(self) -> None:
        self._stop_counting()

    def _stop_counting(self) -> None:
        if self._counting:
            self._counting.cancel()

    async def _count_matches(self, search: TextSearch, state: Hashable, found: Stretch) -> None:
        matches: list[Stretch] = []
        began, has_paused = time.monotonic(), False
        for batch in search.batches():
            matches += batch
            if len(matches) > MOST_COUNTED:
                break
            if time.monotonic() - began > SLICE:
                if not has_paused:
                    self._count.say("counting")
                has_paused = True
                await asyncio.sleep(SLICE)
                began = time.monotonic()
        self._matches, self._counted = matches, state
        self._say_place(found)

    def _say_place(self, found: Stretch) -> None:
        count, place = len(self._matches), bisect_right(self._matches, found)
        self._count.say(f"over {MOST_COUNTED} matches" if count > MOST_COUNTED else f"{place} of {count}")
