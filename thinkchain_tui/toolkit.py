"""What tool authors import, as `tools.base`. Standard library only, so that it loads in any environment."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

Block = dict[str, Any]
"""Something to show, as plain data, so that a saved conversation still draws after its tool is gone."""


class ToolError(Exception):
    """An expected failure. The model reads the message, with no traceback."""


def text(content: str) -> Block:
    return {"type": "text", "text": content}


def markdown(content: str) -> Block:
    return {"type": "markdown", "text": content}


def code(source: str, language: str = "") -> Block:
    return {"type": "code", "text": source, "language": language}


def diff(before: str, after: str, path: str = "") -> Block:
    """The change from one text to another, as the hunks of a unified diff."""
    from thinkchain_tui.diffs import hunks

    return {"type": "diff", "text": "\n".join(hunks(before.splitlines(), after.splitlines())), "path": path}


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Block:
    return {"type": "table", "columns": list(columns), "rows": [[str(cell) for cell in row] for row in rows]}


def fields(values: Mapping[str, object], title: str = "") -> Block:
    """A card of labelled values."""
    return {"type": "fields", "title": title, "fields": [[label, str(value)] for label, value in values.items()]}


class Context(ABC):
    """The app, as one call of a tool sees it. A method raises ToolError when the user or the app refuses."""

    def progress(self, message: str, fraction: float | None = None) -> None:
        """Show how the call is getting on."""
        self.request("progress", message=message, fraction=fraction)

    def conversation(self) -> list[dict[str, Any]]:
        """The messages so far, in the API's form and without thinking. Empty for a call made by hand."""
        return list(self.request("conversation"))

    def ask(self, prompt: str, *, system: str = "", as_thinking: bool = False) -> str:
        """Have the app make a separate model call, and return the answer.

        With `as_thinking` the call shows in the thinking pane, and uses the thinking agent's model and tools.
        """
        return str(self.request("ask", prompt=prompt, system=system, as_thinking=as_thinking))

    def confirm(self, question: str, *details: Block) -> None:
        """Ask the user, whatever standing permission the tool has."""
        self.request("confirm", question=question, details=list(details))

    def before_read(self, path: str | Path) -> None:
        """Ask the user first, if the path leads out of the working folder or to a secret."""
        self.request("before_read", path=str(Path(path).absolute()))

    def before_write(self, path: str | Path) -> None:
        """Announce a file or folder about to be changed or made, so that /undo can put it back.

        The user is asked if the write could run code or leaves the working folder.
        """
        self.request("before_write", path=str(Path(path).absolute()))

    def before_fetch(self, url: str) -> None:
        """Ask the user first, if the host is a new one. Call it again for each redirect."""
        self.request("before_fetch", url=url)

    def install_tool(self, source: str) -> dict[str, Any]:
        """Load a tool file in a worker and, if it is sound, add it to the project. Nothing is overwritten.

        Returns `{"path": ..., "names": [...]}`, or `{"fault": ...}` when the source needs fixing.
        """
        return dict(self.request("install_tool", source=source))

    @abstractmethod
    def request(self, method: str, **arguments: Any) -> Any:
        """Send one request to the app and wait for its answer."""


current_context: ContextVar[Context] = ContextVar("current_context")


class _CurrentContext:
    """Gives each of two overlapping calls its own context, and yields to a tool that sets `self.context` itself."""

    def __get__(self, tool: object, owner: type | None = None) -> Context:
        try:
            return current_context.get()
        except LookupError:
            raise AttributeError("self.context exists only while the app is calling the tool") from None


class BaseTool:
    """A tool. Set `name`, `description` and `input_schema`, and write `execute`; the rest is optional."""

    name: str
    description: str
    input_schema: dict[str, Any]

    read_only: bool = False
    """It changes nothing, so it runs without approval and may overlap with other calls."""
    category: str = ""
    timeout: float | None = None
    """Seconds that a call may take, not counting waits for the user or the model."""
    on_by_default: bool = True
    guidance: str = ""
    """Added to the system prompt while the tool is on."""
    thought_argument: str = ""
    """The argument whose text is a thought, to be shown in the thinking pane."""

    context = _CurrentContext()

    def execute(self, *args: Any, **kwargs: Any) -> Any:
        """Do the work, given the arguments by name. It may be `async`.

        Return text or a list of content blocks. Anything else is sent as JSON, or failing that as `str(result)`.
        """
        raise NotImplementedError(f"{type(self).__name__} has no execute method")

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        """What the call would do, for the approval dialog. It must change nothing."""
        return []

    def render(self, arguments: dict[str, Any], result: Any) -> list[Block]:
        """How to show the call. `result` is None while it runs, and then whatever `execute` returned."""
        return []
