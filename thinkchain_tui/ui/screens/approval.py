"""May this call go ahead?"""

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widgets import Input

from thinkchain_tui.toolbox.person import Question, Verdict
from thinkchain_tui.ui.keys import run_binding_now
from thinkchain_tui.ui.screens.dialog import Dialog, button, label
from thinkchain_tui.ui.widgets.blocks_view import BlocksView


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
        yield label(self._question.text, "question")
        yield BlocksView(self._question.details)
        if self._question.always:
            yield label(f"Always means {self._question.always}.", "about")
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

    @on(events.Key)
    async def _in_order(self, event: events.Key) -> None:
        """Letters typed straight after `n` are already on their way here, and must not be taken for answers."""
        if not self._reason.display:
            if self.is_listening:
                await run_binding_now(self, event)
        elif event.is_printable and event.character:
            event.stop()
            self._reason.insert_text_at_cursor(event.character)
        elif event.key == "enter" and self.focused is self._reason:
            event.stop()
            self.close(Verdict(False, reason=self._reason.value))
