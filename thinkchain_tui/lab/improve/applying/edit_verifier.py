"""Works out the files' new contents. It loads each edit from memory, so that no file is touched to try one."""

import asyncio
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.applying.examples import example_edits
from thinkchain_tui.lab.improve.applying.places import Places
from thinkchain_tui.lab.improve.applying.source import Source, SourceEdit
from thinkchain_tui.lab.improve.changes import Change
from thinkchain_tui.lab.run.input_files import code_of
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.toolbox.mcp.client.remote_tool import RemoteTool
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.tool import BUILT_IN, Tool
from thinkchain_tui.workbench.shared import Shared

EDITS_TRIED = 8
"""For one text."""
Text = tuple[str, Variant, Iterator[SourceEdit]]
"""Its label, the change that is wanted, and the edits that may make it."""


@dataclass(slots=True)
class EditVerifier:
    shared: Shared
    before: dict[Path, bytes] = field(default_factory=dict)
    after: dict[Path, bytes] = field(default_factory=dict)
    """Of the files that change."""
    _parsed: dict[tuple[Path, bytes], Source] = field(default_factory=dict)

    async def add(self, tool: Tool, change: Change) -> None:
        """Raises UserError if one of its texts cannot be written."""
        snapshot = self._snapshot(tool)
        files = snapshot.sources if snapshot else await asyncio.to_thread(_server_files, tool)
        self.before = {**files, **self.before}
        if snapshot and await self._take_likeliest(snapshot, self._texts(tool, change, files), change.after):
            return
        for label, wanted, edits in self._texts(tool, change, files):
            if not (contents := await asyncio.to_thread(_contents, edits)):
                raise UserError(f"The {label} is computed, or is not written in the tool's own code.")
            # A server can only be loaded from its files, so it gets the likeliest edit and is checked afterwards.
            self.after |= await self._first_right(snapshot, contents, label, wanted) if snapshot else contents[0]

    def _texts(self, tool: Tool, change: Change, files: Collection[Path]) -> Iterator[Text]:
        """Each is looked for in the files as the edits before it have left them."""
        for key, (old, new) in change.descriptions.items():
            places = replace(self._places(tool, files), parameter=key.partition(".")[2], old=old, new=new)
            yield f"description of {key}", Variant(descriptions={key: new}), places.edits()
        if examples := change.examples:
            wanted = Variant(extras={tool.name: {"input_examples": examples}})
            yield f"input_examples of {tool.name}", wanted, example_edits(self._places(tool, files), examples)

    async def _take_likeliest(self, snapshot: Snapshot, texts: Iterable[Text], wanted: ToolSpec) -> bool:
        """Keeps the first edit of each text if together they are right. That takes one load, and usually they are."""
        earlier, expected = dict(self.after), await self._load(snapshot, {}) | {wanted.name: wanted}
        for _, _, edits in texts:
            if edit := await asyncio.to_thread(next, edits, None):
                self.after[edit.source.path] = edit.source.edited(edit.splices)
        if not (is_right := await self._load(snapshot, {}) == expected):
            self.after = earlier
        return is_right

    def _snapshot(self, tool: Tool) -> Snapshot | None:
        if tool.source == BUILT_IN:
            raise UserError(f"{tool.name} is built in, so its source is not yours to keep.")
        units = (unit for source in self.shared.toolbox.file_sources for unit in source.files.values())
        unit = next((unit for unit in units if any(_is_same(each, tool) for each in unit.tools)), None)
        return replace(unit.snapshot, sources=unit.files) if unit else None

    def _places(self, tool: Tool, paths: Iterable[Path]) -> Places:
        contents = self.before | self.after
        sources = [self._source(path, contents[path]) for path in sorted(paths, key=lambda path: path != tool.path)]
        return Places(sources, _own_name(tool), self._code_name(tool))

    def _source(self, path: Path, content: bytes) -> Source:
        if (path, content) not in self._parsed:
            self._parsed[path, content] = Source(path, content)
        return self._parsed[path, content]

    def _code_name(self, tool: Tool) -> str:
        line = self.before[tool.path].splitlines()[tool.line - 1] if tool.path in self.before and tool.line else b""
        found = re.match(r"\s*(?:async\s+def|def|class)\s+(\w+)", line.decode(errors="replace"))
        return found[1] if found else ""

    async def _first_right(
        self, snapshot: Snapshot, edits: Sequence[dict[Path, bytes]], label: str, variant: Variant
    ) -> dict[Path, bytes]:
        """The edit that changes this text, and nothing else of any tool."""
        (name,), sharers = variant.redefined, list[str]()
        wanted = await self._load(snapshot, {})
        if name not in wanted:
            raise UserError(f"{name} no longer loads.")
        wanted[name] = variant.redefine(wanted[name])
        for edit in edits:
            if (loaded := await self._load(snapshot, edit)) == wanted:
                return edit
            if not sharers and loaded.get(name) == wanted[name]:
                sharers = [other for other in wanted if loaded.get(other) != wanted[other]]
        if sharers:
            raise UserError(f"Writing the {label} would also change {', '.join(sharers)}.")
        raise UserError(f"Written into the source, the {label} does not load as the one that was proved.")

    async def _load(self, snapshot: Snapshot, edit: Mapping[Path, bytes]) -> dict[str, ToolSpec]:
        contents = {**self.before, **self.after, **edit}
        edited = replace(snapshot, sources={path: contents[path] for path in snapshot.sources})
        describer = self.shared.toolbox.sources.describer
        description = describer.cached(edited) or await describer.describe(edited)
        description.discard()
        return {each["entry"]["name"]: ToolSpec.from_entry(each["entry"]) for each in description.tools}


def _contents(edits: Iterator[SourceEdit]) -> list[dict[Path, bytes]]:
    """The first few different files that the edits would give. Finding them is slow."""
    first = itertools.islice(edits, 4 * EDITS_TRIED)
    distinct = dict.fromkeys((edit.source.path, edit.source.edited(edit.splices)) for edit in first)
    return [{path: content} for path, content in distinct][:EDITS_TRIED]


def _own_name(tool: Tool) -> str:
    """A server's tool may be offered under another."""
    return tool.runner.definition.name if isinstance(tool.runner, RemoteTool) else tool.name


def _is_same(one: Tool, other: Tool) -> bool:
    return (one.name, one.path, one.source) == (other.name, other.path, other.source)


def _server_files(tool: Tool) -> dict[Path, bytes]:
    """The Python files of a server that the project starts and watches."""
    if not isinstance(tool.runner, RemoteTool):
        raise UserError(f"{tool.name} has no source in this project.")
    if not (files := {path: content for path, content in code_of(tool).items() if path.suffix == ".py"}):
        raise UserError(f"{tool.name} belongs to a server that is remote, installed, or not written in Python.")
    return files
