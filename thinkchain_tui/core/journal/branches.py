"""The branches of a conversation, for a view of its tree."""

from dataclasses import dataclass, replace

from thinkchain_tui.core.journal.records import Entry, Prompt, Reply
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.text.printable import one_line

LABEL_LENGTH = 80


@dataclass(frozen=True, slots=True)
class Branch:
    number: int
    """From 1, in the order of making, so it never changes."""
    parent: int | None
    depth: int
    leaf: str = ""
    """The entry to switch to."""
    turn: int = 0
    """The turn in which it leaves its parent. 0 if it has no prompt or reply of its own."""
    step: int = 0
    """The step that was asked again, or 0 if the branch begins with a prompt."""
    label: str = ""
    """The prompt of that turn."""
    turns: int = 0
    model: str = ""
    time: float = 0.0
    """Of its latest prompt or reply."""
    current: bool = False
    """After a rewind, no branch is current until something is saved."""

    @property
    def origin(self) -> str:
        if not self.turn:
            return "nothing new"
        return f"turn {self.turn}, step {self.step}" if self.step else f"turn {self.turn}"


@dataclass(frozen=True, slots=True)
class _Progress:
    """How far the conversation has come at an entry."""

    branch: int = 0
    turn: int = 0
    step: int = 0
    prompt: str = ""
    model: str = ""

    def after(self, entry: Entry) -> "_Progress":
        match entry.record:
            case Prompt(text):
                return replace(self, turn=self.turn + 1, step=0, prompt=one_line(text, LABEL_LENGTH))
            case Reply(options):
                return replace(self, step=self.step + 1, model=options.model)
        return self


def outline(tree: Tree) -> list[Branch]:
    """Every branch, each followed by those that fork from it. An entry's first child goes on with its branch."""
    branches: dict[int, Branch] = {}
    places: dict[str | None, _Progress] = {None: _Progress(branch=1)}
    for entry in tree.entries.values():
        place = places[entry.parent].after(entry)
        branch = branches.get(place.branch)
        if branch is None:
            branch = Branch(1, None, 0, time=entry.time)
        elif branch.leaf != entry.parent:
            branch = Branch(len(branches) + 1, branch.number, branch.depth + 1, time=entry.time)
        if isinstance(entry.record, Prompt | Reply):
            branch = replace(branch, time=entry.time)
            if not branch.turn:
                branch = replace(branch, turn=place.turn, step=place.step, label=place.prompt)
        places[entry.id] = replace(place, branch=branch.number)
        branches[branch.number] = replace(
            branch, leaf=entry.id, turns=place.turn, model=place.model, current=entry.id == tree.head
        )
    return _parents_first(list(branches.values()))


def _parents_first(branches: list[Branch]) -> list[Branch]:
    children: dict[int | None, list[Branch]] = {}
    for branch in reversed(branches):
        children.setdefault(branch.parent, []).append(branch)
    ordered, waiting = [], children.get(None, [])
    while waiting:
        ordered.append(waiting.pop())
        waiting += children.get(ordered[-1].number, [])
    return ordered
