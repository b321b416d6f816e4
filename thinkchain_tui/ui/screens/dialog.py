"""What every dialog shares: a frame, Esc, copying, a list of its keys, and a guard against stray typing."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.widget import Widget

from thinkchain_tui import toolkit
from thinkchain_tui.commands.help import key_meanings
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui.keys.bindings import FOCUS_KEYS, bind, keys_of
from thinkchain_tui.ui.keys.typing_guard import TypingGuard
from thinkchain_tui.ui.screens.backdrop import BackdropScreen
from thinkchain_tui.ui.screens.frame import BETWEEN, Frame
from thinkchain_tui.ui.terminal.clipboard import copy
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.selected_text import selected_text

T = TypeVar("T")
CLOSE = "{dialog.close} close"
STYLES = Path(__file__).parents[1] / "styles" / "dialogs.tcss"
GUARD_SECONDS, TYPING_PAUSE = 0.4, 1.2
MOVES = ("view.up", "view.down", "lab.previous", "lab.next", "focus.next")
"""These keys are in no footer, but the list of keys has those that work."""


class Dialog(BackdropScreen[T | None]):
    """A dialog closes with its answer, or with None on Esc."""

    BINDINGS = [
        bind("dialog.close", "close"),
        bind("dialog.copy", "copy_or_close", priority=True),
        bind("dialog.keys", "list_keys"),
        *FOCUS_KEYS,
    ]
    SIZE: ClassVar[str] = "medium"
    """medium, large or whole."""

    def __init__(self, title: str, hints: str = CLOSE) -> None:
        """In `hints`, a name in braces stands for its key."""
        super().__init__()
        self.use_styles(STYLES)
        self.keys = keys_of(self)
        self.frame = Frame(self.SIZE)
        self.frame.show_title(title)
        self._answer: asyncio.Future[T | None] | None = None
        self._is_closed = False
        self._deaf_until = 0.0
        self._letters: TypingGuard | None = None
        self.set_hints(hints)

    def use_styles(self, path: Path) -> None:
        """Add a style sheet to the app's. As a CSS_PATH, it would have all the others parsed again."""
        if not (sheets := self.app.stylesheet).has_source(str(path)):
            sheets.read(path)
            sheets.parse()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.body()

    def set_hints(self, hints: str) -> None:
        self._hints = hints.split(BETWEEN)
        if self.is_listening:
            self.frame.show_hints(self._hints)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """In a dialog that opened unasked, a question mark may be the end of a prompt."""
        return action != "list_keys" or self._letters is None

    def action_list_keys(self) -> None:
        working = {each.binding.id for each in self.active_bindings.values()}
        captions = {name: hint.partition(" ")[2] for hint in self._hints for name in self.keys.names_in(hint)}
        meanings = key_meanings([*captions, *(name for name in MOVES if name in working)], captions)
        meanings.pop("dialog.keys", None)
        self.app.push_screen(KeyList(toolkit.fields({self.keys.labels(name): does for name, does in meanings.items()})))

    async def ask(self, app: App[Any]) -> T | None:
        """Open it and wait for its answer. If the one who asked is cancelled, it closes."""
        self._answer = asyncio.get_running_loop().create_future()
        try:
            await app.push_screen(self)
            return await self._answer
        finally:
            self.close(None)

    def close(self, result: T | None) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(result)
        if not self._is_closed:
            self._is_closed = True
            if self.is_mounted and self.is_attached and self.app.screen_stack[-1:] == [self]:
                self.dismiss(result)

    def guard(self, typist: Callable[[events.Key | events.Paste], None], *, is_typing: bool) -> None:
        """For a dialog that opens unasked. Typing never answers it: those keys go to `typist`."""

        def typed(event: events.Key | events.Paste) -> None:
            self._turn_deaf(TYPING_PAUSE)
            typist(event)

        self._typed, self._letters = typed, TypingGuard(self, typed)
        self._deaf_until = time.monotonic() + (TYPING_PAUSE if is_typing else GUARD_SECONDS)

    @property
    def is_listening(self) -> bool:
        return not self._deaf_until

    def on_mount(self) -> None:
        if not self.is_listening:
            self._turn_deaf(GUARD_SECONDS)

    def set_focus(self, widget: Widget | None, scroll_visible: bool = True, from_app_focus: bool = False) -> None:
        """The first focus comes before the layout, so scrolling to it would scroll past it."""
        super().set_focus(widget, scroll_visible and self.focused is not None, from_app_focus)

    def on_screen_resume(self) -> None:
        """It may have been closed while another lay over it, or while it mounted, which some widgets must finish."""
        if self._is_closed and self.app.screen_stack[-1:] == [self]:
            self.dismiss(None)

    def on_key(self, event: events.Key) -> None:
        if self._letters is None or event.key == "escape":
            return
        if not self.is_listening:
            event.stop()
            event.prevent_default()
            self._typed(event)
        elif event.is_printable:
            active = self.active_bindings.get(event.key)
            act = active and partial(self.call_later, self.app.run_action, active.binding.action, active.node)
            self._letters.offer(event, act or None)

    def on_paste(self, event: events.Paste) -> None:
        if self._letters:
            self._typed(event)

    def action_answer(self, answer: T) -> None:
        self.close(answer)

    def action_close(self) -> None:
        self.close(None)

    async def action_copy_or_close(self) -> None:
        if text := selected_text(self):
            await self.copy(text)
        else:
            self.action_close()

    async def copy(self, text: str) -> None:
        toast(self, await copy(self.app, text))

    def _turn_deaf(self, seconds: float) -> None:
        self._deaf_until = max(self._deaf_until, time.monotonic() + seconds)
        if self._deaf_until - time.monotonic() > GUARD_SECONDS:
            self.frame.show_hints(["what you type goes to your draft", "pause to answer"])
        if not self.frame.disabled:
            self.frame.disabled = True
            self._listen_when_due()

    def _listen_when_due(self) -> None:
        if (wait := self._deaf_until - time.monotonic()) > 0:
            self.set_timer(wait, self._listen_when_due)
            return
        self._deaf_until, self.frame.disabled = 0.0, False
        self.frame.show_hints(self._hints)
        wanted = self.query(self.AUTO_FOCUS or "*")
        self.set_focus(next((widget for widget in wanted if widget.focusable), None))


class KeyList(Dialog[None]):
    """Lists the keys that work in the dialog beneath it. The key that opened it closes it too."""

    def __init__(self, keys: Json) -> None:
        super().__init__("Keys")
        self._listed = keys

    def body(self) -> ComposeResult:
        yield BlocksView([self._listed])

    def action_list_keys(self) -> None:
        self.close(None)
