"""Stops a model that read a file with its secrets redacted from writing that text back over them."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from thinkchain_tui.config.redaction import REDACTED
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.permissions import named_paths

LARGEST_FILE = 32_000_000


async def protect_secrets(arguments: Json, folder: Path, redacted: Callable[[str], str]) -> None:
    """Raises UserError if the arguments hold the mark of a redaction, and name a file that holds a secret."""
    if REDACTED not in str(arguments):
        return
    for path in named_paths(arguments, folder):
        if await asyncio.to_thread(_holds_secret, path, redacted):
            raise UserError(
                f"Not run: {path.name} holds a secret, which you see as {REDACTED}. "
                "Writing that text would destroy it. Edit only the parts of the file around it."
            )


def _holds_secret(path: Path, redacted: Callable[[str], str]) -> bool:
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size <= LARGEST_FILE:
            text = decode(path.read_bytes()).text
            return redacted(text).count(REDACTED) > text.count(REDACTED)
    return False
