"""The entries of a conversation, as a tree with one current branch."""

import copy
import itertools
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from thinkchain_tui.core.journal.records import Entry, Prompt, Record, Reply, Title, Usage, usage_of
from thinkchain_tui.core.text.printable import one_line


def chained(entries: Sequence[Entry]) -> list[Entry]:
    """The entries as one branch, in which each follows the one before."""
    return [*entries[:1], *(replace(entry, parent=before.id) for before, entry in itertools.pairwise(entries))]


class Tree:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: dict[str, Entry] = {entry.id: entry for entry in entries}
        self.branch = self.path_to(next(reversed(self.entries), None))
        """From the root to the head."""
        self.spent = sum(filter(None, (usage_of(entry.record) for entry in self.entries.values())), Usage())
        """Over every branch, since all were paid for."""
        self.moves = 0
        """How often the head was moved, other than by adding an entry."""

    @property
    def head(self) -> str | None:
        return self.branch[-1].id if self.branch else None

    @property
    def title(self) -> str:
        records = [entry.record for entry in self.entries.values()]
        given = (record.text for record in reversed(records) if isinstance(record, Title))
        prompts = (record.text for record in records if isinstance(record, Prompt))
        return one_line(next(given, None) or next(prompts, ""), 80)

    @property
    def model(self) -> str:
        return next((each.record.options.model for each in reversed(self.branch) if isinstance(each.record, Reply)), "")

    @property
    def last_turn(self) -> list[Entry]:
        """What follows the branch's latest prompt, newest first."""
        return list(itertools.takewhile(lambda entry: not isinstance(entry.record, Prompt), reversed(self.branch)))

    def add(self, record: Record) -> Entry:
        return self.append(Entry.new(record, time.time(), self.head))

    def append(self, entry: Entry) -> Entry:
        """Takes an entry whose parent is the head."""
        self.insert(entry)
        self.branch.append(entry)
        return entry

    def insert(self, entry: Entry) -> None:
        """Takes an entry of any branch. The current one stays as it is."""
        self.entries[entry.id] = entry
        if usage := usage_of(entry.record):
            self.spent += usage

    def snapshot(self) -> "Tree":
        """The tree as it is now, for a thread to read while this one grows."""
        tree = copy.copy(self)
        tree.entries, tree.branch = dict(self.entries), list(self.branch)
        return tree

    def move_to(self, entry_id: str | None) -> None:
        self.branch = self.path_to(entry_id)
        self.moves += 1

    def path_to(self, entry_id: str | None) -> list[Entry]:
        path = []
        while entry_id is not None:
            path.append(self.entries[entry_id])
            entry_id = path[-1].parent
        return path[::-1]
