"""Reads a file, and saves each conversation in it as one of this folder's."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from thinkchain_tui.config.files import read_text
from thinkchain_tui.core.journal.codec import decode, encode
from thinkchain_tui.core.journal.records import Entry, Import, Notice, Prompt, Reply
from thinkchain_tui.core.request.blocks import calls_in
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import JournalFile
from thinkchain_tui.workbench.attachments import located
from thinkchain_tui.workbench.importing.builder import Builder, skipped_sentence
from thinkchain_tui.workbench.importing.document import Document, Malformed, NotJson
from thinkchain_tui.workbench.importing.exports import read_entries
from thinkchain_tui.workbench.importing.formats import FORMATS, Found, branch_of
from thinkchain_tui.workbench.shared import Shared

SIZE_LIMIT = 64 * 2**20


@dataclass(frozen=True, slots=True)
class Imported:
    """What a file gave."""

    reports: dict[str, str]
    """By each conversation's id, in the file's order, what was taken."""
    skipped: str
    """A sentence on what was left out of the file, if anything was."""


async def import_file(shared: Shared, name: str) -> Imported:
    path = located(name, shared.paths.project)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises on a long name)
        raise UserError(f"{name} is not a file. Name one that holds {FORMATS}.")
    try:
        return await asyncio.to_thread(_import, shared, path)
    except MemoryError:
        pass  # the error holds all that was read, and a message needs memory too
    raise UserError(f"There is not enough memory to import {name}. Nothing was saved. Import a part of it.")


def import_entries(entries: Sequence[Entry], journal: JournalFile, *, source: str, title: str, note: str) -> None:
    """Save a branch that was held in other surroundings as a conversation that keeps its setup."""
    read_entries({"title": title}, [encode(entry) for entry in entries], builder := Builder())
    journal.write(_with_note(branch_of(source, builder), note))


def _import(shared: Shared, path: Path) -> Imported:
    name = shared.paths.short(path)
    conversations, skipped = _read(path, name)
    is_alone = len(conversations) == 1
    left_out = skipped_sentence(skipped)
    left_out = left_out if is_alone else left_out.replace("Skipped:", "Skipped in the whole file:", 1)
    reports, written = {}, []
    try:
        for entries in conversations:
            report = _report(name, entries)
            journal = _unused_journal(shared)
            noted = _with_note(entries, f"{report} {left_out}".strip())
            journal.write(decode(shared.redacted(encode(entry))) for entry in noted)
            written.append(journal.path)
            opening = [] if is_alone else [_opening(entries, shared)]
            reports[journal.id] = shared.redacted(" ".join([report, *opening, *_notices(entries)]))
    except BaseException:
        for each in written:
            each.unlink(missing_ok=True)
        raise
    return Imported(reports, shared.redacted(left_out))


def _read(path: Path, name: str) -> tuple[list[list[Entry]], Counter[str]]:
    """The file's text is given up on return, so that it is not held while journals are written."""
    document = Document(read_text(path, SIZE_LIMIT))
    try:
        if not (document.read().values or document.stray_lines):
            raise UserError(f"{name} is empty.")
        found = Found(name, document)
    except NotJson as error:
        raise UserError(f"{name}, line {error.line}: {error}.") from None
    except Malformed as error:
        raise UserError(f"{name}, line {document.line_of(error.places)}: {error}.") from None
    spoken = [each for each in found.conversations if any(isinstance(entry.record, Prompt | Reply) for entry in each)]
    if not spoken:
        raise UserError(f"{name} holds no messages.")
    found.skipped["conversation (it has no messages)"] += len(found.conversations) - len(spoken)
    return spoken, found.skipped


def _unused_journal(shared: Shared) -> JournalFile:
    """Hundreds may be made in one second, and their ids differ only in six random digits."""
    while (journal := JournalFile.new(shared.paths.conversations, shared.paths.project)).path.exists():
        continue
    return journal


def _with_note(entries: Sequence[Entry], text: str) -> Iterator[Entry]:
    """The note follows the import, so that every branch begins with it."""
    root, *rest = entries
    note = Entry.new(Notice("info", text), root.time, root.id)
    yield from (root, note)
    yield from (replace(entry, parent=note.id) if entry.parent == root.id else entry for entry in rest)


def _opening(entries: Sequence[Entry], shared: Shared) -> str:
    """Tells one conversation from the file's others. It is redacted before it is cut, which could split a secret."""
    first = next((entry.record.text for entry in entries if isinstance(entry.record, Prompt)), "")
    return f'It begins "{one_line(shared.redacted(first), 60)}".'


def _notices(entries: Sequence[Entry]) -> list[str]:
    """What was skipped as a log's requests were joined."""
    notices = (entry.record.text for entry in entries if isinstance(entry.record, Notice))
    return [text for text in notices if text.startswith("Skipped:")]


def _report(name: str, entries: Sequence[Entry]) -> str:
    records = [entry.record for entry in entries]
    replies = [record for record in records if isinstance(record, Reply)]
    tools = {spec.name for record in records if isinstance(record, Import) for spec in record.tools}
    tools |= {spec.name for reply in replies for spec in reply.change.defined}
    turns = plural(sum(isinstance(record, Prompt) for record in records), "turn")
    report = f"Imported {name}: {turns}, {plural(len(replies), 'step')} and {plural(len(tools), 'tool')}."
    if undefined := {call["name"] for reply in replies for call in calls_in(reply)} - tools:
        report += f" It calls {', '.join(sorted(undefined))} with no definition, so only this project can offer those."
    return report
