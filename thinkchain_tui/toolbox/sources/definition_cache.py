"""What some code defines, cached by its content so that a launch starts no worker."""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, write_private
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.sources.import_graph import read

MOST_KEPT = 4000


class DefinitionCache:
    """An item stands only for as long as every file that went into it is unchanged."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, snapshot: Snapshot) -> tuple[list[Json], dict[Path, bytes]] | None:
        """The tools, and the modules behind them that the snapshot lacks."""
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            item = json.loads((self._folder / f"{snapshot.digest}.json").read_bytes())
            imported = {Path(path): Path(path).read_bytes() for path in item["imported"]}
            if _digests(imported) == item["imported"] and _read_digests(item["reads"]) == item["reads"]:
                return list(item["tools"]), imported
        return None

    def put(self, snapshot: Snapshot, tools: list[Json], imported: dict[Path, bytes], reads: Iterable[str]) -> None:
        item = {"tools": tools, "imported": _digests(imported), "reads": _read_digests(reads)}
        with contextlib.suppress(ConfigError):  # a cache that cannot be written only costs time
            write_private(self._folder / f"{snapshot.digest}.json", json.dumps(item))

    def prune(self) -> None:
        """Every save adds a file, so the oldest go when there are many."""
        with contextlib.suppress(OSError):
            if len(files := list(self._folder.iterdir())) > MOST_KEPT:
                for file in sorted(files, key=lambda file: file.stat().st_mtime)[: MOST_KEPT // 2]:
                    file.unlink()


def _digests(files: dict[Path, bytes]) -> dict[str, str]:
    return {str(path): hashlib.sha256(content).hexdigest() for path, content in files.items()}


def _read_digests(paths: Iterable[str]) -> dict[str, str]:
    return _digests({Path(path): read(Path(path)) or b"" for path in paths})
