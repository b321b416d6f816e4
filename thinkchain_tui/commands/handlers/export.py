"""/export: the current branch, to a new file."""

import asyncio
import os
import threading
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import first_word
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.filenames import free_name
from thinkchain_tui.store.export import FORMATS, export

SPELLINGS = {**{kind: kind for kind in FORMATS}, "markdown": "md", "htm": "html"}
_writing = threading.Lock()
"""Two exports at once would choose the same free name."""


async def export_branch(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    conversation = bench.conversation
    if not conversation.tree.branch:
        raise UserError("There is nothing to export yet.")
    tree = conversation.tree.snapshot()
    path = await asyncio.to_thread(_write, bench.paths.project, conversation.journal.id, tree, argument)
    return [toolkit.text(f"Exported to {bench.paths.short(path)}")]


def _write(project: Path, conversation_id: str, tree: Tree, argument: str) -> Path:
    with _writing:
        path, kind = _destination(project, conversation_id, argument)
        write_file(path, export(kind, conversation_id, tree), overwrite=False)
    return path


def _destination(project: Path, conversation_id: str, argument: str) -> tuple[Path, str]:
    """From a format, a path, or both. A folder, or no path, gets a name that is free."""
    word, rest = first_word(argument)
    kind = SPELLINGS.get(word.lower())
    name = (rest if kind else argument).strip("\"'")
    if "\0" in name:
        raise UserError("A file's name cannot hold a NUL character.")
    path = project / os.path.expanduser(name)  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path's own raises for a name that is too long)
        kind = kind or "md"
        stem = free_name(f"conversation-{conversation_id}", lambda each: os.path.lexists(path / f"{each}.{kind}"))
        return path / f"{stem}.{kind}", kind
    if not (kind := kind or SPELLINGS.get(path.suffix[1:].lower())):
        raise UserError(f"Cannot tell the format of {name}. Give md, html or json, or a name that ends in one of them.")
    return path, kind
