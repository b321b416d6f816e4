"""May this call go ahead?"""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widgets import Input

from thinkchain_tui.toolbox.person import Question, Verdict
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.controls import Label, button


class ApprovalDialog(Dialog[Verdict]):
    """The focus starts on the details, so that Enter approves nothing."""

    AUTO_FOCUS = "BlocksView"
    BINDINGS = [
        Binding("y", "allow(False)", "Allow once", show=False, id="approval.once"),
        Binding("a", "allow(True)", "Allow always", show=False, id="approval.always"),
        Binding("n", "deny", "Deny, with a reason", show=False, id="approval.deny"),
    ]

    def __init__(self, question: Question) -> None:
        super().__init__("Approval", "Esc deny and stop the turn")
        self._question = question
        self._reason = Input(
            placeholder="Why not? The model reads this. Enter denies.", compact=True, select_on_focus=False
        )
        self._reason.display = False

    def body(self) -> ComposeResult:
        yield Label(self._question.text, "question")
        yield BlocksView(self._question.details)
        if self._question.always:
            yield Label(f"Always means {self._question.always}.", "about")
        with HorizontalGroup(classes="buttons"):
            yield button("y  Once", "allow(False)", "-main")
            if self._question.always:
                yield button("a  Always", "allow(True)")
            yield button("n  Deny…", "deny")
        yield self._reason

    def action_allow(self, always: bool) -> None:
        if self._question.always or not always:
            self.close(Verdict(True, always))

    def action_deny(self) -> None:
        self._reason.display = True
        self.set_focus(self._reason)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.close(Verdict(False, reason=message.value))
