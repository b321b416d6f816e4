"""Starts a fork server, or a program inside a run. It is run by path, since this package need not be installed."""

import os.path
import sys
import types

OLDEST = (3, 10)

if __name__ == "__main__":
    if sys.version_info < OLDEST:
        sys.exit(f"Tools need Python 3.10 or later, and this is {sys.version.split()[0]}.")
    here = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120
    sys.path[:] = [folder for folder in sys.path if folder != here]
    package = types.ModuleType("thinkchain_tui")
    package.__path__ = [os.path.dirname(here)]  # noqa: PTH120
    sys.modules["thinkchain_tui"] = package

    if sys.argv[1] == "run":
        from thinkchain_tui.worker.isolation import run_program

        run_program(sys.argv[2], sys.argv[3:])

    from thinkchain_tui.worker.fork_server import ForkLoop
    from thinkchain_tui.worker.serving import Worker

    passage, control = int(sys.argv.pop()), int(sys.argv.pop())
    Worker(ForkLoop(control, passage).run()).run()
