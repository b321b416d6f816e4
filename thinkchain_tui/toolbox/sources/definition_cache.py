"""What some code defines, cached so that a launch starts no worker."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

import thinkchain_tui.worker
from thinkchain_tui.config.check_cache import code_stamps
from thinkchain_tui.config.files import read_cache, write_cache
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.sources.import_graph import read

MOST_KEPT = 4000
WORKER = Path(thinkchain_tui.worker.__file__).parent


class DefinitionCache:
    """An item stands only for as long as every file, package and variable that went into it is unchanged."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, snapshot: Snapshot, surroundings: str) -> tuple[list[Json], dict[Path, bytes]] | None:
        """The tools, and the modules behind them that the snapshot lacks."""
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            item = read_cache(self._place(snapshot, surroundings))
            imported = {Path(path): Path(path).read_bytes() for path in item["imported"]}
            if _digests(imported) == item["imported"] and _read_digests(item["reads"]) == item["reads"]:
                return list(item["tools"]), imported
        return None

    def put(
        self,
        snapshot: Snapshot,
        surroundings: str,
        *,
        tools: list[Json],
        imported: dict[Path, bytes],
        reads: Iterable[str],
    ) -> None:
        if _holds_today_s_date(tools):
            return
        item = {"tools": tools, "imported": _digests(imported), "reads": _read_digests(reads)}
        write_cache(self._place(snapshot, surroundings), item)

    def prune(self) -> None:
        """Every save adds a file, so the oldest go when there are many."""
        with contextlib.suppress(OSError):
            if len(files := list(self._folder.iterdir())) > MOST_KEPT:
                for file in sorted(files, key=lambda file: file.stat().st_mtime)[: MOST_KEPT // 2]:
                    file.unlink()

    def _place(self, snapshot: Snapshot, surroundings: str) -> Path:
        key = digest(code=snapshot.digest, surroundings=surroundings, worker=code_stamps(WORKER))
        return self._folder / f"{key}.json"


def _holds_today_s_date(tools: list[Json]) -> bool:
    """Nothing shows that code has read the clock, so any mention of this year counts."""
    return any(time.strftime("%Y") in json.dumps([tool["entry"], tool["traits"]]) for tool in tools)


def _digests(files: dict[Path, bytes]) -> dict[str, str]:
    return {str(path): hashlib.sha256(content).hexdigest() for path, content in files.items()}


def _read_digests(paths: Iterable[str]) -> dict[str, str]:
    return _digests({Path(path): _content(Path(path)) for path in paths})


def _content(path: Path) -> bytes:
    """A file's bytes, or the names in a folder. Past the limit on reading, its size and time stand for the rest."""
    with contextlib.suppress(OSError):
        if path.is_dir():
            return os.fsencode("/".join(sorted(each.name for each in path.iterdir())))
        status = path.stat()
        content = read(path) or b""
        return content if len(content) == status.st_size else f"{status.st_size} {status.st_mtime_ns}".encode()
    return b"\0missing"
