"""Following saves of tools, themes, settings, permissions, .env and MCP configuration."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.preferences import Preferences
from thinkchain_tui.config.watching import changes
from thinkchain_tui.core.events import ClaimsChanged, Emit, ThemesChanged
from thinkchain_tui.toolbox.sources.folders import ToolFolders

log = logging.getLogger(__name__)
MID_SAVE_SECONDS = 1.0


async def follow_saves(
    paths: Paths,
    preferences: Preferences,
    folders: ToolFolders,
    server_files: Sequence[Path],
    reload_files: Callable[[], Awaitable[None]],
    emit: Emit,
) -> None:
    tools, themes = set(folders.places.values()), set(paths.layers("themes").values())

    def others() -> set[Path]:
        return {*preferences.places, paths.consents, paths.project / ".env", paths.config / ".env", *server_files}

    filled = _filled(others())
    async for changed in changes(lambda: tools | themes | others()):
        try:
            if changed & tools:
                await folders.scan()
            if changed & others():
                await _refilled(filled)
                await reload_files()
                filled = _filled(others())
            if changed & themes:
                emit(ThemesChanged())
            if changed - tools:
                emit(ClaimsChanged())
        except Exception:  # one bad save must not end reloading for the rest of the run
            log.exception("reloading after a save failed")


async def _refilled(files: set[Path]) -> None:
    """Some editors empty a file, or move it aside, before they write it. That moment must stop no server."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(MID_SAVE_SECONDS):
            while _filled(files) != files:
                await asyncio.sleep(0.02)


def _filled(files: Iterable[Path]) -> set[Path]:
    filled = set()
    for path in files:
        with contextlib.suppress(OSError):
            if path.stat().st_size:
                filled.add(path)
    return filled
