"""What a command such as `uv run NAME` or `npm start` runs, according to the project's own metadata."""

import contextlib
import json
import re
import shlex
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from thinkchain_tui.config.files import ConfigError, parse_toml, read_text
from thinkchain_tui.toolbox.mcp.config.entries import Address
from thinkchain_tui.toolbox.mcp.config.scripts import ServerScript, find_module, find_script, start_folder

NODE_LAUNCHERS = ("npm", "pnpm", "yarn", "bun", "npx", "node")
FOLDER_FLAGS = ("--project", "--from", "--prefix", "--cwd", "--dir", "-C")
COMPILER = re.compile(r"\b(tsc|build|compile|esbuild|tsup|rollup|webpack|swc|babel)\b")


def package_folder(address: Address) -> Path:
    """Gives the folder whose metadata the command reads."""
    words = [part for word in address.command for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    named = [value for flag, value in pairwise(words) if flag in FOLDER_FLAGS]
    return start_folder(address).joinpath(*named[:1])


def find_entry_point(address: Address) -> ServerScript | None:
    """Finds the file in which the server begins, by its name in the command or else in the metadata."""
    script = find_script(address)
    if script and script.position != 0:
        return script
    return _python_entry_point(address) or _node_entry_point(address) or script


def builds_itself(address: Address) -> bool:
    """Says whether the command is a package's script that compiles before it starts."""
    steps = [step for line in _script_lines(address) for step in line.split("&&")]
    return any(COMPILER.search(step) for step in steps[:-1])


def python_scripts(metadata: dict[str, Any]) -> dict[str, Any]:
    return table_in(metadata, "tool", "poetry", "scripts") | table_in(metadata, "project", "scripts")


def _python_entry_point(address: Address) -> ServerScript | None:
    folder = package_folder(address)
    try:
        metadata = parse_toml(read_text(folder / "pyproject.toml"), "pyproject.toml")
    except ConfigError:
        return None
    scripts = python_scripts(metadata)
    words = [Path(word).name for word in address.command[:1]] + list(address.command[1:])
    if words[:1] == ["uvx"] and "--from" not in words:  # that installs a release, and not this folder
        return None
    target = next((str(scripts[word]) for word in words if word in scripts), "")
    return find_module(target.partition(":")[0].strip(), folder)


def _node_entry_point(address: Address) -> ServerScript | None:
    if not (manifest := _manifest(address)):
        return None
    if lines := _script_lines(address):
        with contextlib.suppress(ValueError):
            words = tuple(shlex.split(lines[-1].split("&&")[-1]))
            address = replace(address, command=words, cwd=str(package_folder(address)))
        if script := find_script(address):
            return script
    if [word for word in address.command[1:] if word[:1] != "-"][:1] != ["."]:
        return None
    programs = table_in(manifest, "bin").values() or [manifest.get("bin")]
    named = [*programs, manifest.get("main")] if "npx" in address.command else [manifest.get("main"), "index.js"]
    return find_script(replace(address, command=("node", *(str(each) for each in named if each))))


def _script_lines(address: Address) -> list[str]:
    """Gives the lines of package.json that the command runs, in order."""
    scripts = table_in(_manifest(address), "scripts")
    if not scripts or Path(address.command[0]).name in ("node", "npx"):
        return []
    name = next((word for word in address.command[1:] if word in scripts), None)
    return [str(scripts[each]) for each in (f"pre{name}", name) if each in scripts]


def _manifest(address: Address) -> dict[str, Any]:
    if address.command and Path(address.command[0]).name in NODE_LAUNCHERS:
        with contextlib.suppress(ConfigError, ValueError, RecursionError):  # the launcher itself will say why
            return table_in(json.loads(read_text(package_folder(address) / "package.json")))
    return {}


def table_in(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
