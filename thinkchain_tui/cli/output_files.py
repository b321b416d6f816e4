"""Files that a command writes when its work is done. A path that cannot take one is refused before the work."""

import errno
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def output_option(flag: str, what: str) -> Callable[[Any], Any]:
    kind = click.Path(dir_okay=False, readable=False, path_type=Path)
    return click.option(flag, type=kind, callback=_checked, help=f"Also write {what} to this file.")


def _checked(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path is None:
        return None
    target = Path(os.path.realpath(path))
    if (other := context.meta.setdefault(__name__, {}).setdefault(target, option)) is not option:
        raise click.BadParameter(f"{other.opts[0]} already writes {path}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        if path.is_file() or not path.exists():  # a device, such as /dev/stdout, is written in place
            tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise click.BadParameter(f"cannot write {path}: {cause}.") from error
    return path
