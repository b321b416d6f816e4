"""The files that a server is made of, so that a save of one can restart it."""

import asyncio
import contextlib
import glob
import hashlib
import itertools
import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from pathlib import Path

from thinkchain_tui.config.watching import changes
from thinkchain_tui.toolbox.mcp.config.entries import Address, Entry
from thinkchain_tui.toolbox.mcp.config.scripts import find_script
from thinkchain_tui.toolbox.tool import PROJECT

FILE_LIMIT = 10_000
FOLDERS_WATCHED = 100
"""A save in any other is noticed before the next request or call."""
INSTALLED = {"node_modules", "site-packages", "__pycache__"}
JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class SourceFiles:
    """Finds what the entry's `watch` names, or else its script and the files of that language beside and below it."""

    def __init__(self, entry: Entry, address: Address, project: Path, warn: Callable[[str], None]) -> None:
        self._project, self._warn = project, warn
        self._patterns = entry.watch if isinstance(entry.watch, tuple) else ()
        by_script = entry.watch is True or (entry.watch is None and entry.source == PROJECT)
        script = find_script(address) if by_script else None
        self._script = None if script is None or INSTALLED & set(script.path.parts) else script
        self._digests: dict[Path, tuple[tuple[int, ...], bytes]] = {}
        self._folders: list[Path] = []
        self._faults: set[str] = set()
        self._is_too_large = False
        self._scanning = asyncio.Lock()

    @property
    def description(self) -> str:
        """Says what is watched. It is empty if nothing is."""
        if not (script := self._script):
            return ", ".join(self._patterns)
        alone = self._is_too_large or not script.path.suffix
        return os.path.relpath(script.path, self._project) + ("" if alone else ", or the source files around it")

    async def version(self) -> bytes:
        """Gives a digest of the files' contents, so a server that writes one anew as it starts does not loop."""
        if not self.description:
            return b""
        async with self._scanning:
            known = set(self._faults)
            version = await asyncio.to_thread(self._scan)
            for fault in sorted(self._faults - known):
                self._warn(fault)
            return version

    async def saves(self) -> AsyncIterator[None]:
        """Yields whenever the version may have changed. The caller then asks for it, which finds new folders too."""
        if self.description:
            await self.version()
            async for _ in changes(lambda: self._folders):
                yield

    def _scan(self) -> bytes:
        digests = {}
        for path in self._files():
            with contextlib.suppress(OSError):
                status = path.stat()
                stamp = status.st_ctime_ns, status.st_size, status.st_ino
                known = self._digests.get(path)
                if path.is_file():
                    digests[path] = known if known and known[0] == stamp else (stamp, _digest(path))
        self._digests = digests
        folders = {path.parent for path in digests} | set(self._tops())
        self._folders = sorted(folders, key=lambda folder: (len(folder.parts), folder))[:FOLDERS_WATCHED]
        return hashlib.sha256(b"".join(bytes(path) + digests[path][1] for path in sorted(digests))).digest()

    def _files(self) -> list[Path]:
        if not (script := self._script):
            return [path for pattern in self._patterns for path in self._matches(pattern)]
        if self._is_too_large or not (suffix := script.path.suffix):
            return [script.path]
        found = self._limited(_walk(script.folder), f"the folder of {script.path.name}")
        self._is_too_large = not found and bool(self._faults)
        suffixes = JAVASCRIPT if suffix in JAVASCRIPT else suffix
        return [script.path, *(Path(name) for name in found if name.endswith(suffixes))]

    def _matches(self, pattern: str) -> list[Path]:
        whole = os.path.join(pattern, "**") if os.path.isdir(self._project / pattern) else pattern  # noqa: PTH112, PTH118
        matches = glob.iglob(whole, root_dir=self._project, recursive=True)  # noqa: PTH207 (Path's own takes no absolute one)
        if (first := next(matches, None)) is None:
            if not self._folders:  # later, a build may have just emptied the folder
                self._faults.add(f"its watch pattern {pattern} matches no file yet")
            return []
        found = self._limited(itertools.chain([first], matches), pattern)
        return [self._project / name for name in found if "__pycache__" not in name]

    def _limited(self, names: Iterable[str], what: str) -> list[str]:
        if len(found := list(itertools.islice(names, FILE_LIMIT + 1))) <= FILE_LIMIT:
            return found
        self._faults.add(f"{what} is not watched, since it holds over {FILE_LIMIT:,} files. Name fewer under watch")
        return []

    def _tops(self) -> Iterator[Path]:
        """Gives the folders in which files would first appear."""
        if self._script:
            yield self._script.folder
        for pattern in self._patterns:
            plain = itertools.takewhile(lambda part: part == glob.escape(part), Path(pattern).parts)
            yield self._project.joinpath(*plain)


def _walk(top: Path) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        is_environment = "pyvenv.cfg" in names
        below[:] = [name for name in below if name[0] != "." and name not in INSTALLED and not is_environment]
        yield from (f"{folder}/{name}" for name in names if name[0] != ".")


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
