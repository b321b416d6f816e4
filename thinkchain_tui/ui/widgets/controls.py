"""Labels and buttons whose text is never read as markup."""

from textual.content import Content
from textual.widgets import Button, Static

from thinkchain_tui.core.printable import printable


class Label(Static):
    def __init__(self, text: str = "", classes: str = "") -> None:
        super().__init__(Content(printable(text)), classes=classes)

    def say(self, text: str) -> None:
        self.update(Content(printable(text)))


def button(text: str, action: str, classes: str = "") -> Button:
    return Button(Content(text), action=f"screen.{action}", compact=True, classes=classes)
