"""Handing the terminal to the user's editor. The turn, the tools and the watcher go on meanwhile."""

import asyncio
import signal
import threading
from pathlib import Path
from typing import Any

from textual.app import App

from thinkchain_tui.commands.editor import editor_command, run_editor
from thinkchain_tui.errors import UserError

terminal_lent = threading.Lock()
"""Keys that were on their way as the editor opened must not open a second."""


async def edit(app: App[Any], path: Path, line: int | None = None) -> None:
    if terminal_lent.locked():
        return
    command = editor_command(path, line)
    # Ctrl+C is the editor's for now. A handler, unlike SIG_IGN, is not inherited by it.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with terminal_lent, app.batch_update(), app.suspend():
            fault = await _run(command)  # nothing may be raised in here, or the app would never get its terminal back
    finally:
        signal.signal(signal.SIGINT, previous)
    app.refresh(layout=True)
    if fault:
        raise UserError(fault)


async def _run(command: list[str]) -> str:
    try:
        return await run_editor(command)
    except UserError as error:
        return str(error)
    except asyncio.CancelledError:
        return "The app is closing."
