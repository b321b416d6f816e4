"""Starts a worker by path, in an environment where this package need not be installed."""

import os.path
import sys
import types

if __name__ == "__main__":
    package = types.ModuleType("thinkchain_tui")
    package.__path__ = [os.path.dirname(os.path.dirname(__file__))]  # noqa: PTH120
    sys.modules["thinkchain_tui"] = package

    from thinkchain_tui.worker.serving import serve

    serve(int(sys.argv.pop()))
