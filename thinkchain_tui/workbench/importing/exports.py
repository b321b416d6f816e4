"""Reads this app's own entries: a JSON export, a journal, or what `run --json` printed."""

from dataclasses import replace
from typing import Any, cast

from thinkchain_tui.core.journal.codec import decode
from thinkchain_tui.core.journal.records import (
    Aside,
    Compaction,
    Entry,
    Import,
    Json,
    Prompt,
    Record,
    Reply,
    Result,
    Surroundings,
    Unknown,
    Usage,
    usage_of,
)
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.store.journal import FORMAT, linked
from thinkchain_tui.workbench.importing.builder import Builder, blocks_of
from thinkchain_tui.workbench.importing.document import Malformed
from thinkchain_tui.workbench.importing.foreign import LATEST_TIME
from thinkchain_tui.workbench.importing.requests import MOST_TOKENS, token_count


def read_entries(header: Json, stored: Any, builder: Builder) -> None:
    """The current branch. Entries keep their ids, by which trials name their steps."""
    if header.get("format", FORMAT) != FORMAT:
        raise Malformed(f"it has format {header['format']}, and this version reads format {FORMAT}", header)
    if not isinstance(stored, list):
        raise Malformed("entries must be a list", header)
    builder.title = str(header.get("title") or "")
    entries = linked(map(_decoded, stored))
    branch, setup = Tree(entries).branch, Setup()
    builder.skipped["record (on another branch)"] += len(entries) - len(branch)
    for entry in branch:
        if isinstance(entry.record, Reply):
            setup = setup.after(entry.record.change)
        if isinstance(entry.record, Unknown):
            builder.skipped["record (of a later version)"] += 1
        elif isinstance(entry.record, Surroundings):
            builder.skipped["record (a run's sandbox and mocks)"] += 1
        elif not isinstance(entry.record, Import):  # the first reply repeats what that says
            builder.entries.append(replace(entry, record=_made_safe(entry.record, builder)))
    if setup != Setup():
        builder.system = setup.system
        for spec in setup.tools.values():
            builder.define(
                {"name": spec.name, "description": spec.description, "input_schema": spec.input_schema} | spec.extras
            )


def _decoded(data: Any) -> Entry:
    try:
        entry = decode(data)
    except ValueError as error:
        raise Malformed(f"this is {error}", data) from None
    usage = usage_of(entry.record) or Usage()
    record = entry.record.record if isinstance(entry.record, Aside) else entry.record
    times = (entry.time, record.started, record.ended) if isinstance(record, Reply | Result) else (entry.time,)
    if not all(0 <= time < LATEST_TIME for time in times) or not 0 <= (usage.cost or 0) < MOST_TOKENS:
        raise Malformed("this entry has a time or a cost that cannot be right", data)
    for count in (usage.input, usage.output, usage.cache_read, usage.cache_write, usage.thinking):
        token_count(abs(count), data)
    return entry


def _made_safe(record: Record, builder: Builder) -> Record:
    """Without what holds only where it was written: signatures, and the paths that /undo would change."""
    match record:
        case Prompt():
            files = (
                {"name": str(each.get("name")), "blocks": builder.admitted(blocks_of(each, "blocks"))}
                for each in record.attachments
            )
            return replace(record, attachments=tuple(files))
        case Reply():
            return replace(record, content=builder.said(record.content))
        case Result():
            return replace(record, content=tuple(builder.admitted(record.content)), changes=(), files=None)
        case Compaction():
            return replace(record, block=None)
        case Aside():
            return replace(record, record=cast(Any, _made_safe(record.record, builder)))
    return record
