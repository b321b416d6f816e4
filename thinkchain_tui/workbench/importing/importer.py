"""Tells which format a file has, reads it, and saves it as a new conversation."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from thinkchain_tui.config.files import read_text
from thinkchain_tui.core.journal.codec import decode, encode
from thinkchain_tui.core.journal.records import Entry, Import, Notice, Options, Prompt, Reply, SetupChange, Title
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import calls_in
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.filenames import as_stored
from thinkchain_tui.store.journal import JournalFile
from thinkchain_tui.workbench.importing.builder import Builder, skipped_sentence
from thinkchain_tui.workbench.importing.claude_code import read_transcript
from thinkchain_tui.workbench.importing.document import Malformed, parse
from thinkchain_tui.workbench.importing.exports import read_entries
from thinkchain_tui.workbench.importing.requests import read_messages, read_request
from thinkchain_tui.workbench.shared import Shared

SIZE_LIMIT = 64 * 2**20
FORMATS = "a Messages API request, an array of messages, a Claude Code transcript or a JSON export"


@dataclass(frozen=True, slots=True)
class Imported:
    id: str
    report: str
    """What was taken and what was skipped. The conversation begins with the same words."""


async def import_file(shared: Shared, name: str) -> Imported:
    path = as_stored(shared.paths.project / os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on ~nobody)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises on a long name)
        raise UserError(f"{name} is not a file. Name one that holds {FORMATS}.")
    return await asyncio.to_thread(_import, shared, path)


def import_entries(entries: Sequence[Entry], journal: JournalFile, *, source: str, title: str, note: str) -> None:
    """Save a branch that was held in other surroundings as a conversation that keeps its setup."""
    read_entries({"title": title}, [encode(entry) for entry in entries], builder := Builder())
    journal.write(_entries(source, note, builder))


def _import(shared: Shared, path: Path) -> Imported:
    text, name, builder = read_text(path, SIZE_LIMIT), shared.paths.short(path), Builder()
    if not text.strip():
        raise UserError(f"{name} is empty.")
    document = parse(text, name)
    try:
        _read(document.value, builder)
    except Malformed as error:
        raise UserError(f"{name}, line {document.line_of(error.within)}: {error}.") from None
    if not any(isinstance(entry.record, Prompt | Reply) for entry in builder.entries):
        raise UserError(f"{name} holds no messages.")
    if document.torn_line:
        builder.skipped[f"line (line {document.torn_line}, which is cut short)"] += 1
    report = _report(name, builder)
    journal = JournalFile.new(shared.paths.conversations, shared.paths.project)
    journal.write(decode(shared.redacted(encode(entry))) for entry in _entries(name, report, builder))
    return Imported(journal.id, report)


def _read(value: Any, builder: Builder) -> None:
    lines = value if isinstance(value, list) else [value]
    keys = {key for line in lines if isinstance(line, dict) for key in line}
    match value:
        case {"messages": _}:
            read_request(value, builder)
        case {"type": "export"}:
            read_entries(value, value.get("entries"), builder)
        case [{"type": "journal"} as header, *entries]:
            read_entries(header, entries, builder)
        case list() if "parent" in keys:
            read_entries({}, value, builder)
        case list() if "role" in keys or not value:
            read_messages(value, builder, Options("", 0))
        case _ if {"type", "message"} <= keys and all(isinstance(line, dict) for line in lines):
            read_transcript(lines, builder)
        case _:
            raise Malformed(f"this is not {FORMATS}", value)


def _entries(name: str, report: str, builder: Builder) -> list[Entry]:
    """One branch, with the import at its root so that every later branch has it too."""
    tools, opening, entries = tuple(builder.tools.values()), Tree(), list(builder.entries)
    opening.add(Import(name, builder.system, tools, builder.options))
    opening.add(Notice("info", report))
    if builder.title:
        opening.add(Title(builder.title))
    setup = SetupChange(builder.system, tools)  # the first reply defines it, and a retry shows changes against it
    for index, entry in enumerate(entries):
        if isinstance(reply := entry.record, Reply):
            entries[index] = replace(entry, record=replace(reply, change=reply.change or setup, imported=True))
            setup = SetupChange()
    root, *rest = *opening.branch, *entries
    return [root, *(replace(entry, parent=before.id) for before, entry in pairwise([root, *rest]))]


def _report(name: str, builder: Builder) -> str:
    records = [entry.record for entry in builder.entries]
    replies = [record for record in records if isinstance(record, Reply)]
    turns = plural(sum(isinstance(record, Prompt) for record in records), "turn")
    sentences = [f"Imported {name}: {turns}, {plural(len(replies), 'step')} and {plural(len(builder.tools), 'tool')}."]
    if undefined := {call["name"] for reply in replies for call in calls_in(reply)} - builder.tools.keys():
        sentences.append(
            f"It calls {', '.join(sorted(undefined))} with no definition, so only this project can offer those."
        )
    return " ".join([*sentences, skipped_sentence(builder.skipped)]).strip()
