"""The text that is selected on a screen, whichever kind of widget holds it."""

from typing import Any

from textual.screen import Screen
from textual.widgets import Input, TextArea

from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView


def selected_text(screen: Screen[Any]) -> str:
    focused = screen.focused.selected_text if isinstance(screen.focused, Input | TextArea) else ""
    in_views = (view.selected_text for view in screen.query(VirtualView))
    return focused or next(filter(None, in_views), "") or screen.get_selected_text() or ""
