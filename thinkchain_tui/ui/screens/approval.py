"""The dialog that asks whether a call may go ahead."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from thinkchain_tui.core.display.blocks import heading
from thinkchain_tui.toolbox.user_prompts import Question, Verdict
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.questions import Details, QuestionDialog
from thinkchain_tui.ui.widgets.controls import Label, button
from thinkchain_tui.ui.widgets.fields.line_box import LineBox

HINTS = "{dialog.close} deny and stop the turn"


class ApprovalDialog(QuestionDialog[Verdict]):
    """The focus starts on the details, so that Enter approves nothing."""

    AUTO_FOCUS = "Details"
    BINDINGS = [
        bind("approval.once", "allow(False)"),
        bind("approval.always", "allow(True)"),
        bind("approval.deny", "deny"),
    ]

    def __init__(self, question: Question) -> None:
        super().__init__("Approval", HINTS)
        self._question = question
        self._reason = LineBox(placeholder=self.keys.fill("Why not? The model reads this. {line.submit} denies."))
        self._reason.display = self._reason.select_on_focus = False

    def body(self) -> ComposeResult:
        yield Details([heading(self._question.text), *self._question.details], HINTS)
        if self._question.always:
            yield Label(f"Always: allow {self._question.always}, and do not ask again.", "about")
        with HorizontalGroup(classes="buttons"):
            yield button(self.keys.fill("{approval.once}  Once"), "allow(False)", "-main")
            if self._question.always:
                yield button(self.keys.fill("{approval.always}  Always"), "allow(True)")
            yield button(self.keys.fill("{approval.deny}  Deny…"), "deny")
        yield self._reason

    def action_allow(self, always: bool) -> None:
        if self._question.always or not always:
            self.close(Verdict(True, always))

    def action_deny(self) -> None:
        self._reason.display = True
        self.set_focus(self._reason)

    def on_input_submitted(self, message: LineBox.Submitted) -> None:
        self.close(Verdict(False, reason=message.value))
