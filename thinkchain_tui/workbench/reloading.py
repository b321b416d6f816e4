"""Following saves of tools, themes, settings, .env and MCP configuration."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.watching import changes
from thinkchain_tui.core.events import Changed, Emit
from thinkchain_tui.toolbox.folders import ToolFolders

log = logging.getLogger(__name__)


async def follow_saves(
    paths: Paths, folders: ToolFolders, server_files: Sequence[Path], reload_settings: Callable[[], None], emit: Emit
) -> None:
    tools, themes = set(folders.places.values()), set(paths.layers("themes").values())
    others = {paths.settings, paths.project / ".env", paths.config / ".env", *server_files}
    async for changed in changes([*tools, *themes, *others]):
        try:
            if changed & tools:
                await folders.scan()
            if changed & others:
                reload_settings()
            if changed & themes:
                emit(Changed("themes"))
            if changed - tools:
                emit(Changed("trust"))
        except Exception:  # one bad save must not end reloading for the rest of the run
            log.exception("reloading after a save failed")
