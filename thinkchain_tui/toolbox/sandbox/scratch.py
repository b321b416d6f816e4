"""The temporary folder of a sandbox. It goes at the end, with every process of its runs, even if the app is killed."""

import asyncio
import itertools
import os
import secrets
import subprocess
import tempfile
from pathlib import Path

from thinkchain_tui.worker.confinement.landlock import SHARED_MEMORY

JANITOR = r"""
read -r word || {
  for file in $(grep -ls "^Max file locks  *$2" /proc/[0-9]*/limits); do
    file=${file%/limits}; kill -s KILL "${file#/proc/}"
  done
  sleep 1.5
}
for each in "$1"/*; do { rm -rf -- "$each" || chmod -R u+rwX "$each"; } & done; wait
rm -rf -- "$1"
"""
"""Its input closes if the app dies. It then kills the runs' processes, and waits for the app's others to end."""
MARKS = 10**6


def temporary_folder(*avoided: Path) -> Path:
    """The user's own, unless it is in one of those folders, or in the shared memory that every run can write."""
    places = [Path(each).resolve() for each in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    apart = (place for place in places if {Path(SHARED_MEMORY), *avoided}.isdisjoint((place, *place.parents)))
    return next((place for place in apart if os.access(place, os.W_OK)), places[0])


class Scratch:
    """Hands out numbered folders, each with a mark for the processes that work in it."""

    def __init__(self, project: Path) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="thinkchain-", dir=temporary_folder(project)))
        self._series = 10**9 + secrets.randbelow(10**9)
        self._numbers = itertools.count(1)
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", JANITOR, "-", str(self.path), str(self._series)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            start_new_session=True,
        )

    def take(self) -> tuple[Path, int]:
        """A new folder, and its mark."""
        number = next(self._numbers)
        (folder := self.path / str(number)).mkdir()
        return folder, self._series * MARKS + number

    async def close(self) -> None:
        await asyncio.to_thread(self._janitor.communicate, b"done\n")
