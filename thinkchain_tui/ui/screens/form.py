"""The dialog in which an MCP server asks the user for some values."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from thinkchain_tui import toolkit
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.controls import Label, button
from thinkchain_tui.ui.widgets.fields.schema_form import SchemaForm


class FormDialog(Dialog[Json]):
    AUTO_FOCUS = "SchemaForm *"

    def __init__(self, title: str, message: str, schema: Json) -> None:
        super().__init__(title, "{text.submit} send · {focus.next} next · {form.json} JSON · {dialog.close} cancel")
        self._message, self._form, self._fault = message, SchemaForm(schema), Label("", "fault")

    def body(self) -> ComposeResult:
        yield BlocksView([toolkit.text(self._message)], classes="message")
        yield self._form
        yield self._fault
        with HorizontalGroup(classes="buttons -under-fault"):
            yield button("Send", "send", "-main")
            yield button("Cancel", "close")

    def on_text_area_changed(self) -> None:
        self._fault.say("")

    def on_schema_form_submitted(self) -> None:
        self.action_send()

    def action_send(self) -> None:
        try:
            self.close(self._form.values())
        except UserError as error:
            self._fault.say(str(error))
