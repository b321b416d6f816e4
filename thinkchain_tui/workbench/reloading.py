"""Following saves of tools and their modules, themes, settings, permissions, .env and MCP configuration."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings.preferences import Preferences
from thinkchain_tui.config.watching import changes
from thinkchain_tui.core.events import ClaimsChanged, Emit, ThemesChanged
from thinkchain_tui.toolbox.sources.units import FileSource

log = logging.getLogger(__name__)
MID_SAVE_SECONDS = 1.0


async def follow_saves(
    paths: Paths,
    preferences: Preferences,
    sources: Sequence[FileSource],
    server_files: Sequence[Path],
    reload_files: Callable[[], Awaitable[None]],
    emit: Emit,
) -> None:
    themes = set(paths.layers("themes").values())

    def tools() -> set[Path]:
        return {path for source in sources for path in source.watched}

    def others() -> set[Path]:
        return {*preferences.places, paths.consents, paths.project / ".env", paths.config / ".env", *server_files}

    filled = _filled(others())
    async for changed in changes(lambda: tools() | themes | others()):
        try:
            if changed & others():
                await _refilled(filled)
                await reload_files()
                filled = _filled(others())
            for source in sources:
                if changed & (source.watched | others()):
                    await source.scan()
            if changed & themes:
                emit(ThemesChanged())
            if changed & (themes | others()):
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
