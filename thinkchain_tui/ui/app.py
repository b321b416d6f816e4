"""The app's life: start, signals and exit."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.driver import Driver
from textual.events import Event, Key, Paste
from textual.screen import Screen
from textual.widgets import Input, TextArea

from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.core import events
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.controller import ScreenController
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.styles.appearance import Appearance
from thinkchain_tui.ui.terminal.driver import LONGEST_PASTE, TerminalDriver
from thinkchain_tui.ui.textual_internals import AppInternals
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.user_prompts import ScreenPrompts
from thinkchain_tui.workbench.logs import log_path
from thinkchain_tui.workbench.workbench import Workbench

log = logging.getLogger(__name__)
LONGEST_PASTE_IN_A_FIELD = 100_000
GC_THRESHOLDS = (700, 10, 100)
"""A full collection holds up the keys, so it comes a tenth as often as is usual."""


class WorkbenchApp(AppInternals, inherit_bindings=False):
    """Its result is "demo" if the user asked to see the demo instead."""

    TITLE = "thinkchain-tui"
    CSS_PATH = "styles/main.tcss"
    ALLOW_SELECT = False  # the views select by themselves, and Textual's way fails on a widget that has just gone
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]

    def __init__(self, bench: Workbench, driver: type[Driver] | None = None) -> None:
        super().__init__(driver)
        self.bench, self.animation_level = bench, "none"
        self.appearance = Appearance(self, bench)
        self._subscriptions = contextlib.ExitStack()
        self._styled_for = self.current_theme
        self.stylesheet.set_variables(self.get_css_variables())

    @property
    def keys(self) -> Keymap:
        return self.appearance.keys

    def get_default_screen(self) -> Screen[None]:
        self.main = MainScreen(self.bench, self.appearance, ScreenController)
        # Textual sets these after the first paint, and would then style every widget again.
        for extent, steps in zip(self.size, (self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS), strict=True):
            self.main.add_class(max(step for step in steps or () if step[0] <= extent)[1], update=False)
        return self.main

    def refresh_css(self, animate: bool = True) -> None:
        """Textual asks for this at launch too, where it would parse every style sheet a second time."""
        if self.current_theme != self._styled_for:
            self._styled_for = self.current_theme
            super().refresh_css(animate)

    def on_ready(self) -> None:
        self.bench.shared.user_prompts = ScreenPrompts(self.main)
        self._subscriptions.callback(self.bench.listen(self._hear))
        from thinkchain_tui.ui.actions.startup import start

        self.main.start(partial(start, self.main))

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key):
            self.bench.shared.service.gathering.give_way()
            if event.key.startswith("alt+") and self.keys.is_given(event.key):
                event.character = None  # or a text field would type the letter
        if not (isinstance(event, Paste) and self._refuses(event)):
            await super().on_event(event)

    def _refuses(self, paste: Paste) -> bool:
        """The prompt folds a long paste away. Other fields must lay theirs out, so they take less."""
        is_field = isinstance(self.focused, Input | TextArea) and self.focused is not self.main.prompt
        limit = LONGEST_PASTE_IN_A_FIELD if is_field else LONGEST_PASTE
        if len(paste.text) > limit:
            refusal = f"That paste is over the limit of {limit:,} characters, so none of it was taken."
            toast(self, f"{refusal} What you had typed is as it was.", "error")
        return len(paste.text) > limit

    def on_key(self, event: Key) -> None:
        if not event.is_printable and self.keys.action_for(event) == "exit":  # from within a dialog
            self.exit()

    def action_press(self, name: str) -> None:
        """Press the key of that name. The app must send it, since a message bubbles no further than its sender."""
        self.call_later(self.simulate_key, self.keys.key_of(name))

    async def on_unmount(self) -> None:
        await self._close()

    def _hear(self, event: events.Event) -> None:
        match event:
            case events.Alert(level, text):
                toast(self, text, level)
            case events.ThemesChanged():
                self.appearance.reload_themes()
            case events.SettingsChanged():
                self.appearance.follow_settings()
        self.main.hear(event)

    async def _close(self) -> None:
        self._subscriptions.close()
        self.main.save_draft()
        self.main.monitor.stop()
        await self.bench.close()

    def crashed(self, error: Exception | None) -> None:
        """In place of Textual's traceback, which prints local variables and so could print the key."""
        log.error("the screen failed", exc_info=error)
        self.panic(
            Text(
                f"thinkchain-tui stopped on a fault of its own: {printable(repr(error))[:300]}\n"
                f"Your conversation and draft are saved. The details are in {log_path(self.bench.paths)}."
            )
        )


class TerminalApp(WorkbenchApp, inherit_bindings=False):
    """The app as the owner of its process, with a real terminal and the signals that come from it."""

    def __init__(self, bench: Workbench, on_hang_up: Callable[[], None]) -> None:
        """`on_hang_up` is the caller's cleanup for when `run` will never return."""
        super().__init__(bench, TerminalDriver)
        self._on_hang_up = on_hang_up

    def on_ready(self) -> None:
        """Textual goes on to call the handler of the base class."""
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        gc.enable()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, partial(self.exit, return_code=128 + signal.SIGTERM))
        # Not through the loop, which would still hear the signal while an editor has the terminal.
        interrupt = partial(self.exit, return_code=128 + signal.SIGINT)
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(interrupt))
        loop.add_signal_handler(signal.SIGHUP, lambda: self.run_worker(self._hang_up()))

    async def _hang_up(self) -> None:
        """The terminal is gone, so there is nothing to restore, and writing to it could block."""
        with contextlib.suppress(Exception), self.batch_update():
            await asyncio.wait_for(self._close(), 5)
        self._on_hang_up()
        os._exit(128 + signal.SIGHUP)
