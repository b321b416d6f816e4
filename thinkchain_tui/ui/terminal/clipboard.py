"""Copying, by every route there is, and saying no more than is known about the outcome."""

import asyncio
import os
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textual.app import App

from thinkchain_tui.core.text.figures import plural

PATIENCE = 2.0
_SYSTEM = (
    ("", ("pbcopy",)),
    ("WAYLAND_DISPLAY", ("wl-copy",)),
    ("DISPLAY", ("xclip", "-selection", "clipboard")),
    ("DISPLAY", ("xsel", "--clipboard", "--input")),
)
"""Each command, after the variable without which it cannot work."""


async def copy(app: App[Any], text: str) -> str:
    """Returns a message for the user. A terminal never answers OSC 52, so that alone does not count as copied."""
    if not text:
        return "Nothing to copy."
    data = text.encode(errors="replace")
    app.copy_to_clipboard(data.decode())
    amount = plural(len(text), "character")
    in_tmux = bool(os.environ.get("TMUX")) and await _pipe(("tmux", "load-buffer", "-w", "-"), data)
    for variable, command in _SYSTEM:
        if (not variable or os.environ.get(variable)) and await _pipe(command, data):
            if os.environ.get("SSH_CONNECTION"):
                return f"Copied {amount} on the remote machine, and asked your terminal to copy too."
            return f"Copied {amount}."
    if in_tmux:
        return f"Put {amount} in the tmux buffer, and asked your terminal to copy too."
    return f"Asked your terminal to copy {amount}. If nothing pastes, allow OSC 52 there, or install wl-copy or xclip."


async def _pipe(command: Sequence[str], data: bytes) -> bool:
    if shutil.which(command[0]) is None:
        return False
    try:  # xclip and wl-copy leave a child behind, which would hold an output pipe open
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
    except OSError:
        return False
    try:
        await asyncio.wait_for(process.communicate(data), PATIENCE)
    except TimeoutError:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return process.returncode == 0
