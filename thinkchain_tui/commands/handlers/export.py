"""/export: the current branch, to a new file."""

import itertools
import os
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import first_word
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.export import FORMATS, export
from thinkchain_tui.workbench.workbench import Workbench

SPELLINGS = {**{kind: kind for kind in FORMATS}, "markdown": "md", "htm": "html"}


async def export_branch(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    conversation = bench.conversation
    if not conversation.tree.branch:
        raise UserError("There is nothing to export yet.")
    path, kind = _destination(bench, argument)
    write_file(path, export(kind, conversation.journal.id, conversation.tree), overwrite=False)
    return [toolkit.text(f"Exported to {bench.paths.short(path)}")]


def _destination(bench: Workbench, argument: str) -> tuple[Path, str]:
    """From a format, a path, or both. A folder, or no path, gets a name that is free."""
    word, rest = first_word(argument)
    kind = SPELLINGS.get(word.lower())
    name = (rest if kind else argument).strip("\"'")
    if "\0" in name:
        raise UserError("A file's name cannot hold a NUL character.")
    path = bench.paths.project / os.path.expanduser(name)  # noqa: PTH111 (Path's own raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path's own raises for a name that is too long)
        return _free_name(path / f"conversation-{bench.conversation.journal.id}", kind or "md"), kind or "md"
    if not (kind := kind or SPELLINGS.get(path.suffix[1:].lower())):
        raise UserError(f"Cannot tell the format of {name}. Give md, html or json, or a name that ends in one of them.")
    return path, kind


def _free_name(stem: Path, kind: str) -> Path:
    names = (Path(f"{stem}-{copy}.{kind}" if copy > 1 else f"{stem}.{kind}") for copy in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
