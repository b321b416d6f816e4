"""What a list shows of each conversation. A cache spares it from reading the journals that have not changed."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinkchain_tui.config.files import read_cache, write_cache
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import read_journal


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    title: str
    updated: float
    model: str = ""
    turns: int = 0
    cost: float | None = None


def summarize(journals: Iterable[Path], cache: Path) -> list[Summary]:
    known = read_cache(cache)
    summaries, kept = [], {}
    for path in journals:
        try:
            version = _version(path)
            summaries.append(_recalled(known.get(version)) or _read(path))
            kept[version] = dataclasses.asdict(summaries[-1])
        except UserError as error:
            summaries.append(Summary(path.stem, str(error), updated_at(path)))
    if kept != known:
        write_cache(cache, kept)
    return summaries


def updated_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _version(path: Path) -> str:
    """A journal only grows, so its size shows a change that leaves its time as it was, such as a new title."""
    try:
        status = path.stat()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    return f"{path.stem} {status.st_size} {status.st_mtime_ns}"


def _recalled(noted: Any) -> Summary | None:
    match noted:
        case {"id": str(name), "title": str(title), "updated": float(at), "model": str(model), "turns": int(turns)}:
            return Summary(name, title, at, model, turns, noted.get("cost"))
    return None


def _read(path: Path) -> Summary:
    tree = Tree(read_journal(path).entries)
    turns = sum(isinstance(entry.record, Prompt) for entry in tree.branch)
    return Summary(path.stem, tree.title, updated_at(path), tree.model, turns, tree.spent.cost)
