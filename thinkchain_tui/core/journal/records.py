"""What a journal entry can hold. These fields are the stored format: add to them, but never rename or remove one."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Status = Literal["ok", "error", "invalid", "denied", "timeout", "interrupted", "skipped"]
Level = Literal["info", "warning", "error"]
Remedy = Literal["drop", "rewrite", "strip", "omit", "abandon"]


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as the model sees it."""

    name: str
    description: str
    input_schema: Json
    extras: Json = field(default_factory=dict)
    """The other fields of the API's entry, such as `strict`, or the `type` of a tool that the API defines."""

    @classmethod
    def from_entry(cls, entry: Json) -> "ToolSpec":
        own = ("name", "description", "input_schema")
        extras = {key: value for key, value in entry.items() if key not in own and value is not None}
        return cls(entry["name"], entry.get("description") or "", entry.get("input_schema") or {}, extras)

    @property
    def is_custom(self) -> bool:
        """False for a tool of one of the API's own types, which has no description or schema."""
        return self.extras.get("type") in (None, "custom")

    @property
    def is_deferred(self) -> bool:
        """Whether the model sees it only once a tool search has found it."""
        return self.extras.get("defer_loading") is True

    @property
    def entry(self) -> Json:
        """The tool as an item of a request's `tools`."""
        if not self.is_custom:
            return {"name": self.name, **self.extras}
        own = {"name": self.name, "description": self.description, "input_schema": self.input_schema}
        return {**own, "eager_input_streaming": True, **self.extras}


@dataclass(frozen=True, slots=True)
class SetupChange:
    """How the system prompt and tools differ from those of the previous request. The first one defines them all."""

    system: str | None = None
    defined: tuple[ToolSpec, ...] = ()
    withdrawn: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.system is not None or bool(self.defined or self.withdrawn)


@dataclass(frozen=True, slots=True)
class Options:
    """The model and its settings for one request, and what that model accepts."""

    model: str
    max_tokens: int
    thinking: Json | None = None
    effort: str | None = None
    betas: tuple[str, ...] = ()
    takes_changes: bool = False
    binds_thinking: bool = False
    compacts: bool = False
    context: int | None = None
    """In tokens, where it is known."""
    takes_references: bool = False
    """Whether messages can add and remove tools by name, where `takes_changes` is false."""
    extras: Json = field(default_factory=dict)
    """Other fields of an imported request, such as `tool_choice`."""


NO_OPTIONS = Options("", 0)


@dataclass(frozen=True, slots=True)
class Usage:
    """Token counts as the API gives them: `input` leaves out cached tokens, and `output` includes thinking."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    thinking: int = 0
    cost: float | None = 0.0
    """In dollars, or None where a price is unknown."""

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        """All of them. It is 0 where the endpoint gave no counts."""
        return self.prompt + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.thinking + other.thinking,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    attachments: tuple[Json, ...] = ()
    """Each has a `name`, and the content `blocks` that go before the text."""


@dataclass(frozen=True, slots=True)
class Reply:
    """One answer of the model, verbatim, with all that is needed to rebuild the request that drew it."""

    options: Options
    content: tuple[Json, ...]
    stop_reason: str | None
    started: float
    ended: float
    usage: Usage = Usage()
    spans: tuple[tuple[float, float], ...] = ()
    """When each content block began and ended."""
    change: SetupChange = SetupChange()
    """Saved with the reply, because a change that no reply follows would make every later request invalid."""
    unparsed: dict[str, str] = field(default_factory=dict)
    """By call id, the raw arguments that were cut short or were not a JSON object."""
    thought_arguments: dict[str, str] = field(default_factory=dict)
    """By tool name, the argument that holds a thought."""
    stop_details: Json | None = None
    dropped_thinking: int = 0
    container: str = ""
    """The id of the container in which the API ran code."""
    imported: bool = False
    """Whether another program asked for it."""
    stop_sequence: str | None = None
    """Which of the request's stop sequences ended it."""


@dataclass(frozen=True, slots=True)
class FileChange:
    """A path that a call changed. Each side is a content hash, "folder", or None where nothing was there."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class KeptFile:
    """A path in a run's sandbox that is not as it was when the run began."""

    path: str
    """It begins with workspace/, project/, home/ or tmp/."""
    kind: Literal["file", "folder", "link", "removed", "lost"]
    content: str = ""
    """A file's SHA-256, or where a link leads."""
    mode: int = 0


@dataclass(frozen=True, slots=True)
class Result:
    """How a call ended. `content` is exactly what the model was sent."""

    call_id: str
    name: str
    status: Status
    content: tuple[Json, ...]
    started: float
    ended: float
    display: tuple[Json, ...] = ()
    prints: str = ""
    traceback: str = ""
    full_text: str = ""
    """The whole text, where `content` had to be cut."""
    changes: tuple[FileChange, ...] = ()
    intervention: str = ""
    """What the user did at a breakpoint."""
    arguments: Json | None = None
    """The arguments that the tool ran with, where the user changed the model's."""
    waits: tuple[tuple[float, float], ...] = ()
    """When it was held for the user, at an approval or a breakpoint."""
    structured: str = ""
    """JSON that came beside the content, and that the model was not sent."""
    startup: float = 0.0
    """The seconds after `started` that went into starting the tool's process."""
    is_structured: bool = False
    """Whether the content itself is MCP's structured content, in which case `structured` is empty."""
    files: tuple[KeptFile, ...] | None = None
    """In a sandbox, all that the run had changed when the call ended. None if that is as before."""

    @property
    def is_error(self) -> bool:
        return self.status != "ok"

    @property
    def seconds(self) -> float:
        """How long the tool ran, without its start-up or its waits for the user."""
        waited = sum(end - start for start, end in self.waits if start >= self.started)
        return self.ended - self.started - self.startup - waited


