"""Gives each run a workspace in a slot of its own, made from the project as it was when the first was asked for."""

import asyncio
import contextlib
import os
import resource
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import KeptFile
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.access import Access, hidden_places, opt_outs, rules
from thinkchain_tui.toolbox.isolation import Isolation
from thinkchain_tui.toolbox.sandbox import home, proof, strays
from thinkchain_tui.toolbox.sandbox.original import CopyPlan, Original, keep
from thinkchain_tui.toolbox.sandbox.pool import Pool
from thinkchain_tui.toolbox.sandbox.recorder import FileRecorder
from thinkchain_tui.toolbox.sandbox.restoring import restore
from thinkchain_tui.toolbox.sandbox.scratch import Scratch
from thinkchain_tui.toolbox.sandbox.slot import Originals, Slot, copy_of
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.worker.confinement.rules import Rules

T = TypeVar("T")
DESCRIPTORS_FOR_THE_APP, DESCRIPTORS_FOR_A_RUN, MOST_DESCRIPTORS = 96, 12, 10_240


@dataclass(frozen=True, slots=True)
class Fixture:
    """What a run needs of the sandbox."""

    access: Access = Access()  # noqa: RUF009 (frozen)
    workspace: Path | None = None
    """The folder to work in a copy of, which may be the project. Without one the run works in an empty folder."""


