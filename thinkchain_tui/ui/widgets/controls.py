"""Labels and buttons whose text is never read as markup."""

from textual.content import Content
from textual.widgets import Button, Static

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.keys.bindings import bind


class Label(Static):
    def __init__(self, text: str = "", classes: str = "") -> None:
        super().__init__(Content(printable(text)), classes=classes)

    def say(self, text: str) -> None:
        if (content := Content(printable(text))) != self.content:  # an update has the screen laid out again
            self.update(content)


class _Button(Button):
    BINDINGS = [bind("view.activate", "press")]


def button(text: str, action: str, classes: str = "") -> Button:
    return _Button(Content(text), action=f"screen.{action}", compact=True, classes=classes)
