"""Starts a server in a run from what `uv`, `uvx` or `npx` downloaded when the app started it.

A run has no network and cannot write in their caches, and both launchers would try to.
"""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from thinkchain_tui.toolbox.isolation import Isolation
from thinkchain_tui.toolbox.sandbox.slot import TEMPORARY

LAUNCHERS = ("uv", "uvx", "npm", "npx")
UV_DEPTHS = {"environments": 2, "interpreter": 2, "builds": 1, "sdists": 1}
"""For the parts of uv's cache that it writes in, how many levels must be real folders."""


def offline(command: Sequence[str], isolation: Isolation) -> tuple[list[str], dict[str, str]]:
    """The command to run in its place, and more variables for it."""
    launcher, usual = Path(command[0]).name, isolation.usual_variables
    if launcher in ("uv", "uvx"):
        cache = Path(tempfile.mkdtemp(prefix="uv-", dir=isolation.root / TEMPORARY))
        return list(command), _for_uv(cache, usual)
    if launcher == "npx" and (downloaded := _npx_program(command[1:], isolation)):
        return downloaded, {}
    return list(command), {"npm_config_offline": "true"} if launcher in ("npm", "npx") else {}


def _for_uv(cache: Path, usual: Mapping[str, str]) -> dict[str, str]:
    """Makes `cache` a stand-in for the real one, whose large parts are links."""
    real = Path(usual.get("UV_CACHE_DIR") or Path(usual.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uv"))
    for part in real.glob("*-v[0-9]*"):
        _shadow(part, cache / part.name, UV_DEPTHS.get(part.name.rpartition("-")[0], 0))
    return {"UV_CACHE_DIR": str(cache), "UV_OFFLINE": "1", "UV_NO_SYNC": "1", "UV_LINK_MODE": "symlink"}


def _shadow(real: Path, stand_in: Path, depth: int) -> None:
    if depth and real.is_dir():
        stand_in.mkdir()
        for inner in real.iterdir():
            if not inner.name.endswith((".lock", ".git", ".gitignore")):
                _shadow(inner, stand_in / inner.name, depth - 1)
    else:
        stand_in.symlink_to(real.readlink() if real.is_symlink() else real)


def _npx_program(arguments: Sequence[str], isolation: Isolation) -> list[str] | None:
    """The program that npx downloaded for these arguments, with its own. None if the project has the package."""
    packages, words = _npx_arguments(arguments)
    named = {name.lower(): value for name, value in isolation.usual_variables.items()}
    key = hashlib.sha512("\n".join(sorted(packages or words[:1])).encode()).hexdigest()[:16]
    folder = Path(named.get("npm_config_cache") or Path.home() / ".npm", "_npx", key)
    try:
        name, *_ = json.loads((folder / "package.json").read_bytes())["dependencies"]
        programs = json.loads((folder / "node_modules" / name / "package.json").read_bytes()).get("bin")
    except (OSError, ValueError, KeyError):
        return None
    program = name.rpartition("/")[2]
    if packages:
        program = words[0]
    elif isinstance(programs, dict) and program not in programs:
        program = next(iter(programs), program)
    is_own = (isolation.project / "node_modules" / name).exists()
    return None if is_own else [str(folder / "node_modules" / ".bin" / program), *words[1:]]


def _npx_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The packages named with --package, and the words after npx's own flags."""
    packages, words = list[str](), iter(arguments)
    for word in words:
        flag, _, value = word.partition("=")
        if not word.startswith("-"):
            return packages, list(itertools.chain([word], words))
        if flag in ("-p", "--package"):
            packages.append(value or next(words, ""))
        elif word in ("--prefix", "--registry"):
            next(words, "")
    return packages, [""]
