"""A conversation as a production client would send it today: the present definitions, and no trace of older ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from thinkchain_tui.core.journal.records import Compaction, Options, Record, Reply, SetupChange
from thinkchain_tui.core.request.blocks import THINKING, sendable
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.request.setup import Setup

THINKING_LEFT_OUT = (
    "Earlier thinking was left out, as it is signed over other definitions. Production would send its own."
)


def as_in_production(records: Sequence[Record], setup: Setup, options: Options) -> tuple[list[Record], str]:
    """The records to begin a sample with, and a sentence for the user if their thinking could not be kept."""
    history = History(records)
    blocks = [(message["role"], block["type"]) for message in history.messages for block in message["content"]]
    was_rewritten = (
        history.was_edited or history.remedies or any(role == "system" or kind == "compaction" for role, kind in blocks)
    )
    is_unchanged = history.frozen == history.current == setup and not was_rewritten
    keeps_thinking = is_unchanged or not options.binds_thinking
    lost = not keeps_thinking and any(kind in THINKING for _, kind in blocks)
    setup = history.current if is_unchanged else setup  # the signature covers the tools' order too
    return list(_under(records, setup, keeps_thinking)), THINKING_LEFT_OUT if lost else ""


def _under(records: Sequence[Record], setup: Setup, keeps_thinking: bool) -> Iterator[Record]:
    change = Setup().change_to(setup)
    for record in records:
        if isinstance(record, Compaction):
            record, change = replace(record, block=None), Setup().change_to(setup)
        elif isinstance(record, Reply):
            content = tuple(block for block in record.content if keeps_thinking or block.get("type") not in THINKING)
            record = replace(record, content=content, change=change, container="")  # samples cannot share one
            change = SetupChange() if sendable(record) else change
        yield record
