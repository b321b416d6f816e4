"""What a workbench has saved and shown, in the forms that tests compare."""

from thinkchain_tui.core.journal.records import Notice, Result
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.store.journal import read_journal


def records(bench, kind):
    return [entry.record for entry in bench.conversation.tree.branch if isinstance(entry.record, kind)]


def notices(bench):
    return "\n".join(notice.text for notice in records(bench, Notice))


def statuses(bench):
    return [result.status for result in records(bench, Result)]


def words(result):
    return text_of(result.content)


def heard(bench, kind):
    """A list that collects the events of that kind from now on."""
    events = []
    bench.listen(lambda event: events.append(event) if isinstance(event, kind) else None)
    return events


def shown(value):
    """A transcript as plain data, less the counters that only serve redrawing."""
    if isinstance(value, Transcript):
        return shown([value.items, value.turns, dict(value.call_counts), value.context_tokens])
    if isinstance(value, list):
        return [shown(each) for each in value]
    if hasattr(value, "__dataclass_fields__"):
        names = [name for name in value.__dataclass_fields__ if not name.startswith("_")]
        return {"is": type(value).__name__, **{name: shown(getattr(value, name)) for name in names}}
    return value


def assert_journal_matches_screen(bench):
    loaded = Tree(read_journal(bench.conversation.journal.path).entries)
    assert loaded.branch == bench.conversation.tree.branch
    assert shown(Transcript(loaded.branch)) == shown(bench.conversation.transcript)


def leaves(tree):
    """The end of every branch, oldest first."""
    parents = {entry.parent for entry in tree.entries.values()}
    return [entry for entry in tree.entries.values() if entry.id not in parents]
