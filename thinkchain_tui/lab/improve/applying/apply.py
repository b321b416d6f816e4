"""Applies a search's changes, for any front end: all of them or none, once approved, and so that /undo works."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.applying.saved_variant import with_variant
from thinkchain_tui.lab.improve.changes import Change
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.store.checkpoints import overwrite
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.mcp.client.remote_tool import RemoteTool
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(frozen=True, slots=True)
class Applied:
    """What came of applying."""

    is_written: bool
    """The tools' own source now gives the proved definitions."""
    blocks: Sequence[Json]
    """For the user: the diff, or else the reason and the texts to paste."""
    paths: Sequence[Path] = ()
    """What /undo would put back: the source, or the suite that gained a variant."""
    was_refused: bool = False
    """The texts could not be written, so asking again would not help."""


async def apply(bench: Workbench, improvement: Improvement, *, offer_variant: bool = True) -> Applied:
    """Writes the changes into the source if they were proved better. The workbench's approver is asked first."""
    if improvement.verdict != "better":
        return Applied(False, [hint("Nothing was written, since no rewrite was proved better.")])
    searched = improvement.plan.evaluation.base.tools.loaded.by_name
    return await apply_changes(bench, improvement.changes, searched, improvement.path if offer_variant else None)


def takes_variant(bench: Workbench, improvement: Improvement) -> bool:
    """Whether its changes could be saved in its suite."""
    try:
        with_variant(bench, improvement.path, improvement.changes)
    except UserError:
        return False
    return os.access(improvement.path, os.W_OK)


async def apply_changes(
    bench: Workbench, changes: Sequence[Change], searched: Mapping[str, Tool], suite: Path | None = None
) -> Applied:
    """`searched` are the tools as they were when the search began. `suite` is where a variant could be saved."""
    try:
        return await _write_source(bench, changes, searched)
    except Denied:
        return Applied(False, [hint("Not approved, so nothing was written.")])
    except UserError as error:
        blocks = warning_blocks(f"{error} The source is as it was. Here are the new texts, to paste.")
    for key, (_, new) in (text for change in changes for text in change.texts.items()):
        blocks += [heading(key), toolkit.code(new)]
    saved = await save_variant(bench, changes, suite) if suite else Applied(False, [])
    return Applied(False, [*blocks, *saved.blocks], saved.paths, was_refused=True)


async def save_variant(bench: Workbench, changes: Sequence[Change], suite: Path) -> Applied:
    shown = bench.paths.short(suite)
    try:
        name, before, after = with_variant(bench, suite, changes)
        await _ask(bench, f"Save them in {shown}, as the variant {name}?", {suite: before}, {suite: after})
        with bench.undoable({suite: after}):
            _write({suite: after})
    except Denied:
        return Applied(False, [])
    except UserError as error:
        return Applied(False, warning_blocks(f"No variant was saved. {error}"))
    return Applied(False, [styled(f"Saved in {shown}, as the variant {name}.", "success")], [suite])


async def _write_source(bench: Workbench, changes: Sequence[Change], searched: Mapping[str, Tool]) -> Applied:
    from thinkchain_tui.lab.improve.applying.edit_verifier import EditVerifier  # libcst is slow to import

    tools, verifier = await _loaded(bench), EditVerifier(bench.shared)
    for change in changes:
        tool = tools.get(change.tool)
        if not tool or tool.stale or tool.spec != change.before or _version(tool) != _version(searched[change.tool]):
            raise UserError(f"The code of {change.tool} has changed since the search began.")
        await verifier.add(tool, change)
    after = verifier.after
    before, names = {path: verifier.before[path] for path in after}, ", ".join(map(bench.paths.short, after))
    diffs = await _ask(bench, f"Write the new descriptions into {names}?", before, after)
    wanted = {name: tool.spec for name, tool in (await _loaded(bench)).items()}
    wanted |= {change.tool: change.after for change in changes}
    with bench.undoable(after):
        try:
            _write(after)
            loaded = {name: tool.spec for name, tool in (await _loaded(bench)).items() if not _is_broken(tool, tools)}
            if wrong := [name for name in wanted | loaded if loaded.get(name) != wanted.get(name)]:
                raise UserError(f"Once written, {', '.join(wrong)} did not load as proved, so {names} was put back.")
        except BaseException:
            _write({path: before[path] for path in after if _content(path) == after[path]})
            raise
    return Applied(True, [*diffs, styled(f"Wrote {names}. It loads as it was proved.", "success")], list(after))


async def _ask(bench: Workbench, text: str, before: Mapping[Path, bytes], after: Mapping[Path, bytes]) -> list[Json]:
    """Gives the diffs that were approved. Raises UserError if a file is no longer the one that they were made from."""
    diffs = [
        toolkit.diff(decode(before[path]).text, decode(after[path]).text, bench.paths.short(path)) for path in after
    ]
    await bench.shared.approver.require(Question(text, diffs))
    for path in after:
        if _content(path) != before[path]:
            raise UserError(f"{bench.paths.short(path)} has changed meanwhile.")
        if not os.access(path, os.W_OK):
            raise UserError(f"{bench.paths.short(path)} is read-only.")
    return diffs


async def _loaded(bench: Workbench) -> dict[str, Tool]:
    await bench.shared.tools.current()
    await bench.shared.servers.settled()
    return bench.shared.tools.loaded.by_name


def _is_broken(tool: Tool, earlier: Mapping[str, Tool]) -> bool:
    return bool(tool.stale) and not (tool.name in earlier and earlier[tool.name].stale)


def _version(tool: Tool) -> object:
    return tool.runner.version if isinstance(tool.runner, RemoteTool) else tool.version


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _write(contents: Mapping[Path, bytes]) -> None:
    for path, content in contents.items():
        overwrite(path, content)
