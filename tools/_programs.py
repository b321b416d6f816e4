"""Running a program with values that the model chose."""

import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tools.base import ToolError


def operands(values: Iterable[str]) -> list[str]:
    """The values, once it is certain that no program will take one for an option."""
    checked = list(values)
    for value in checked:
        if not value.strip() or value.lstrip().startswith("-"):
            raise ToolError(f"{value!r} is not a name. Command-line options cannot be passed here.")
    return checked


def command_line(command: Sequence[str]) -> str:
    """The command as one would type it."""
    return shlex.join([Path(command[0]).name, *command[1:]])


def run(
    command: Sequence[str], folder: Path | None = None, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run to the end, with no shell and no input. The tool's timeout bounds it."""
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"Could not run {Path(command[0]).name}: {error}") from None
