"""Tells which format a document has, and reads the conversations in it."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from thinkchain_tui.core.journal.records import NO_OPTIONS, Entry, Import, Json, Reply, SetupChange, Title
from thinkchain_tui.core.journal.tree import chained
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.importing import chat_completions, claude_code, logs, pydantic_ai
from thinkchain_tui.workbench.importing.builder import Builder
from thinkchain_tui.workbench.importing.document import Document, Malformed, reading
from thinkchain_tui.workbench.importing.exports import read_entries
from thinkchain_tui.workbench.importing.gen_ai import calls_in_spans
from thinkchain_tui.workbench.importing.requests import read_messages, read_request
from thinkchain_tui.workbench.importing.spans import holds_spans, spans_in

FORMATS = (
    "a Messages API request, Chat Completions, a log of requests, a Pydantic AI history, OpenTelemetry spans, "
    "a Claude Code transcript or a JSON export"
)
CONVERSATION_LIMIT = 1000
Reader = Callable[[Builder], None]


class Found:
    """The conversations of one file. Each is a list of linked entries that begins with its `Import`."""

    def __init__(self, name: str, document: Document) -> None:
        """Raises Malformed or NotJson."""
        self._name = name
        self.conversations: list[list[Entry]] = []
        self.skipped: Counter[str] = Counter()
        if document.torn_line:
            self.skipped[f"line (line {document.torn_line}, which is cut short)"] += 1
        values = document.values
        items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        if any(map(holds_spans, items)):
            self._read_spans(items, len(document.stray_lines))
            return
        document.refuse_stray_lines()
        if _is_log(items):
            self._join(logs.calls_in_log(items, self.skipped))
            return
        for read in _readers(items):
            conversation = self._new_conversation()
            read(builder := Builder())
            conversation += branch_of(name, builder)
            self.skipped.update(builder.skipped)

    def _read_spans(self, items: list[Any], stray_lines: int) -> None:
        """The console exporter shares its output with the program."""
        holders = list(filter(holds_spans, items))
        self.skipped["line (no span)"] += stray_lines + len(items) - len(holders)
        self._join(calls_in_spans([span for each in holders for span in spans_in(each)], self.skipped))

    def _join(self, calls: Iterable[logs.LoggedCall]) -> None:
        logs.join(calls, name=self._name, new_sink=self._new_conversation, skipped=self.skipped)

    def _new_conversation(self) -> list[Entry]:
        if len(self.conversations) == CONVERSATION_LIMIT:
            raise UserError(
                f"{self._name} holds more than the limit of {CONVERSATION_LIMIT:,} conversations. Import a part of it."
            )
        self.conversations.append([])
        return self.conversations[-1]


def branch_of(name: str, builder: Builder) -> list[Entry]:
    """One branch, with the import at its root so that every later branch has it too."""
    tools = tuple(builder.tools.values())
    entries = [Entry.new(Import(name, builder.system, tools, builder.options), time.time())]
    if builder.title:
        entries.append(Entry.new(Title(builder.title), time.time()))
    setup = SetupChange(builder.system, tools)  # the first reply defines it, and a retry shows changes against it
    for entry in builder.entries:
        if isinstance(reply := entry.record, Reply):
            entry = replace(entry, record=replace(reply, change=reply.change or setup, imported=True))
            setup = SetupChange()
        entries.append(entry)
    return chained(entries)


def _is_log(items: list[Any]) -> bool:
    """One bare request is no log."""
    match items:
        case [{"messages": _} as body]:
            return any(body.get(key) for key in logs.RESPONSE_KEYS)
    return any(logs.request_in(each) is not None for each in items)


def _readers(items: list[Any]) -> list[Reader]:
    keys = {key for each in items if isinstance(each, dict) for key in each}
    match items:
        case [{"messages": [first, *_] as messages}] if pydantic_ai.is_message(first):
            return [partial(pydantic_ai.read_history, messages)]
        case [{"messages": _} as body]:
            return [partial(_read_request, body)]
        case [{"type": "export"}, *_] if all(isinstance(each, dict) for each in items):
            return [partial(read_entries, each, each.get("entries")) for each in items]
        case [{"type": "journal"} as header, *entries]:
            return [partial(read_entries, header, entries)]
        case _ if "parent" in keys:
            return [partial(read_entries, {}, items)]
        case _ if any(map(pydantic_ai.is_message, items)):
            return [partial(pydantic_ai.read_history, items)]
        case _ if "role" in keys or not items:
            return [partial(_read_messages, items)]
        case _ if {"type", "message"} <= keys and all(isinstance(each, dict) for each in items):
            return [partial(claude_code.read_transcript, lines) for lines in claude_code.sessions(items)]
        case _ if all(isinstance(each, list) for each in items):
            return _readers_of_lists(list(filter(None, items)))
    raise Malformed(f"this is not {FORMATS}", items[0])


def _readers_of_lists(lists: list[list[Any]]) -> list[Reader]:
    if all(pydantic_ai.is_message(message) for each in lists for message in each):
        return [partial(pydantic_ai.read_history, each) for each in pydantic_ai.joined(lists)]
    return [reader for each in lists for reader in _readers(each)]


def _read_request(body: Json, builder: Builder) -> None:
    with reading(body):
        read_request(chat_completions.as_request(body, builder.skipped), builder)


def _read_messages(messages: list[Any], builder: Builder) -> None:
    read_messages(chat_completions.as_messages(messages, builder.skipped), builder, NO_OPTIONS)
