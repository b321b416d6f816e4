"""The files that a server is made of, so that a save of one can restart it."""

import asyncio
import contextlib
import hashlib
import itertools
import os
import re
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from pathlib import Path

from thinkchain_tui import lazy
from thinkchain_tui.config.watching import changes
from thinkchain_tui.toolbox.mcp.client.saves import Digests, Saves
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry
from thinkchain_tui.toolbox.mcp.config.packages import builds_itself, find_entry_point, package_folder
from thinkchain_tui.toolbox.project_files import INSTALLED, walk
from thinkchain_tui.toolbox.tool import PROJECT

FILE_LIMIT = 10_000
FOLDERS_WATCHED = 100
"""A save in any other is noticed before the next request or call."""
JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
COMPILED = (*JAVASCRIPT, ".py", ".go", ".rs", ".java", ".kt", ".cs", ".swift", ".c", ".cpp", ".h")
OUTPUT = {"dist", "build", "out", "target", "bin", "obj"}


class SourceFiles:
    """Finds what the entry's `watch` names, or else its script and the files of that language beside and below it.

    A server that is built is watched by its sources, since its script is the build's output.
    """

    def __init__(self, entry: ServerEntry, address: Address, project: Path, warn: Callable[[str], None]) -> None:
        self._project, self._warn = project, warn
        self._patterns = entry.watch if isinstance(entry.watch, tuple) else ()
        by_script = entry.watch is True or (entry.watch is None and entry.source == PROJECT)
        self._is_wanted = by_script and not address.url
        is_built = self._is_wanted and (entry.build or builds_itself(address))
        self._built_from = package_folder(address) if is_built else None
        script = find_entry_point(address) if self._is_wanted and not is_built else None
        self._script = None if script is None or INSTALLED & set(script.path.parts) else script
        self._digests: dict[Path, tuple[tuple[int, ...], bytes]] = {}
        self._folders: list[Path] = []
        self._saves = Saves()
        self._faults: set[str] = set()
        self._told: set[str] = set()
        self._too_large: set[Path] = set()
        self._scans = 0
        self._scanning = asyncio.Lock()

    @property
    def found_nothing(self) -> bool:
        """Whether it should be watched, but neither its command nor the project's metadata says which files."""
        return self._is_wanted and not self.description

    @property
    def description(self) -> str:
        """Says what is watched. It is empty if nothing is."""
        if self._built_from:
            return f"the source files in {self._built_from.name}/"
        if not (script := self._script):
            return ", ".join(self._patterns)
        alone = script.folder in self._too_large or not script.path.suffix
        return os.path.relpath(script.path, self._project) + ("" if alone else ", or the source files around it")

    @property
    def paths(self) -> list[Path]:
        """As of the last `version`."""
        return list(self._digests)

    async def version(self) -> bytes:
        """Gives a digest of the files' contents, without those that the server writes itself."""
        return self._version_of(await self._read())

    async def mark_start(self) -> bytes:
        """Notes the files that the server now starts from, and gives their version."""
        self._saves.starting_from(digests := await self._read())
        return self._version_of(digests)

    async def has_saves(self, is_starting: Callable[[], bool]) -> bool:
        """Says whether a file was saved since `mark_start`."""
        has_saves = self._saves.has_saves(await self._read(), is_starting=is_starting())
        for path in self._saves.generated:
            name = os.path.relpath(path, self._project)
            self._faults.add(f"it seems to write {name} as it starts, so a change of that during a start is no save")
        return has_saves

    async def saves(self) -> AsyncIterator[None]:
        """Yields whenever the version may have changed. The caller then asks for it, which finds new folders too."""
        if self.description:
            await self.version()
            async for _ in changes(lambda: self._folders or [self._project]):
                yield

    def _version_of(self, digests: Digests) -> bytes:
        return self._saves.version(digests) if self.description else b""

    async def _read(self) -> Digests:
        if not self.description:
            return {}
        async with self._scanning:
            digests = await asyncio.to_thread(self._scan)
            for fault in sorted(self._faults - self._told):
                self._warn(fault)
            self._told |= self._faults
            return digests

    def _scan(self) -> Digests:
        digests = {}
        for path in self._files():
            with contextlib.suppress(OSError):
                status = path.stat()
                stamp = status.st_ctime_ns, status.st_size, status.st_ino
                known = self._digests.get(path)
                if path.is_file():
                    digests[path] = known if known and known[0] == stamp else (stamp, _digest(path))
        self._digests, self._scans = digests, self._scans + 1
        tops = {self._script.folder} if self._script else {self._split(pattern)[0] for pattern in self._patterns}
        tops |= {self._built_from} if self._built_from else set()
        folders = {path.parent for path in digests} | (tops - self._too_large)
        self._folders = sorted(folders, key=lambda folder: (len(folder.parts), folder))[:FOLDERS_WATCHED]
        return {path: digest for path, (_, digest) in digests.items()}

    def _files(self) -> list[Path]:
        if self._built_from:
            return self._inputs(self._built_from)
        if not (script := self._script):
            return [path for pattern in self._patterns for path in self._matches(pattern)]
        if not (suffix := script.path.suffix):
            return [script.path]
        suffixes = JAVASCRIPT if suffix in JAVASCRIPT else suffix
        return [script.path, *(script.folder / name for name in self._below(script.folder) if name.endswith(suffixes))]

    def _inputs(self, package: Path) -> list[Path]:
        """Lists all of `src`, and the code beside it. With no such folder, it lists all code but the usual outputs."""
        if os.path.isdir(top := package / "src"):  # noqa: PTH112 (Path's own raises on a long name)
            beside = [path for path in package.glob("*.*") if path.name.endswith(COMPILED)]
            return [*beside, *(top / name for name in self._below(top))]
        return [package / name for name in self._below(package, without=OUTPUT) if name.endswith(COMPILED)]

    def _matches(self, pattern: str) -> list[Path]:
        top, rest = self._split(pattern)
        if os.path.isfile(top):  # noqa: PTH113 (Path's own raises on a long name)
            return [top]
        try:
            spec = lazy.pathspec.GitIgnoreSpec.from_lines(f"/{each}" for each in _alternatives(rest or "**"))
        except (ValueError, re.error):
            self._faults.add(f"its watch pattern {pattern} is not valid")
            return []
        found = [top / name for name in self._below(top) if spec.match_file(name)]
        if not found and not self._scans and top not in self._too_large:  # later, a build may have just emptied it
            self._faults.add(f"its watch pattern {pattern} matches no file yet")
        return found

    def _below(self, top: Path, without: Collection[str] = ()) -> list[str]:
        """Lists the files in and below a folder, or none if they are too many."""
        if top in self._too_large:
            return []
        found = list(itertools.islice(_names_below(top, without), FILE_LIMIT + 1))
        if len(found) <= FILE_LIMIT:
            return found
        self._too_large.add(top)
        self._faults.add(f"{top} is not watched, since it holds over {FILE_LIMIT:,} files. Name fewer under watch")
        return []

    def _split(self, pattern: str) -> tuple[Path, str]:
        """Splits a pattern into the plain path that it begins with, and the rest."""
        parts = Path(pattern).parts
        plain = list(itertools.takewhile(lambda part: not re.search(r"[*?\[{]", part), parts))
        return self._project.joinpath(*plain), "/".join(parts[len(plain) :])


def _alternatives(pattern: str) -> list[str]:
    """Spells out the first choice in braces, as in `*.{js,json}`."""
    if not (braces := re.fullmatch(r"(.*?)\{([^{}]*)\}(.*)", pattern)):
        return [pattern]
    return [braces[1] + each.strip() + braces[3] for each in braces[2].split(",")]


def _names_below(top: Path, without: Collection[str]) -> Iterator[str]:
    for folder, folders, names in walk(top):
        folders[:] = [name for name in folders if name not in without]
        inner = folder.relative_to(top)
        yield from (f"{inner}/{name}".removeprefix("./") for name in names)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
