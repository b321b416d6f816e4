"""What the commands share: a workbench that never prompts, warnings on stderr, and a clean end on any signal."""

import asyncio
import json
import signal
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NoReturn

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings.project import project_folder
from thinkchain_tui.core.events import Alert, Event
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.errors import UserError
from thinkchain_tui.plain.stdout import write_stdout
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.logs import keep_log
from thinkchain_tui.workbench.workbench import Workbench

CLAIMS_SHOWN = 3


def find_paths() -> Paths:
    try:
        return Paths.find(project_folder(Path.cwd()))
    except FileNotFoundError:
        raise UserError("The working folder no longer exists. Change to one that does.") from None


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def warn_of(event: Event) -> None:
    """A listener that prints each alert."""
    if isinstance(event, Alert):
        warn(event.text)


def output(text: str) -> None:
    """A pipe gets the text exactly. A terminal gets a copy that it cannot mistake for commands."""
    text = printable(text) if sys.stdout.isatty() else text
    write_stdout(text.encode(errors="replace") + (b"" if text.endswith("\n") else b"\n"))


def output_json(value: object) -> None:
    output(json.dumps(value, indent=2, ensure_ascii=False))


def run_headless(
    launch: Launch, work: Callable[[Workbench], Awaitable[int]], *, quiet: bool = False, asks_model: bool = False
) -> NoReturn:
    """Run `work` once every tool and server is ready, and exit with its code. `quiet` leaves the warnings to it.

    For work that `asks_model`, the SDK loads while the tools do.
    """

    async def attend() -> int:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        bench = Workbench(paths, launch)
        if not quiet:
            bench.listen(warn_of)
        if asks_model:
            bench.shared.service.open()
        async with bench:
            if not quiet and (claims := [claim.summary for claim in bench.shared.untrusted()]):
                more = f"; and {len(claims) - CLAIMS_SHOWN} more" if len(claims) > CLAIMS_SHOWN else ""
                warn(f"Skipped until you pass --trust: this folder {'; '.join(claims[:CLAIMS_SHOWN])}{more}.")
            return await work(bench)

    paths = find_paths()
    keep_log(paths)
    try:
        sys.exit(asyncio.run(attend()))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
