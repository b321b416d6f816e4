"""Following saves of tools, themes, settings, .env and MCP configuration."""

import logging
from typing import TYPE_CHECKING

from thinkchain_tui.config.watching import changes
from thinkchain_tui.core.events import Changed

if TYPE_CHECKING:
    from thinkchain_tui.workbench.bench import Workbench

log = logging.getLogger(__name__)


async def follow_saves(bench: "Workbench") -> None:
    paths = bench.paths
    tools, themes = set(bench.folders.places.values()), set(paths.layers("themes").values())
    others = {paths.settings, paths.project / ".env", paths.config / ".env", *bench.servers.places}
    async for changed in changes([*tools, *themes, *others]):
        try:
            if changed & tools:
                await bench.folders.scan()
            if changed & others:
                bench.preferences.reload()
                bench.apply_settings()
            if changed & themes:
                bench.emit(Changed("themes"))
            if changed - tools:
                bench.emit(Changed("trust"))
        except Exception:  # one bad save must not end reloading for the rest of the run
            log.exception("reloading after a save failed")