@dataclass(frozen=True, slots=True)
class Aside:
    """One record of a separate model call that a tool asked for. The main model never sees it."""

    call_id: str
    as_thinking: bool
    record: "Prompt | Reply | Result | Notice | Recovery"


@dataclass(frozen=True, slots=True)
class Analysis:
    """What the thinking agent made of the prompt, added to the turn before the first step."""

    call_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Notice:
    """A message for the user alone."""

    level: Level
    text: str


@dataclass(frozen=True, slots=True)
class Recovery:
    """The API refused the history as it stood, or would have. Later requests on this branch apply the remedy."""

    remedy: Remedy
    blocks: tuple[str, ...] = ()
    """For `omit`, a digest of each block that is left out."""
    note: str = ""
    """What the user is told, where the remedy alone does not say it."""


@dataclass(frozen=True, slots=True)
class Compaction:
    """A summary that stands for all earlier messages. `block` is the API's signed form, where it made the summary."""

    summary: str
    usage: Usage = Usage()
    block: Json | None = None


@dataclass(frozen=True, slots=True)
class Edit:
    """Files that the app changed for the user, outside any turn."""

    changes: tuple[FileChange, ...]


@dataclass(frozen=True, slots=True)
class Undo:
    """Files put back as they were before the turn that began at entry `turn`, or before the edit there."""

    turn: str
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Trial:
    """Samples of the step that was answered at entry `step`. None of them ran a tool."""

    step: str
    options: Options
    tools: tuple[ToolSpec, ...]
    samples: tuple[Json, ...]
    usage: Usage = Usage()
    system: str = ""
    wanted: int = 0
    """How many samples were asked for. A trial that was stopped has fewer."""


@dataclass(frozen=True, slots=True)
class Expense:
    """A model call that left no reply: one that broke off, one for a tool run by hand, a summary that was no use."""

    usage: Usage


@dataclass(frozen=True, slots=True)
class Import:
    """The first entry of a conversation that was held elsewhere, with the setup that it had there."""

    file: str
    system: str | None = None
    """None if the file does not say, as a transcript does not."""
    tools: tuple[ToolSpec, ...] = ()
    options: Options | None = None
    watched: bool = False
    """Whether it was recorded from a running agent, which alone has the code of its tools."""


@dataclass(frozen=True, slots=True)
class KeptMock:
    """One of a task's mocks, as a run's journal stores it."""

    tool: str
    arguments: Json
    where: Json
    result: str
    is_error: bool = False
    real: bool = False


@dataclass(frozen=True, slots=True)
class Surroundings:
    """Begins a run of an evaluation: what its task and its variant put around it."""

    project: str = ""
    settings: Json = field(default_factory=dict)
    definitions: tuple[ToolSpec, ...] = ()
    only: tuple[str, ...] | None = None
    """The tools on offer, if the task lists them."""
    descriptions: dict[str, str] = field(default_factory=dict)
    extras: dict[str, Json] = field(default_factory=dict)
    mocks: tuple[KeptMock, ...] = ()
    never: tuple[str, ...] = ()
    workspace: str = ""
    """The folder that it worked in a copy of, from the project's. Empty if it began in an empty one."""
    writable: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    network: bool = False
    shared_servers: tuple[str, ...] = ()
    files: tuple[KeptFile, ...] = ()
    """What its setup changed, and the user's own agent if that answered it."""


@dataclass(frozen=True, slots=True)
class Title:
    text: str


@dataclass(frozen=True, slots=True)
class Move:
    """Makes its parent the end of the current branch, which is always the one that was written last."""


@dataclass(frozen=True, slots=True)
class Unknown:
    """An entry of a kind that this version does not know. It keeps its place in the tree."""


Record = (
    Prompt
    | Reply
    | Result
    | Aside
    | Analysis
    | Notice
    | Recovery
    | Compaction
    | Edit
    | Undo
    | Trial
    | Expense
    | Import
    | Surroundings
    | Title
    | Move
    | Unknown
)


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    parent: str | None
    time: float
    record: Record

    @classmethod
    def new(cls, record: Record, time: float, parent: str | None = None) -> "Entry":
        return cls(os.urandom(6).hex(), parent, time, record)


def usage_of(record: Record) -> Usage | None:
    """What the record cost, if a model call made it."""
    if isinstance(record, Aside):
        return usage_of(record.record)
    return record.usage if isinstance(record, Reply | Compaction | Trial | Expense) else None
