"""The dialog in which a tool's descriptions are rewritten for the next retry or trial, with no source file."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.descriptions import descriptions_of
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.text_box import TextBox

ABOUT = "Retries and trials will use these words. Your agent and its source stay as they are."
HINTS = "{text.submit} save · {text.new_line} new line · {focus.next} next · {dialog.close} cancel"
MOST_FIELDS = 40


class DescribeDialog(Dialog[dict[str, str]]):
    """Closes with the descriptions that were changed, each by `tool` or `tool.parameter`."""

    AUTO_FOCUS = "TextBox"

    def __init__(self, spec: ToolSpec) -> None:
        super().__init__(f"Describe {spec.name}", HINTS)
        self._name_of_tool = spec.name
        self._before = dict(list(descriptions_of(spec).items())[:MOST_FIELDS])
        self._boxes = {key: TextBox(text, placeholder="No description") for key, text in self._before.items()}

    def body(self) -> ComposeResult:
        yield Label(ABOUT, "about")
        with VerticalScroll(can_focus=False, classes="descriptions"):
            for key, box in self._boxes.items():
                yield Label(key if key == self._name_of_tool else f"its parameter {key.partition('.')[2]}", "name")
                yield box

    def on_text_box_submitted(self) -> None:
        texts = {key: box.text for key, box in self._boxes.items()}
        self.close({key: text.strip() for key, text in texts.items() if text != printable(self._before[key])})
