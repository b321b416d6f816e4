"""A terminal workbench for people who write tools for Claude, and `evaluate`, which runs its suites from Python."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["Report", "UserError", "evaluate", "evaluate_async"]

if TYPE_CHECKING:
    from thinkchain_tui.errors import UserError
    from thinkchain_tui.lab.api import evaluate, evaluate_async
    from thinkchain_tui.lab.report.report import Report
else:

    def __getattr__(name: str) -> object:
        """The lab loads on first use, so that no launch waits for it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("thinkchain_tui.lab.api"), name)
