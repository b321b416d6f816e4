"""The folder's saved conversations: open, rename or delete one."""

import asyncio
import time

from thinkchain_tui import toolkit
from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.core.journal.records import Title
from thinkchain_tui.core.text.figures import age, dollars
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.summaries import Summary
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import ConfirmDialog, TextDialog
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.workbench.workbench import Workbench


class ConversationPicker(Picker):
    BINDINGS = [
        bind("resume.rename", "rename", priority=True),
        bind("resume.delete", "delete", priority=True),
    ]

    def __init__(self, bench: Workbench, summaries: list[Summary]) -> None:
        self._bench, self._summaries = bench, summaries
        hints = "{line.submit} open · {resume.rename} rename · {resume.delete} delete · {dialog.close} close"
        super().__init__("Conversations", self._listed(), hints=hints)

    def action_rename(self) -> None:
        self.run_worker(self._change(delete=False))

    def action_delete(self) -> None:
        self.run_worker(self._change(delete=True))

    def _listed(self) -> list[Choice]:
        def note(each: Summary) -> str:
            when = "open" if each.id == self._bench.conversation.journal.id else age(time.time() - each.updated)
            return " · ".join(filter(None, (when, each.model, dollars(each.cost) if each.cost else "")))

        return [Choice(each.id, each.title or each.id, note=note(each)) for each in self._summaries]

    async def _change(self, *, delete: bool) -> None:
        if not (summary := next((each for each in self._summaries if each.id == self.matches.current), None)):
            return
        try:
            if not delete:
                title = await TextDialog("Rename", "A title for this conversation.", summary.title).ask(self.app)
                if title is not None:
                    await self._rename(summary.id, title)
            elif await ConfirmDialog("Delete for good?", [toolkit.text(summary.title)], "Delete", "Keep").ask(self.app):
                if summary.id == self._bench.conversation.journal.id:
                    self._bench.new_conversation()
                await asyncio.to_thread(self._bench.shared.catalogue.delete, summary.id)
        except UserError as error:
            toast(self, str(error), "error")
        self._summaries = await asyncio.to_thread(self._bench.shared.catalogue.summaries)
        self.set_choices(self._listed())

    async def _rename(self, conversation_id: str, title: str) -> None:
        if conversation_id == self._bench.conversation.journal.id:
            self._bench.conversation.save(Title(title.strip()))
        else:
            await asyncio.to_thread(self._bench.shared.catalogue.rename, conversation_id, title.strip())
