"""The temporary folders of an evaluation, which go when it ends, even if it is killed."""

import asyncio
import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator, Collection
from pathlib import Path

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.workspace import Workspace

JANITOR = 'read -r word || sleep 1.5; chmod -R u+rwX "$1"; rm -rf -- "$1"'
"""Its input closes if the app dies. It then waits for the runs' processes to be ended."""


class Scratch:
    """Gives each run a copy of its task's folder, as that was when the evaluation began."""

    def __init__(self, shared_servers: Collection[str] = ()) -> None:
        self._shared_servers = shared_servers
        self._root = Path(tempfile.mkdtemp(prefix="thinkchain-eval-")).resolve()
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", JANITOR, "-", str(self._root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            start_new_session=True,
        )
        self._originals: dict[Path, Path] = {}
        self._numbers = itertools.count(1)

    async def keep(self, folders: Collection[Path]) -> None:
        for folder in folders:
            self._originals[folder] = self._root / f"original-{len(self._originals)}"
            await asyncio.to_thread(_copy, folder, self._originals[folder])

    @contextlib.asynccontextmanager
    async def workspace(self, original: Path | None) -> AsyncIterator[Workspace]:
        folder = self._root / f"run-{next(self._numbers)}"
        workspace = Workspace(folder, isolated=True, shared_servers=self._shared_servers)
        try:
            if original:
                await asyncio.to_thread(_copy, self._originals[original], folder)
            else:
                folder.mkdir()
            yield workspace
        finally:
            await workspace.close()
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    async def close(self) -> None:
        await asyncio.to_thread(self._janitor.communicate, b"done\n")


def _copy(source: Path, target: Path) -> None:
    """A link is copied as what it leads to, so that no run can write through it to the original."""
    try:
        shutil.copytree(source, target, ignore_dangling_symlinks=True)
    except OSError as error:
        raise UserError(f"Cannot copy the workspace {source}: {error}") from error
