"""What a shape may ask about the project whose tools it runs."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import Advised
from thinkchain_tui.worker.resources import hold

NO_CONTEXT = 'The project has no context. If the tool needs one, set context = "module:function" in thinkchain.toml.'


class Project:
    """The project's context, which its `context` setting makes, and its code."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self._context: Any = None
        self.context_fault = ""
        """Why the context could not be made."""

    @property
    def context(self) -> Any:
        if self.context_fault:
            raise ToolError(f"The project's context could not be made: {self.context_fault}")
        return self._context

    @property
    def context_fields(self) -> dict[str, Any]:
        """The context's keys or public attributes, for a library that injects values by name."""
        if isinstance(context := self.context, Mapping):
            return dict(context)
        names = [
            *getattr(context, "__dict__", ()),
            *getattr(context, "__slots__", ()),
            *getattr(context, "_fields", ()),
        ]
        return {name: getattr(context, name, None) for name in names if not name.startswith("_")}

    def make_context(self, function: Any) -> None:
        if not callable(function):
            raise ToolError("`context` must name a function that takes no arguments")
        if inspect.isgeneratorfunction(function):
            function = contextlib.contextmanager(function)
        elif inspect.isasyncgenfunction(function):
            function = contextlib.asynccontextmanager(function)
        value = main_thread.result(function())
        is_manager = isinstance(value, contextlib.AbstractContextManager | contextlib.AbstractAsyncContextManager)
        is_mock = type(value).__module__ == "unittest.mock"  # one claims to be anything
        self._context = hold(value) if is_manager and not is_mock else value

    @contextlib.contextmanager
    def naming_the_setting(self, *, takes_context: bool = True) -> Iterator[None]:
        """A failure meanwhile says how to give a context, if the code takes one and there is none."""
        try:
            yield
        except ToolError:
            raise
        except Exception as error:
            if takes_context and self._context is None:
                raise Advised(NO_CONTEXT) from error
            raise

    def mentions(self, word: str) -> bool:
        return any(word in source for source in self._sources.values())
