"""Ends the processes that a run left behind, even those in a session of their own."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

from thinkchain_tui.worker.isolation import MARK

VARIABLE = "THINKCHAIN_RUN"
"""Holds the mark too, since macOS shows another process's variables but not its limits."""
PATIENCE = 5.0


def end_marked(mark: int) -> bool:
    """Kills every process with that mark, and returns whether all have gone."""
    deadline = time.monotonic() + PATIENCE
    while (found := _marked(mark)) and time.monotonic() < deadline:
        for pid in found:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.002)
    return not found


def _marked(mark: int) -> list[int]:
    if sys.platform == "linux":
        return [pid for pid in map(int, filter(str.isdigit, os.listdir("/proc"))) if _is_marked(pid, mark)]  # noqa: PTH208
    listing = subprocess.run(["/bin/ps", "-xwwE", "-o", "pid=,command="], capture_output=True).stdout
    return [int(pid) for pid in re.findall(rf"(?m)^ *(\d+) .* {VARIABLE}={mark}\b".encode(), listing)]


def _is_marked(pid: int, mark: int) -> bool:
    try:
        return resource.prlimit(pid, MARK)[1] == mark and b") Z " not in Path(f"/proc/{pid}/stat").read_bytes()
    except OSError:
        return False
