"""Makes sure that no process group of ours outlives the app, even if the app is killed outright.

A small shell holds the list of groups. Its input closes when the app dies, and it then ends them all: politely at
first, so that a server can stop what it started in groups of its own.
"""

import asyncio
import contextlib
import functools
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

SCRIPT = """
groups=" "
while read -r verb group; do
  case "$verb$groups" in
    watch*) groups="$groups$group " ;;
    *" $group "*) groups="${groups%%" $group "*} ${groups#*" $group "}" ;;
  esac
done
[ "$groups" = " " ] && exit
descendants() { for child in $(pgrep -P "$1"); do echo "$child"; descendants "$child"; done; }
for group in $groups; do [ "$group" -gt 0 ] && groups="$groups $(descendants "$group")"; done
for group in $groups; do kill -s TERM -- "$group"; done
sleep 1
for group in $groups; do kill -s KILL -- "$group"; done
"""


@contextlib.asynccontextmanager
async def running(*command: str | Path, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """Runs a program with no input, in a process group that is killed when the block ends. Raises OSError."""
    process = await asyncio.create_subprocess_exec(
        *command, stdin=subprocess.DEVNULL, start_new_session=True, **options
    )
    watch(process.pid)
    try:
        yield process
    finally:
        kill(process.pid)
        await process.wait()


def watch(group: int) -> None:
    _tell("watch", -group)


@contextlib.contextmanager
def guarding(target: int) -> Iterator[None]:
    """If the app dies meanwhile, so does this process with its descendants, or with a negative number this group."""
    _tell("watch", target)
    try:
        yield
    finally:
        _tell("forget", target)


def kill(group: int) -> None:
    """Kill the whole group now, children included."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    _tell("forget", -group)


def _tell(verb: str, group: int) -> None:
    with contextlib.suppress(OSError):
        if pipe := _reaper().stdin:
            pipe.write(f"{verb} {group}\n".encode())


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        env={"PATH": os.environ.get("PATH", os.defpath)},
        start_new_session=True,
    )
