"""For each line of input, forks an app that runs one turn, and kills it a given time after a given event.

With no time given, it counts saved entries alone, and dies on the spot.

Forking spares every run its slow imports. The app reports each entry as soon as it has announced it as saved.
"""

import asyncio
import importlib
import os
import signal
import sys
import time
from pathlib import Path

from thinkchain_tui.claude.connection import Connection
from thinkchain_tui.claude.service import connect
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.events import Saved
from thinkchain_tui.toolbox.schemas import argument_fault
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

LOADED_ON_FIRST_USE = (
    "anyio._backends._asyncio",
    "filelock",
    "thinkchain_tui.claude.exchange",
    "thinkchain_tui.toolbox.toolbox",
    "thinkchain_tui.workbench.run",
)


async def run_until_killed(events, cue, is_exact):
    def hear(event):
        nonlocal events
        if isinstance(event, Saved):
            os.write(1, f"{bench.conversation.journal.id} {event.entry.id}\n".encode())
        events -= isinstance(event, Saved) or not is_exact
        if events == 0 and is_exact:
            os.kill(os.getpid(), signal.SIGKILL)
        if events == 0:
            os.write(cue, b"!")

    async with Workbench(Paths.find(Path.cwd()), Launch(trust=True, approve_all=True), lambda: backend) as bench:
        bench.listen(hear)
        await bench.send("go")
        os.write(cue, b"!")
        await asyncio.Event().wait()


if __name__ == "__main__":
    backend = connect(Connection(given_url=os.environ["ANTHROPIC_BASE_URL"], variables=os.environ))
    argument_fault({}, {})
    for module in LOADED_ON_FIRST_USE:
        importlib.import_module(module)
    for line in sys.stdin:
        (events, *delay), (wait, cue) = line.split(), os.pipe()
        if not (pid := os.fork()):
            asyncio.run(run_until_killed(int(events), cue, is_exact=not delay))
        os.close(cue)
        os.read(wait, 1)
        time.sleep(sum(map(float, delay)))
        os.kill(pid, signal.SIGKILL)
        print("ended", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
