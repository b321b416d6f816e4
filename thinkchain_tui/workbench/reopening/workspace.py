"""The sandbox of a run that was opened again. It starts with the first call, and follows the branch and the code."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import KeptFile, Result, Surroundings
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.text.figures import first_few
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.sandbox.recorder import MOST_BYTES, MOST_BYTES_IF_PASSED, FileRecorder
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.workbench.shared import Shared

NAMES_SHOWN = 5
NOWHERE = Path("/nonexistent")


class ReopenedWorkspace(Workspace):
    """`fixture` raises UserError if the run may not have its sandbox. `store` holds the contents of kept files."""

    def __init__(self, shared: Shared, tree: Tree, *, store: Path, fixture: Callable[[], Fixture]) -> None:
        super().__init__(NOWHERE)
        self._shared, self._tree = shared, tree
        self._store, self._fixture = store, fixture
        self._files: tuple[KeptFile, ...] = ()
        """As the last call left them."""
        self._moves: int | None = None
        """The tree's, when those files were taken from its branch."""
        self._versions: dict[str, str] | None = None
        """Of each tool that the present sandbox has known. None if there is no sandbox."""
        self._recorder = FileRecorder(shared.redacted)
        self._sandbox = contextlib.AsyncExitStack()
        self._starting = asyncio.Lock()
        self._calls = 0
        self._is_closed = False

    @property
    def is_isolated(self) -> bool:
        return True

    @contextlib.asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        """After a retry or a rewind, nothing that later calls left on disk or in memory is there."""
        async with self._starting:
            if self._moves != self._tree.moves:
                await self._stop()
                self._files, self._moves = files_at_end(self._tree), self._tree.moves
            versions = {name: tool.version for name, tool in self._shared.tools.loaded.by_name.items()}
            was_saved = not (self._versions or {}).items() <= versions.items()  # a server runs from the copy's files
            if self._versions is None or (was_saved and not self._calls):
                await self._restart()
                self._versions = versions
            self._versions = versions | self._versions
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1

    async def changed_files(self) -> tuple[KeptFile, ...]:
        """Always given, since a call by hand may have changed them, and is in no journal."""
        await super().changed_files()
        self._files = self._recorder.files
        try:
            await asyncio.to_thread(self._recorder.save, self._store)
        except UserError as error:
            self._shared.warn_once(str(error))
        return self._files

    async def close(self) -> None:
        async with self._starting:
            self._is_closed = True
            await self._stop()

    async def _restart(self) -> None:
        await self._stop()
        if self._is_closed:
            raise UserError("Not run: its conversation is no longer open.")
        fixture = self._fixture()
        async with contextlib.AsyncExitStack() as stack:
            sandbox = await stack.enter_async_context(self._shared.toolbox.sandboxes.for_runs())
            inner = await stack.enter_async_context(sandbox.workspace(fixture, recorder=self._recorder))
            assert inner.files
            lost = await inner.files.restore(self._files, self._store)
            self._sandbox = stack.pop_all()
        self.folder, self.isolation, self.files = inner.folder, inner.isolation, inner.files
        self.fault = self.spoiled = ""
        if lost:
            self._shared.emit(Alert("warning", lost_files(lost)))

    async def _stop(self) -> None:
        self._versions = self.files = None
        await super().close()
        await self._sandbox.aclose()


def files_at_end(tree: Tree) -> tuple[KeptFile, ...]:
    """All that the run had changed by the end of the current branch."""
    records = (entry.record for entry in reversed(tree.branch))
    noted = (each.files for each in records if isinstance(each, Result | Surroundings))
    return next((files for files in noted if files is not None), ())


def lost_files(lost: Sequence[KeptFile]) -> str:
    names = first_few([file.path for file in lost], NAMES_SHOWN)
    return (
        f"The run's changes to these files are missing: {names}. "
        f"A file is not kept if it holds a secret, or is past the limit of {MOST_BYTES // 10**6} MB "
        f"({MOST_BYTES_IF_PASSED // 10**6} MB if the run passed)."
    )
