"""The main screen, and the dialogs that open over it. A dialog loads on first use, as in `screens.reader.Reader`."""

import importlib.util
from types import ModuleType
from typing import TYPE_CHECKING

# ruff: noqa: F401 (the imports are for type checkers)
if TYPE_CHECKING:
    from . import (
        approval,
        breakpoint,
        conversations,
        debugger,
        describe,
        form,
        help,
        picker,
        questions,
        reader,
        run_tool,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if importlib.util.find_spec(f"{__name__}.{name}") is None:
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
