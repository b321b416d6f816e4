"""Applies a search's changes, for any front end: all of them or none, once approved, and so that /undo works."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.applying.confirming import confirm_sent
from thinkchain_tui.lab.improve.applying.saved_variant import with_variant
from thinkchain_tui.lab.improve.changes import Change, Changes
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.store.checkpoints import overwrite
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.shared import Shared
from thinkchain_tui.workbench.workbench import Workbench

Confirm = Callable[[Changes], Awaitable[list[str]]]
"""Gives the labels of the changes that the model is not sent, now that they are written."""


@dataclass(frozen=True, slots=True)
class Applied:
    """What came of applying."""

    blocks: Sequence[Json] = ()
    """For the user: the diff, or else the reason and the texts to paste."""
    paths: Sequence[Path] = ()
    """What /undo would put back: the source, or the suite that gained a variant."""
    is_written: bool = False
    """The project now gives what was proved."""
    was_refused: bool = False
    """The texts could not be written, so asking again would not help."""


async def apply(bench: Workbench, improvement: Improvement, *, offer_variant: bool = True) -> Applied:
    """Writes the changes into the source if they were proved better. The workbench's approver is asked first."""
    if not improvement.may_be_applied:
        why = " ".join(improvement.objections) or "No rewrite was proved better."
        return Applied([hint(f"Nothing was written. {why}")])
    return await apply_changes(
        bench,
        improvement.changes,
        searched={} if improvement.has_agent else improvement.plan.base.tools.loaded.by_name,
        suite=improvement.path if offer_variant else None,
        confirm=partial(confirm_sent, improvement),
    )


def takes_variant(shared: Shared, improvement: Improvement) -> bool:
    """Whether its changes could be saved in its suite."""
    try:
        with_variant(shared, improvement.path, improvement.changes)
    except UserError:
        return False
    return os.access(improvement.path, os.W_OK)


async def apply_changes(
    bench: Workbench,
    changes: Changes,
    searched: Mapping[str, Tool],
    suite: Path | None = None,
    confirm: Confirm | None = None,
) -> Applied:
    """`searched` are the project's tools as they were when the search began. Any other text needs `confirm`.

    `suite` is where a variant could be saved.
    """
    try:
        return await _write_source(bench, changes, searched, confirm)
    except Denied:
        return Applied([hint("Not approved, so nothing was written.")])
    except UserError as error:
        blocks = warning_blocks(f"{error} The source is as it was. Here are the new texts, to paste.")
    for label, (_, new) in changes.texts.items():
        blocks += [heading(label), toolkit.code(new)]
    saved = await _save_variant(bench, changes, suite) if suite else Applied()
    return Applied([*blocks, *saved.blocks], saved.paths, was_refused=True)


async def _save_variant(bench: Workbench, changes: Changes, suite: Path) -> Applied:
    shown = bench.paths.short(suite)
    try:
        name, before, after = with_variant(bench.shared, suite, changes)
        await _ask(bench, f"Save them in {shown}, as the variant {name}?", {suite: before}, {suite: after})
        with bench.undoable({suite: after}):
            _write({suite: after})
    except Denied:
        return Applied()
    except UserError as error:
        return Applied(warning_blocks(f"No variant was saved. {error}"))
    return Applied([styled(f"Saved in {shown}, as the variant {name}.", "success")], [suite])


async def _write_source(
    bench: Workbench, changes: Changes, searched: Mapping[str, Tool], confirm: Confirm | None
) -> Applied:
    tools = await _loaded(bench)
    own = [change for change in changes.tools if change.tool in searched]
    for change in own:
        tool = tools.get(change.tool)
        if not tool or tool.stale or tool.spec != change.before or tool.version != searched[change.tool].version:
            raise UserError(f"The code of {change.tool} has changed since the search began.")
    others = replace(changes, tools=tuple(change for change in changes.tools if change not in own))
    before, after = await _edited(bench.shared, [(tools[change.tool], change) for change in own], others)
    names = ", ".join(map(bench.paths.short, after))
    diffs = await _ask(bench, f"Write the new texts into {names}?", before, after)
    wanted = {name: tool.spec for name, tool in (await _loaded(bench)).items()}
    wanted |= {change.tool: change.after for change in own}
    with bench.undoable(after):
        try:
            _write(after)
            loaded = {name: tool.spec for name, tool in (await _loaded(bench)).items() if not _is_broken(tool, tools)}
            wrong = [name for name in wanted | loaded if loaded.get(name) != wanted.get(name)] if searched else []
            if wrong := wrong or (await confirm(others) if others and confirm else []):
                raise UserError(f"Once written, {', '.join(wrong)} did not load as proved, so {names} was put back.")
        except BaseException:
            _write({path: before[path] for path in after if _content(path) == after[path]})
            await bench.shared.reload_files()
            raise
    success = styled(f"Wrote {names}. The model now gets what was proved.", "success")
    return Applied([*diffs, success], list(after), is_written=True)


async def _edited(
    shared: Shared, own: Sequence[tuple[Tool, Change]], others: Changes
) -> tuple[dict[Path, bytes], dict[Path, bytes]]:
    """The files that change, as they are and as they would be. The `others` are found by their old texts."""
    from thinkchain_tui.lab.improve.applying import edit_verifier, text_edits  # libcst is slow to import

    verifier = edit_verifier.EditVerifier(shared)
    for tool, change in own:
        await verifier.add(tool, change)
    before, after = verifier.before, verifier.after
    if others:
        before = await asyncio.to_thread(text_edits.searched_files, shared) | before
    for label, text in others.texts.items():
        after |= await asyncio.to_thread(text_edits.replaced, shared.paths, before | after, label, text)
    return {path: before[path] for path in after}, after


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


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _write(contents: Mapping[Path, bytes]) -> None:
    for path, content in contents.items():
        overwrite(path, content)
