"""Makes `breakpoint()` in a tool open pdb, with the app as its terminal."""

import os
import sys
from typing import Any

from thinkchain_tui.toolkit import ToolError, current_context
from thinkchain_tui.worker.channel import CallContext

WORKER = "thinkchain_tui.worker"
SKIPPED = ("thinkchain_tui.*", "asyncio.*", "concurrent.*", "threading", "queue", "selectors")
running_calls: list[CallContext] = []


class Console:
    """The debugger's input and output. What it has written goes to the app when it next wants a line."""

    encoding = "utf-8"

    def __init__(self, context: CallContext) -> None:
        self._context, self._unsent = context, ""

    def write(self, text: str) -> int:
        self._unsent += text
        return len(text)

    def flush(self) -> None:
        pass

    def readline(self) -> str:
        if self._context not in running_calls:  # the user has stepped out of the call's end
            return "continue\n"
        output, self._unsent = self._unsent or "(Pdb) ", ""
        line = self._context.request("debug", output=output)
        return "quit\n" if line is None else f"{line}\n"

    def leave(self) -> None:
        if self._context in running_calls:
            self._context.request("debug", output=None)


def hook(*arguments: Any, **options: Any) -> None:
    """Stands in for `sys.breakpointhook`."""
    if os.environ.get("PYTHONBREAKPOINT") == "0":
        return
    # A server runs its tools in tasks of its own, which do not know their call.
    context = current_context.get(running_calls[-1] if running_calls else None)
    if not isinstance(context, CallContext):
        raise RuntimeError("breakpoint() works only during a tool's call")
    try:
        context.request("debug", output="")
    except ToolError as error:
        raise RuntimeError(str(error)) from None
    _debugger(Console(context)).set_trace(sys._getframe(1))


def _debugger(console: Any) -> Any:
    import pdb

    class Debugger(pdb.Pdb):
        def get_stack(self, frame: Any, traceback: Any) -> tuple[list[Any], int]:
            """Leaves out the frames of the worker, which called the tool."""
            stack, current = super().get_stack(frame, traceback)
            packages = (each.f_globals.get("__package__") or "" for each, _ in stack[:current])
            first = max((count for count, name in enumerate(packages, 1) if name.startswith(WORKER)), default=0)
            return stack[first:], current - first

        def set_continue(self) -> None:
            console.leave()
            super().set_continue()

        def set_quit(self) -> None:
            console.leave()
            sys.settrace(None)
            raise ToolError("The user stopped this call in the debugger.")

        def do_quit(self, arg: str) -> bool | None:
            self.set_quit()
            return True

        do_q = do_exit = do_quit

    return Debugger(stdin=console, stdout=console, skip=SKIPPED, nosigint=True)
