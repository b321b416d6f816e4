"""What every shape of tool is turned into."""

import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from thinkchain_tui.toolkit import Block
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.project import Project

Json = dict[str, Any]


def _nothing(value: Any) -> list[Any]:
    return []


@dataclass(frozen=True, slots=True)
class LoadedTool:
    """One tool in a worker, whichever library made it."""

    name: str
    definition: Callable[[], Json]
    """Gives its entry in a request's `tools`. An isolated run never asks."""
    call: Callable[[Json], Message] | None
    """Gives `content` and perhaps `is_error`, or else `mcp`, a result in the form of that protocol.
    Its `cause` is an exception that the library has turned into that result."""
    code: Any = None
    """The function or class to open in an editor."""
    traits: Json = field(default_factory=dict)
    """Such as `read_only`."""
    preview: Callable[[Json], list[Block]] = _nothing

    def describe(self) -> Json:
        code = getattr(inspect.unwrap(self.code), "__code__", None)
        return {
            "entry": self.definition(),
            "traits": self.traits,
            "has_code": bool(self.call),
            "path": code and code.co_filename,
            "line": code and code.co_firstlineno,
            "class": self.code.__name__ if isinstance(self.code, type) else None,
        }


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A tool that cannot be used. The others beside it still load."""

    reason: str
    name: str = ""
    """The tool's, if it is known. It is not missed if another source gives a tool of that name."""


Found = LoadedTool | LeftOut


@dataclass(frozen=True, slots=True)
class Library:
    """How to use one library's objects as tools."""

    tools_in: Callable[[Any, Project], Iterable[Found]]
    """Given any instance of one of its classes. Most hold no tool."""
    warm_up: Callable[[], object] = lambda: None
    """Does in the fork server what the library would otherwise do on first use in every worker."""
    decorate: Callable[[Callable[..., Any]], Any] | None = None
    """Makes one of its tools from a plain function, as its agent does."""
    parts_of: Callable[[Any], Iterable[Any]] = _nothing
    """The tools and toolsets directly inside an agent or a toolset, which may rename or hide them."""
    context_type: str = ""
    """The name of the type by which a function asks for the context."""


def has(value: object, *attributes: str) -> bool:
    """Whether it has them all, without running a property."""
    return all(inspect.getattr_static(value, name, has) is not has for name in attributes)


def safety(*, read_only: object, destructive: object) -> Json:
    """The traits for what a tool says of its own effects."""
    return {"read_only": read_only is True, "annotations": {"destructiveHint": True} if destructive is True else {}}


def is_installed(package: str) -> bool:
    return find_spec(package) is not None


def taken_by(function: Any, **options: Any) -> Json:
    """Those that the project's version of the library has."""
    return {name: value for name, value in options.items() if name in inspect.signature(function).parameters}


def call_id() -> str:
    return f"toolu_{os.urandom(12).hex()}"


def base64_block(data: str) -> Block:
    """An image or a PDF. The app finds out from the bytes which it is."""
    return {"type": "document", "source": {"type": "base64", "data": data}}


def url_block(url: str, kind: str = "image") -> Block:
    if url.startswith("data:"):
        return base64_block(url.partition(",")[2])
    return {"type": kind, "source": {"type": "url", "url": url}}


def sample(text: str) -> str:
    """A tool to warm a library up with.

    Args:
        text: Its parameter.
    """
    return text
