"""Messages that show in a corner for a few seconds."""

from typing import cast

from textual.dom import DOMNode
from textual.notifications import SeverityLevel

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.textual_internals import AppInternals

SEVERITIES: dict[str, SeverityLevel] = {"info": "information", "warning": "warning", "error": "error"}
MARKS = {"info": "", "warning": "! ", "error": "✗ "}
SECONDS = {"info": 4, "warning": 8, "error": 8}
LONGEST, ROWS_EACH = 600, 12


def toast(node: DOMNode, text: str, level: str = "info") -> None:
    """The newest must show, so it replaces its own repeat, and the oldest where there is no room."""
    app, text = cast(AppInternals, node.app), MARKS[level] + printable(text[:LONGEST])
    others = [each for each in app.toasts if each.message != text]
    kept = others[max(len(others) - (app.size.height // ROWS_EACH - 1), 0) :]
    for each in [each for each in app.toasts if each not in kept]:
        app.withdraw(each)
    app.notify(text, severity=SEVERITIES[level], timeout=SECONDS[level], markup=False)
