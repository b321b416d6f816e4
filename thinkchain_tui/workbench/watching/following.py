"""The open conversation, while an agent is still adding to it."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

from thinkchain_tui.core.conversation import Conversation, Journal, fold
from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.journal.records import Edit, Entry, Expense, Move, Notice, Reply, Title, Trial

UNSAID = (Trial, Expense, Notice, Title, Move, Edit)
"""Entries that no request carries, so the agent's next may follow them."""


class FollowedConversation(Conversation):
    """The user may sample it and retry its steps meanwhile. The agent's entries then go on their own branch."""

    def __init__(self, journal: Journal, listener: Emit, entries: Iterable[Entry], *, agents_head: str) -> None:
        self._agents_head, self._is_running_calls = agents_head, True
        super().__init__(journal, listener, entries)

    @property
    def shows_the_agent(self) -> bool:
        """Whether the current branch ends where the agent is."""
        return self._ends_at(self._agents_head)

    def adopt(self, entry: Entry) -> None:
        """Saves an entry of the agent's."""
        self._agents_head, self._is_running_calls = entry.id, True
        if self._ends_at(entry.parent):
            self._keep(self.tree.append(replace(entry, parent=self.tree.head)))
            return
        self.tree.insert(entry)
        self._store(entry)
        has_own_reply = any(isinstance(each.record, Reply) and not each.record.imported for each in self.tree.branch)
        if not (self.activity or has_own_reply):
            self._enter(entry.id, *fold(self.tree.path_to(entry.id)))

    def close_calls(self) -> None:
        """The agent will send no result for the calls that have none."""
        self._is_running_calls = False
        if not self.activity:
            self._close_calls()

    def _close_calls(self) -> None:
        if not (self._is_running_calls and self.shows_the_agent):
            super()._close_calls()

    def _ends_at(self, entry_id: str | None) -> bool:
        later = list(itertools.takewhile(lambda each: each.id != entry_id, reversed(self.tree.branch)))
        return len(later) < len(self.tree.branch) and all(isinstance(each.record, UNSAID) for each in later)
