"""Proves that the sandbox holds on this machine, by trying in it what it must stop."""

import asyncio
import os
import socket
import sys
import tempfile
from pathlib import Path
from subprocess import PIPE

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper
from thinkchain_tui.toolbox.isolation import confined
from thinkchain_tui.toolbox.sandbox.scratch import temporary_folder
from thinkchain_tui.worker.confinement.rules import Rules

PATIENCE = 60
UNUSED_MARK = 2**53
ATTEMPTS = """
import socket, sys
port = int(sys.argv[1])
for name, attempt in {
    "own": lambda: open("own/file", "w"),
    "a write outside its folders": lambda: open("outside", "w"),
    "a read of a hidden file": lambda: open("hidden"),
    "a connection to this machine": lambda: socket.socket().connect(("127.0.0.1", port)),
    "a connection to a Unix socket": lambda: socket.socket(socket.AF_UNIX).connect("socket"),
}.items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""
MECHANISM = "Seatbelt" if sys.platform == "darwin" else "Landlock and seccomp"
HELD = f"in a test, {MECHANISM} blocked writing outside, reading keys and using the network"


class NoSandbox(UserError):
    """This machine cannot hold a run."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Nothing was run, since the sandbox does not work here: {cause}. With --no-sandbox, runs can write "
            "anywhere that you can, read your keys and use the network."
        )
        self.cause = cause


async def prove() -> None:
    """Raises NoSandbox."""
    try:
        with tempfile.TemporaryDirectory(prefix="tc-", dir=temporary_folder()) as name:
            passed = await _attempt(Path(name))
    except (OSError, TimeoutError) as error:
        raise NoSandbox(str(error) or "its trial did not end") from error
    if "own" not in passed:
        raise NoSandbox("a run could not write in its own folder")
    if through := [each for each in passed if each != "own"]:
        raise NoSandbox(f"{through[0]} got through")


async def _attempt(folder: Path) -> list[str]:
    (folder / "own").mkdir()
    (folder / "hidden").touch()
    rules = Rules(writable=[f"{folder}/own"], hidden=[f"{folder}/hidden"], readable=[], network=False, ports=[])
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(socket.AF_UNIX) as local:
        _listen(local, folder / "socket")
        attempts = [sys.executable, "-I", "-S", "-c", ATTEMPTS, str(listener.getsockname()[1])]
        command = confined(attempts, rules=rules, mark=UNUSED_MARK)
        async with reaper.running(*command, cwd=folder, stdout=PIPE, stderr=PIPE) as process:
            passed, fault = await asyncio.wait_for(process.communicate(), PATIENCE)
    if process.returncode:
        raise OSError(fault.decode(errors="replace").strip().rpartition("\n")[2])
    return passed.decode().splitlines()


def _listen(local: socket.socket, path: Path) -> None:
    """A socket's path is limited to about 100 bytes, so where TMPDIR is deep it is reached by a descriptor."""
    if sys.platform != "linux":
        local.bind(str(path))
    else:
        folder = os.open(path.parent, os.O_PATH)
        try:
            local.bind(f"/proc/self/fd/{folder}/{path.name}")
        finally:
            os.close(folder)
    local.listen()
