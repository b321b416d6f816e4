"""Every use of Textual's private names. Each has a test, and Textual is pinned to a minor version."""

from typing import Any

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.events import Key
from textual.keys import Keys
from textual.notifications import Notification
from textual.widget import Widget
from textual.widgets import TextArea


class AppInternals(App[str], inherit_bindings=False):
    """An app that can list and withdraw its toasts, and report a crash in its own words."""

    @property
    def toasts(self) -> list[Notification]:
        return list(self._notifications)

    def withdraw(self, toast: Notification) -> None:
        self._unnotify(toast, refresh=False)

    def crashed(self, error: Exception | None) -> None:
        raise NotImplementedError

    def _fatal_error(self) -> None:
        self.crashed(self._exception)


class SequenceParser(XTermParser):
    """Textual's parser of terminal input, with a hook for each escape sequence that may be a key."""

    def rewrite(self, sequence: str) -> str:
        """Return the sequence to parse in its place, or nothing to ignore it."""
        return sequence

    def _parse_extended_key(self, sequence: str) -> Any:  # type: ignore[override]  # theirs is wrapped in a cache
        rewritten = self.rewrite(sequence)
        return super()._parse_extended_key(rewritten) if rewritten else [Key(Keys.Ignore, sequence)]


def forget_layout(widget: Widget) -> None:
    """Textual keeps where a widget's children go until its size or its children change."""
    widget._clear_arrangement_cache()


def rewrap(area: TextArea) -> None:
    area._rewrap_and_refresh_virtual_size()
