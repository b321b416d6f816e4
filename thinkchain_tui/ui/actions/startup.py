"""All that waits until the screen has been drawn."""

import asyncio

from thinkchain_tui.ui.screens.main import MainScreen


async def start(screen: MainScreen) -> None:
    from thinkchain_tui.ui.actions.access import greet

    await asyncio.sleep(0.05)  # the first keys come before any of this
    await screen.bench.start()
    screen.bench.watch()
    screen.monitor.start()
    await greet(screen)
