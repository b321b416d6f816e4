"""Which file to edit, and running the user's editor on it."""

import asyncio
import os
import shlex
import shutil
from pathlib import Path

from thinkchain_tui.config.paths import is_installed
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.connection import ServerConnection
from thinkchain_tui.toolbox.mcp.client.locating import locate
from thinkchain_tui.toolbox.mcp.client.remote_tool import RemoteTool
from thinkchain_tui.toolbox.tool import BUILT_IN
from thinkchain_tui.workbench.workbench import Workbench

FALLBACKS = ("sensible-editor", "nano", "vim", "vi")
LINE_ARGUMENTS = {
    "sensible-editor editor vi vim nvim gvim mvim nano pico micro emacs emacsclient kak joe gedit": "+{line} {path}",
    "code code-insiders codium cursor windsurf": "--goto {path}:{line}",
    "subl sublime_text zed hx helix": "{path}:{line}",
    "idea pycharm charm kate mate": "--line {line} {path}",
}


def editor_command(path: Path, line: int | None = None) -> list[str]:
    """An editor whose flag for a line is not known opens the file at its top."""
    editor = _editor()
    forms = (form for names, form in LINE_ARGUMENTS.items() if line and Path(editor[0]).name in names.split())
    return [*editor, *(word.format(path=path.absolute(), line=line) for word in next(forms, "{path}").split())]


async def run_editor(command: list[str]) -> str:
    """Wait for it to end, and say so if it ended badly. Cancelling ends it."""
    try:
        process = await asyncio.create_subprocess_exec(*command)
    except OSError as error:
        raise UserError(f"Cannot start {command[0]}: {error.strerror}. Set $EDITOR to your editor.") from error
    try:
        code = await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
    return f"{command[0]} exited with code {code}." if code else ""


def _editor() -> list[str]:
    for variable in ("VISUAL", "EDITOR"):
        if not (value := os.environ.get(variable, "").strip()):
            continue
        try:
            program, *arguments = [value] if shutil.which(value) else shlex.split(value)
        except ValueError as error:
            raise UserError(f"${variable} is {value!r}, which is not a command: {error}.") from error
        if not shutil.which(program := os.path.expanduser(program)):  # noqa: PTH111 (Path's own drops a leading ./)
            raise UserError(f"${variable} names {program}, which was not found. Set it to an editor on your PATH.")
        return [program, *arguments]
    if fallback := next(filter(shutil.which, FALLBACKS), None):
        return [fallback]
    raise UserError("No editor was found. Set $EDITOR, as in: export EDITOR='code --wait'")


def tool_file(bench: Workbench, name: str) -> tuple[Path, int | None]:
    """The file and line of a tool, or of its fault. A built-in tool of an installed package is copied out first."""
    tool = bench.toolset.by_name.get(name)
    if tool and isinstance(tool.runner, RemoteTool) and not (tool.stale and tool.stale.path):
        return _in_server(tool.runner.connection, tool.runner.definition.name)
    if not tool and (connection := bench.shared.servers.connections.get(name)):
        fault = connection.fault
        return (fault.path, fault.line) if fault and fault.path else (connection.peer.entry.path, None)
    failed = next((fault for fault in bench.toolset.faults if fault.path and fault.name == name), None)
    # A file that failed to load was meant to override the built-in tool of its name.
    found = failed if failed and (tool is None or tool.source == BUILT_IN) else bench.toolset.require(name)
    place = tool.stale if tool and tool is found and tool.stale else found
    if place.path is None:
        raise UserError(f"{name} comes from {place.source}, so it has no file to edit here.")
    needs_copy = place.source == BUILT_IN and is_installed()
    return _own_copy(bench, place.path) if needs_copy else place.path, place.line


def _in_server(connection: ServerConnection, name: str) -> tuple[Path, int]:
    if place := locate(name, connection.sources.paths if connection.sources else ()):
        return place
    server = connection.peer.entry.name
    raise UserError(f"{name} is in no file that is watched for the server {server}. Name its source under watch.")


def _own_copy(bench: Workbench, path: Path) -> Path:
    """An upgrade would lose an edit inside the package. The user's folder overrides it, and lasts."""
    copy = bench.paths.config / "tools" / path.name
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not copy.exists():
            shutil.copyfile(path, copy)
    except OSError as error:
        raise UserError(f"Cannot copy {path.name} to {copy.parent}: {error.strerror}.") from error
    return copy
