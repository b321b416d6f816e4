"""The dialog of a paused call, which changes its arguments or answers in the tool's place."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.user_prompts import Intervention
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.controls import Label, button
from thinkchain_tui.ui.widgets.fields.schema_form import SchemaForm
from thinkchain_tui.ui.widgets.fields.text_box import TextBox


class BreakpointDialog(Dialog[Intervention]):
    def __init__(self, tool: ToolSpec, arguments: Json) -> None:
        hints = "{text.submit} go on · {focus.next} next · {form.json} JSON · {dialog.close} stop the turn"
        super().__init__(f"Paused before {tool.name}", hints)
        self._arguments, self._form = arguments, SchemaForm(tool.input_schema, arguments)
        self._stand_in = TextBox(placeholder="What the model should be told", id="stand-in")
        self._fault = Label("", "fault")

    def body(self) -> ComposeResult:
        yield self._form
        yield self._fault
        with HorizontalGroup(classes="buttons -under-fault"):
            yield button("Run with these arguments", "run", "-main")
        yield Label("Or skip the tool, and answer in its place:", "about -spaced")
        yield self._stand_in
        with HorizontalGroup(classes="buttons"):
            yield button("Supply as the result", "supply(False)")
            yield button("Inject as an error", "supply(True)")

    def on_text_area_changed(self) -> None:
        self._fault.say("")

    def on_schema_form_submitted(self) -> None:
        self.action_run()

    def on_text_box_submitted(self) -> None:
        self.action_supply(is_error=False)

    def action_run(self) -> None:
        try:
            self.close(Intervention(self._form.values()))
        except UserError as error:
            self._fault.say(str(error))

    def action_supply(self, is_error: bool) -> None:
        text = self._stand_in.text or ("The tool failed." if is_error else "")
        self.close(Intervention(self._arguments, text, is_error))
