"""`thinkchain-tui` with no command: the workbench, full-screen or line by line."""

import contextlib
import gc
import os
import sys
from collections.abc import Iterator, Sequence

from thinkchain_tui.cli.headless import find_paths
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.logs import keep_log
from thinkchain_tui.workbench.workbench import Workbench


def open_workbench(launch: Launch, *, demo: bool, plain: bool, watched: Sequence[str] | None = None) -> None:
    """`watched` is the command of an agent to watch. If it is empty, the user starts the agent."""
    with contextlib.ExitStack() as cleanup:
        bench = cleanup.enter_context(_workbench(launch, demo, watched))
        if plain or not can_go_full_screen():
            from thinkchain_tui.plain.chat import chat

            gc.enable()
            sys.exit(chat(bench))
        from thinkchain_tui.ui.app import TerminalApp

        app = TerminalApp(bench, on_hang_up=cleanup.close)
        ending = app.run()
    if ending == "demo":
        open_workbench(launch, demo=True, plain=plain)
    elif not bench.launch.is_temporary and bench.conversation.tree.entries:
        print(f"To go on with this conversation: thinkchain-tui --resume {bench.conversation.journal.id}")
    if bench.descriptions and not demo:
        print("You tried these descriptions. They are in no source file yet:")
        for name, text in bench.descriptions.items():
            print(printable(f"  {name}: {text}"))
    sys.exit(app.return_code)


@contextlib.contextmanager
def _workbench(launch: Launch, demo: bool, watched: Sequence[str] | None) -> Iterator[Workbench]:
    paths = find_paths()
    keep_log(paths)
    if demo:
        from thinkchain_tui.workbench.demo import demo_workbench

        with demo_workbench(paths, launch, watched=watched is not None) as bench:
            yield bench
    else:
        bench = Workbench(paths, launch)
        if watched is not None:
            bench.watch_agent(watched)
        yield bench


def can_go_full_screen() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM", "") not in ("", "dumb", "unknown")
