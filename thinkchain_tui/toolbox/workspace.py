"""The place where a run's calls happen: a working folder, the processes that work in it, and the order of calls."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeVar, cast

from thinkchain_tui.core.journal.records import KeptFile

if TYPE_CHECKING:
    from thinkchain_tui.toolbox.isolation import Isolation

Declare = Callable[[bool], Awaitable[None]]
"""Says again whether a call only reads, and waits until it may go on as such. The call keeps its place."""
Reach = Literal["inside", "outside", "opened"]
"""Where a path lies, for a workspace. The user has named an opened one, so it may be used even if it is a secret."""


class Closable(Protocol):
    async def close(self) -> None: ...


class RecordedFiles(Protocol):
    """The files in a sandbox, where they are recorded."""

    async def changed(self) -> tuple[KeptFile, ...] | None:
        """All that the run has changed, or None if that is as it was when last asked."""

    async def restore(self, files: Sequence[KeptFile], store: Path) -> list[KeptFile]:
        """Makes an earlier run's changes again. Returns those that it could not."""


T = TypeVar("T", bound=Closable)


class Workspace:
    """The project's workspace uses the sources' own processes. An isolated one starts fresh ones, and ends them."""

    def __init__(self, folder: Path, isolation: "Isolation | None" = None) -> None:
        self.folder, self.isolation = folder, isolation
        self.is_unattended = self.is_isolated
        """Nobody watches its calls, so a secret or a path outside is refused, whatever was approved in advance."""
        self.changes: dict[str, str] = {}
        """Once an isolated one has closed: a diff for each file that was changed."""
        self.files: RecordedFiles | None = None
        self.fault = ""
        """How its processes failed it, if one could not start or lost its state. Its run is then an error."""
        self.unanswered = ""
        """A tool whose server timed out or died in a call, which may yet take effect, or have lost its state."""
        self.spoiled = ""
        """Why the code that it should run is no longer to be had, if so. Its run must then not be graded."""
        self._owned: dict[Hashable, Closable] = {}
        self._queue: dict[asyncio.Event, bool] = {}
        """For each call that has not ended, in order of arrival: what lets it start, and whether it only reads."""

    @property
    def is_isolated(self) -> bool:
        return self.isolation is not None

    def note_fault(self, fault: str) -> None:
        self.fault = self.fault or fault

    def reach(self, path: Path, *, writing: bool) -> Reach:
        """Where a resolved path lies, for a call that would read or write it."""
        if self.isolation is None:
            return "inside" if path.is_relative_to(self.folder) else "outside"
        access = self.isolation.access
        if any(path.is_relative_to(each.resolve()) for each in (access.writable if writing else access.paths)):
            return "opened"
        is_linked_package = not writing and path.is_relative_to(self.isolation.project)
        return "inside" if path.is_relative_to(self.isolation.root) or is_linked_package else "outside"

    def own(self, key: Hashable, start: Callable[[], T]) -> T:
        """This workspace's own copy of a process or a server, made on first use and closed with the workspace."""
        if key not in self._owned:
            self._owned[key] = start()
        return cast(T, self._owned[key])

    @contextlib.asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        """Around each call that really runs, for a workspace that starts on demand. Raises UserError if it cannot."""
        yield

    async def changed_files(self) -> tuple[KeptFile, ...] | None:
        """What a call's result should say of the files."""
        return await self.files.changed() if self.files else None

    async def close(self) -> None:
        owned, self._owned = self._owned, {}
        await asyncio.gather(*(each.close() for each in owned.values()))

    @contextlib.asynccontextmanager
    async def turn(self, *, read_only: bool) -> AsyncIterator[Declare]:
        """Calls start in the order of arrival. Those that only read may overlap, and any other runs alone."""
        may_start = asyncio.Event()

        async def declare(read_only: bool) -> None:
            self._queue[may_start] = read_only
            may_start.clear()
            self._admit()
            await may_start.wait()

        try:
            await declare(read_only)
            yield declare
        finally:
            del self._queue[may_start]
            self._admit()

    def _admit(self) -> None:
        for position, (may_start, read_only) in enumerate(self._queue.items()):
            # A call that turned out to write may be ahead of readers that have already started.
            if read_only or (position == 0 and not any(other.is_set() for other in self._queue)):
                may_start.set()
            if not read_only:
                return
