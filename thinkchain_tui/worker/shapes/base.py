"""What every shape of tool is turned into."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from thinkchain_tui.toolkit import Block
from thinkchain_tui.worker.channel import Message

Json = dict[str, Any]


def _nothing(arguments: Json) -> list[Block]:
    return []


@dataclass(frozen=True, slots=True)
class LoadedTool:
    """One tool in a worker, whichever library made it."""

    name: str
    definition: Callable[[], Json]
    """Gives its entry in a request's `tools`. An isolated run never asks."""
    call: Callable[[Json], Message] | None
    """Gives `content` and perhaps `is_error`, or else `mcp`, a result in the form of that protocol."""
    code: Any = None
    """The function or class to open in an editor."""
    traits: Json = field(default_factory=dict)
    """Such as `read_only`."""
    no_code: str = ""
    """Why it cannot be called, if it has code."""
    preview: Callable[[Json], list[Block]] = _nothing

    def describe(self) -> Json:
        code = getattr(inspect.unwrap(self.code), "__code__", None)
        return {
            "entry": self.definition(),
            "traits": self.traits,
            "no_code": None if self.call else self.no_code,
            "path": code and code.co_filename,
            "line": code and code.co_firstlineno,
            "class": self.code.__name__ if isinstance(self.code, type) else None,
        }


@dataclass(frozen=True, slots=True)
class Library:
    """How to use one library's objects as tools."""

    tools_in: Callable[[Any], Iterable[LoadedTool]]
    """Given any instance of one of its classes. Most hold no tool."""
    warm_up: Callable[[], object] = lambda: None
    """Does in the fork server what the library would otherwise do on first use in every worker."""


def has(value: object, *attributes: str) -> bool:
    """Whether it has them all, without running a property."""
    return all(inspect.getattr_static(value, name, has) is not has for name in attributes)


def base64_block(data: str) -> Block:
    """An image or a PDF. The app finds out from the bytes which it is."""
    return {"type": "document", "source": {"type": "base64", "data": data}}
