"""A tool, the runner that carries out its calls, and the source that both come from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.core.journal.records import Json, Status, ToolSpec
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.schema_drafts import to_draft_2020
from thinkchain_tui.toolbox.workspace import Workspace

PROJECT, USER, BUILT_IN, DEFINITION = "project", "user", "built-in", "definition"
AGENT = "agent"


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a call gave, before it is capped and stored."""

    status: Status
    content: Sequence[Json]
    display: Sequence[Json] = ()
    traceback: str = ""
    structured: str = ""
    """JSON that came beside the content, and that the model is not sent."""
    is_structured: bool = False
    """Whether the content itself is that JSON, which is then not kept twice."""

    @classmethod
    def saying(cls, status: Status, text: str, traceback: str = "") -> "Outcome":
        return cls(status, [text_block(text)], traceback=traceback)


class Host(Protocol):
    """The app's side of one running call."""

    def printed(self, text: str) -> None: ...

    def show(self, display: Sequence[Json]) -> None: ...

    def progress(self, message: str, fraction: float | None = None) -> None: ...

    def without_deadline(self) -> AbstractContextManager[None]:
        """Stops the call's clock."""

    def starting(self) -> AbstractContextManager[None]:
        """Stops the call's clock, and counts the time as the start-up of the tool's process."""

    async def request(self, method: str, arguments: Json) -> Any:
        """A method of the toolkit's Context. Raises UserError to refuse."""


class Unanswered(UserError):
    """A server was lost while it had a request, which may or may not have taken effect."""


class Runner(Protocol):
    """Carries out the calls of one version of some tools. A later save gives a new runner, and leaves this one."""

    async def call(self, name: str, arguments: Json, host: Host) -> Outcome:
        """Cancelling this stops the tool."""

    async def preview(self, name: str, arguments: Json) -> list[Json]: ...

    def within(self, workspace: Workspace) -> "Runner":
        """The same code, in processes that the isolated workspace owns."""


@dataclass(frozen=True, slots=True)
class NoCode:
    """The runner of a definition alone."""

    async def call(self, name: str, arguments: Json, host: Host) -> Outcome:
        return Outcome.saying("error", f"{name} is a definition with no code, so it cannot run.")

    async def preview(self, name: str, arguments: Json) -> list[Json]:
        return []

    def within(self, workspace: Workspace) -> "NoCode":
        return self


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a file or a server's tool could not be loaded."""

    name: str
    source: str
    message: str
    path: Path | None = None
    line: int | None = None
    traceback: str = ""
    column: int | None = None

    @property
    def position(self) -> str:
        """To follow a file's name."""
        return (f", line {self.line}" if self.line else "") + (f", column {self.column}" if self.column else "")

    def __str__(self) -> str:
        return f"{self.path.name if self.path else self.name}{self.position}: {self.message}"


@dataclass(frozen=True, slots=True)
class Tool:
    """A definition, the runner behind it, and what the app knows of both."""

    spec: ToolSpec
    source: str
    """project, user, built-in, or `mcp:` and a server's name."""
    runner: Runner
    category: str = ""
    read_only: bool = False
    timeout: float | None = None
    on_by_default: bool = True
    guidance: str = ""
    thought_argument: str = ""
    path: Path | None = None
    line: int | None = None
    version: str = ""
    """A digest of all the code behind it, where that is known."""
    reloaded: float | None = None
    """When a save last changed it."""
    stale: Fault | None = None
    """The file is broken now, so this is its last good version."""
    instructions: str = ""
    """Those of the server that it belongs to. The model gets them once, while any tool that has them is on."""
    output_schema: Json | None = None
    annotations: Json = field(default_factory=dict)
    """MCP's hints, such as `destructiveHint`. Like `output_schema`, they are shown and served, and never sent."""
    aliases: tuple[str, ...] = ()
    """For a server's tool, its name with the server's prefix, and then without."""

    def __post_init__(self) -> None:
        # Here, so that no source and no overlay can offer a schema in a draft that the API refuses.
        if (schema := to_draft_2020(self.spec.input_schema)) is not self.spec.input_schema:
            object.__setattr__(self, "spec", replace(self.spec, input_schema=schema))

    @property
    def name(self) -> str:
        return self.spec.name

    def named(self, name: str) -> "Tool":
        """Gives a server's tool under one of its aliases. Its runner needs no name."""
        return replace(self, spec=replace(self.spec, name=name))


class ToolSource(Protocol):
    """Where tools come from. It gives their definitions, and takes their calls through each one's runner."""

    @property
    def tools(self) -> Sequence[Tool]:
        """Those that have loaded. Of two with one name, the earlier wins."""

    @property
    def faults(self) -> Sequence[Fault]: ...

    @property
    def claims(self) -> Sequence[Claim]:
        """What it would run of the project's, which waits for the user's trust."""

    async def update(self) -> None:
        """Take in every save so far, and wait for it to load. This is quick when nothing has changed."""
