"""The file that holds a draft while an editor has it. It is locked, so that other instances can tell it is in use."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, lock_for, read_text, write_private


@contextlib.contextmanager
def lent(draft: str, folder: Path) -> Iterator[Path]:
    path = folder / f"prompt-{os.urandom(3).hex()}.md"
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # the write will say why
            stack.enter_context(_held(path))
        write_private(path, draft.encode(errors="replace"))
        yield path


def abandoned(folder: Path) -> Iterator[str]:
    """The drafts of instances that ended while their editors were open. Each is deleted once it has been taken."""
    for path in folder.glob("prompt-*.md"):
        with contextlib.suppress(ConfigError, OSError), _held(path):
            yield read_text(path, limit=None).rstrip("\n")
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def _held(path: Path) -> Iterator[None]:
    """Raises OSError if another instance holds it."""
    with (lock := lock_for(path, patience=0)):
        try:
            yield
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)
