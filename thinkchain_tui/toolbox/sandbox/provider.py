"""Gives evaluations their sandboxes, and has a command that only evaluates load its code in one too."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Hashable
from functools import partial

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture, Sandbox
from thinkchain_tui.toolbox.workspace import Workspace


class Sandboxes:
    """In a chat, code loads in the project's own folder. With `loading` it cannot do harm even as it is imported."""

    def __init__(
        self, paths: Paths, variables: Callable[[], dict[str, str]], *, is_enforced: bool, loading: Access | None
    ) -> None:
        self.loading = loading if is_enforced else None
        """What code may reach while it loads, or None if it loads outside any sandbox."""
        self._paths = paths
        self._new = partial(Sandbox, paths, variables, is_enforced=is_enforced)
        self._only = self._new() if self.loading else None
        self.is_outdated = False
        """Something has been installed in the project since it was copied."""
        self._loaded: set[Hashable] = set()
        self._copying: list[asyncio.Task[None]] = []
        self._held = contextlib.AsyncExitStack()

    async def open(self) -> None:
        """Raises NoSandbox."""
        if self._only:
            await self._held.enter_async_context(self._only)
            await self._only.prove()
            self._copying.append(asyncio.create_task(self._copy_ahead()))

    async def close(self) -> None:
        if copying := [task for task in self._copying if task.cancel()]:
            await asyncio.wait(copying)
        await self._held.aclose()

    def for_runs(self) -> Sandbox:
        if self._only and self.is_outdated:
            self._only.forget()
            self.is_outdated = False
        return self._only or self._new()

    @contextlib.asynccontextmanager
    async def to_load(self, code: Hashable, *, was_built: bool = False) -> AsyncIterator[Workspace]:
        """Code that loads a second time has been saved since, so the project is then copied afresh."""
        assert self._only and self.loading
        await asyncio.wait(self._copying)
        if was_built or code in self._loaded:
            self._only.forget()
        self._loaded.add(code)
        async with self._only.workspace(Fixture(self.loading, self._paths.project)) as workspace:
            yield workspace

    async def _copy_ahead(self) -> None:
        """Readies the first slot while the SDK loads. Whatever needs it meets any fault again, and reports it."""
        assert self._only and self.loading
        with contextlib.suppress(UserError):
            async with self._only.workspace(Fixture(self.loading)):
                pass
