"""The code that a server's command names, and how to run that command from another folder."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from thinkchain_tui.toolbox.mcp.config.entries import Address

SCRIPT = re.compile(r"(.+\.(?:py|[cm]?[jt]s|[jt]sx|rb|go|php|pl|lua|sh|exs|java|jar|dll|dart|swift))(?::\w+)?")
"""It may end in an object's name, as in `fastmcp run server.py:app`."""
INTERPRETER = re.compile(r"(python|pypy|node|deno|bun|ruby|php|java|bash|sh|uvx?|np[mx]|tsx|env|fastmcp|mcp)[\d.]*")


@dataclass(frozen=True, slots=True)
class ServerScript:
    """The file in which a server's own code begins."""

    path: Path
    folder: Path
    """The top of its source: its own folder, or that of a module's outermost package."""
    position: int | None = None
    """Which word of the command is its path. A module has none."""


def find_script(address: Address) -> ServerScript | None:
    """Finds the first script or `-m` module in the command, or else the program if that is given by its path."""
    words, start = address.command, start_folder(address)
    for position, word in enumerate(words):
        if (named := SCRIPT.fullmatch(word)) and os.path.isfile(path := start / named[1]):  # noqa: PTH113
            return ServerScript(path, path.parent, position)
        if position and words[position - 1] == "-m" and (module := find_module(word, start)):
            return module
    if words and "/" in words[0] and not INTERPRETER.fullmatch((program := start / words[0]).name):
        return ServerScript(program, program.parent, 0)
    return None


def moved(address: Address, folder: Path, variables: Mapping[str, str]) -> Address:
    """Gives the same server with `folder` as its working folder. Other relative paths, such as a database's, move."""
    start, words, script = start_folder(address), list(address.command), find_script(address)
    launcher, env = Path(words[0]).name, dict(address.env)
    if "/" in words[0]:
        words[0] = str(Path(address.cwd, words[0]))
    if script and script.position:
        words[script.position] = str(start / words[script.position])
    if launcher == "uv":
        env.setdefault("UV_PROJECT", str(start))
        if "--directory" in words[:-1]:
            words[words.index("--directory") + 1] = str(folder)
    elif launcher in ("npm", "npx"):
        words[1:1] = ["--prefix", address.cwd]
    elif launcher == "node" and words[1:2] == ["."]:
        words[1] = address.cwd
    imports = [str(start)] if script and script.position is None else []
    named = {**variables, **env}.get("PYTHONPATH", "").split(os.pathsep)
    if imports := [*imports, *(str(start / each) for each in named if each)]:
        env["PYTHONPATH"] = os.pathsep.join(imports)
    return replace(address, command=tuple(words), env=env, cwd=str(folder))


def start_folder(address: Address) -> Path:
    """Gives the folder that the command's paths are relative to. `uv --directory` changes it."""
    words = address.command
    has_own = "--directory" in words[:-1] and Path(words[0]).name == "uv"
    return Path(address.cwd, words[words.index("--directory") + 1] if has_own else "")


def find_module(name: str, start: Path) -> ServerScript | None:
    """Finds a Python module in a folder, or under its `src`."""
    parts = name.split(".")
    for top in (start, start / "src") if all(part.isidentifier() for part in parts) else ():
        place = top.joinpath(*parts)
        for path in (place / "__main__.py", place.with_suffix(".py"), place / "__init__.py"):
            if os.path.isfile(path):  # noqa: PTH113 (Path's own raises on a long name)
                return ServerScript(path, top if path.parent == top else top / parts[0])
    return None