class Sandbox:
    """It keeps its copies while it is entered, which it may be several times over."""

    def __init__(self, paths: Paths, variables: Callable[[], dict[str, str]], *, is_enforced: bool = True) -> None:
        self.is_enforced = is_enforced
        """If not, runs still have their copies, but nothing keeps them there."""
        self._paths, self._variables = paths, variables
        self._entered = 0
        self._is_proved = False
        self._preparing = asyncio.Lock()
        self._scratch: Scratch | None = None
        self._hidden: set[Path] = set()
        self._editable: list[Path] = []
        self._pools: dict[frozenset[Path], tuple[Originals, Pool]] = {}
        """By the paths that are opted out, since those are linked and not copied."""
        self._workspaces: dict[tuple[Path | None, frozenset[Path]], Original] = {}
        self._rules: dict[tuple[Path, Access], Rules] = {}
        """By the slot's folder."""
        self._closing = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._entered += 1
        return self

    async def __aexit__(self, *error: object) -> None:
        self._entered -= 1
        if not self._entered:
            self.forget()
            self._scratch = None
            await self._closing.pop_all().aclose()

    def forget(self) -> None:
        """Later runs start from the project as it is then."""
        self._pools, self._workspaces, self._rules = {}, {}, {}

    def describe(self, access: Access) -> str:
        """A sentence for the user on what holds the runs."""
        if not self.is_enforced:
            return "No sandbox: runs can write anywhere, read your keys and use the network."
        allowed = opt_outs(access, self._paths)
        return f"Sandboxed: {proof.HELD}." + (f" Runs may {', '.join(allowed)}." if allowed else "")

    async def prove(self) -> None:
        """Raises NoSandbox."""
        if self.is_enforced and not self._is_proved:
            await proof.prove()
            self._is_proved = True

    async def prepare(self, fixtures: Iterable[Fixture]) -> None:
        """Proves the sandbox, and copies the folders as they are now. Raises UserError."""
        assert self._entered
        async with self._preparing:
            await self.prove()
            try:
                for fixture in dict.fromkeys(fixtures):
                    await self._prepare(fixture)
            except OSError as error:
                raise UserError(f"Cannot make the runs' folders: {error}") from error

    def room(self) -> int:
        """How many runs can be under way at once, within the limit on open files and half of the free disk."""
        assert self._scratch
        sizes = [originals.project.size for originals, _ in self._pools.values()]
        largest_workspace = max((each.size for each in self._workspaces.values()), default=0)
        on_disk = shutil.disk_usage(self._scratch.path).free // 2 // (sum(sizes) + largest_workspace + 1)
        return max(min(on_disk, (_raised_file_limit() - DESCRIPTORS_FOR_THE_APP) // DESCRIPTORS_FOR_A_RUN), 1)

    @contextlib.asynccontextmanager
    async def workspace(
        self,
        fixture: Fixture,
        *,
        ports: Sequence[int] = (),
        variables: Mapping[str, str] | None = None,
        recorder: FileRecorder | None = None,
    ) -> AsyncIterator[Workspace]:
        """Afterwards no process of it is left, and it holds the run's `changes`.

        Its processes get those variables too, and can reach those TCP ports.
        """
        while fixture.access.paths not in self._pools or not self._has_workspace(fixture):
            await self.prepare([fixture])
        originals, pool = self._pools[fixture.access.paths]
        start = self._workspaces.get((fixture.workspace, fixture.access.paths), originals.empty)
        slot, is_clean = await pool.take(), False
        try:
            await slot.use(start)
            folder = slot.project.path if fixture.workspace == self._paths.project else slot.workspace.path
            workspace = Workspace(folder, self._isolation(slot, fixture.access, folder).opened(ports, variables or {}))
            workspace.files = _SlotFiles(slot, recorder) if recorder else None
            try:
                yield workspace
            finally:
                await workspace.close()
                workspace.changes, is_clean = await _finished(asyncio.to_thread(slot.clean, folder))
        finally:
            (pool.give_back if is_clean else pool.discard)(slot)

    def _has_workspace(self, fixture: Fixture) -> bool:
        folder = fixture.workspace
        return folder in (None, self._paths.project) or (folder, fixture.access.paths) in self._workspaces

    async def _prepare(self, fixture: Fixture) -> None:
        project, linked = self._paths.project, fixture.access.paths
        if project in fixture.access.writable:
            raise UserError("writable names the whole project. Name the files or folders in it that runs may change.")
        if self._scratch is None:
            self._scratch = Scratch(project)
            self._closing.push_async_callback(self._scratch.close)
            self._hidden = hidden_places(self._paths)
        scratch = self._scratch
        left_out = {*self._hidden, self._paths.cache, scratch.path} - linked
        if linked not in self._pools:
            users_tools = {self._paths.config / "tools"} - {project / "tools"}  # in a folder that is left out
            kept = await keep(CopyPlan(project, linked | users_tools, left_out), scratch.take()[0], {})
            self._editable = list(dict.fromkeys(home.editable_roots(project)))
            home.furnish(own_home := scratch.take()[0], linked)
            originals = Originals(kept, Original.at(own_home), Original.at(scratch.take()[0]))
            pool = Pool(lambda: Slot.make(*scratch.take(), project=project, originals=originals))
            self._closing.push_async_callback(pool.close)
            self._pools[linked] = originals, pool
        if (folder := fixture.workspace) and not self._has_workspace(fixture):
            plan = CopyPlan(folder, linked, left_out, links_packages=False)
            copies = {project: f"../{copy_of(project)}"}
            self._workspaces[folder, linked] = await keep(plan, scratch.take()[0], copies)

    def _isolation(self, slot: Slot, access: Access, folder: Path) -> Isolation:
        usual = self._variables()
        if (slot.path, access) not in self._rules:
            own_folders = [mirror.path for mirror in slot.places.values()]
            self._rules[slot.path, access] = rules(access, self._paths, self._hidden, own_folders)
        own = {strays.VARIABLE: str(slot.mark), "THINKCHAIN_WORKSPACE": str(folder), "PWD": str(folder)}
        if self.is_enforced:
            own |= home.variables(slot.home.path, slot.temporary.path, usual)
        if self._editable:
            roots = [*filter(None, [usual.get("PYTHONPATH")]), *map(str, self._editable)]
            usual = usual | {"PYTHONPATH": os.pathsep.join(roots)}
        return Isolation(
            root=slot.path,
            project=self._paths.project,
            copy=slot.project.path,
            access=access,
            rules=self._rules[slot.path, access] if self.is_enforced else None,
            mark=slot.mark,
            usual_variables=usual,
            own_variables=own,
        )


@dataclass(frozen=True, slots=True)
class _SlotFiles:
    slot: Slot
    recorder: FileRecorder

    async def changed(self) -> tuple[KeptFile, ...] | None:
        has_changed = await _finished(asyncio.to_thread(self.recorder.record, self.slot))
        return self.recorder.files if has_changed else None

    async def restore(self, files: Sequence[KeptFile], store: Path) -> list[KeptFile]:
        return await _finished(asyncio.to_thread(restore, self.slot, files, store))


async def _finished(work: Awaitable[T]) -> T:
    """Even when cancelled it waits for the work, so that no thread writes in a folder that is being removed."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise


def _raised_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, MOST_DESCRIPTORS)
    with contextlib.suppress(OSError, ValueError):
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return soft if soft >= 0 else MOST_DESCRIPTORS
