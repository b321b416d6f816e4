"""All that waits until the screen has been drawn."""

import asyncio
import importlib

from thinkchain_tui.ui.drawing.markdown import markdown_rows
from thinkchain_tui.ui.screens.main import MainScreen

FOR_THE_FIRST_TURN = ("filelock", "thinkchain_tui.claude.exchange")


async def start(screen: MainScreen) -> None:
    await asyncio.sleep(0.05)  # the first keys come before any of this
    from thinkchain_tui.ui.actions.access import greet

    await screen.bench.shared.start()
    screen.bench.shared.watch()
    screen.monitor.start()
    screen.run_worker(screen.project.follow())
    screen.run_worker(_warm_up(screen))
    await greet(screen)


async def _warm_up(screen: MainScreen) -> None:
    """Load what the first turn needs while the user types, so that its prompt and answer do not stall for it."""
    await screen.bench.tools.current()
    await asyncio.to_thread(markdown_rows, ["```python", "pass", "```"], 80)
    for module in FOR_THE_FIRST_TURN:
        await asyncio.to_thread(importlib.import_module, module)
