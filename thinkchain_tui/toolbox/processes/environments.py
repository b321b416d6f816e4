"""A cached uv environment for each set of inline dependencies (PEP 723)."""

import contextlib
import re
import shutil
import sys
import tomllib
from collections.abc import Callable, Mapping
from importlib.util import decode_source
from pathlib import Path
from subprocess import PIPE, STDOUT

from thinkchain_tui import lazy
from thinkchain_tui.core.digests import digest
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper

METADATA = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)*?)# ///[ \t]*$", re.MULTILINE)
OLDEST_PYTHON = ">=3.11"


def requirements(source: bytes) -> tuple[list[str], str]:
    """The file's dependencies and the Python that it asks for."""
    if encoding_fault(source) or not (found := METADATA.search(decode_source(source))):
        return [], ""
    try:
        metadata = tomllib.loads("\n".join(line[2:] for line in found[1].splitlines()))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"the `# /// script` block is not valid TOML: {error}") from error
    packages = metadata.get("dependencies", [])
    if not isinstance(packages, list) or not all(isinstance(each, str) for each in packages):
        raise UserError('dependencies in the `# /// script` block must be a list such as ["requests"]')
    return packages, str(metadata.get("requires-python", ""))


def encoding_fault(source: bytes) -> str:
    """Why Python cannot decode a file, if it cannot. Python's own rule holds, so a guess only names the fault."""
    with contextlib.suppress(SyntaxError, UnicodeDecodeError):
        if "\0" not in decode_source(source):
            return ""
    return (
        "Python cannot read it, because it is not valid UTF-8 or what its coding line names. "
        f"Its encoding seems to be {decode(source).encoding}. Save it as UTF-8"
    )


def encoded(variables: Mapping[str, str]) -> dict[bytes, bytes]:
    """Variables for a worker, which reads them as UTF-8 whatever the locale is."""
    return {
        name.encode(errors="surrogateescape"): value.encode(errors="surrogateescape")
        for name, value in variables.items()
    }


async def inline_python(
    source: bytes, cache: Path, variables: Mapping[str, str], progress: Callable[[str], None]
) -> str:
    """The interpreter for a tool file, once what it declares is installed. Empty if it declares nothing."""
    packages, python = requirements(source)
    if not packages:
        return ""
    home = cache / digest(packages=sorted(packages), python=python, app_python=sys.version)
    interpreter, ready = home / "bin" / "python", home / "ready"
    cache.mkdir(parents=True, exist_ok=True)
    async with lazy.filelock.AsyncFileLock(home.with_suffix(".lock")):
        if not (ready.exists() and interpreter.exists()):
            progress(f"installing {', '.join(packages)}")
            shutil.rmtree(home, ignore_errors=True)
            wanted = f"{python},{OLDEST_PYTHON}" if python else sys.executable
            for arguments in (
                ["venv", "--no-project", "--quiet", f"--python={wanted}", str(home)],
                ["pip", "install", "--compile-bytecode", f"--python={interpreter}", "--", *packages],
            ):
                await _run([lazy.uv.find_uv_bin(), "--color=never", *arguments], cache, variables, progress)
            ready.touch()
    return str(interpreter)


async def _run(command: list[str], folder: Path, variables: Mapping[str, str], progress: Callable[[str], None]) -> None:
    lines = []
    async with reaper.running(*command, cwd=folder, env=encoded(variables), stdout=PIPE, stderr=STDOUT) as process:
        assert process.stdout
        async for line in process.stdout:
            lines.append(line.decode(errors="replace").strip())
            progress(f"installing: {lines[-1]}")
        if await process.wait():
            raise UserError("uv could not install its dependencies: " + " ".join(lines[-8:]))
