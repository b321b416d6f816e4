"""What a transcript is made of: turns, their steps, a step's thoughts, words and calls, and separate model calls."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import jiter

from thinkchain_tui.core import events
from thinkchain_tui.core.journal.records import (
    NO_OPTIONS,
    Compaction,
    Json,
    Notice,
    Options,
    Prompt,
    Reply,
    Result,
    Status,
    Usage,
)
from thinkchain_tui.core.request.blocks import THINKING, sendable
from thinkchain_tui.core.request.server_calls import CODE_EXECUTION, GOES_ON, SEARCH_PREFIX, answered_id, caller_id
from thinkchain_tui.core.transcript.citations import Citations, continues_text, is_cited
from thinkchain_tui.core.transcript.server_results import server_result

CallState = Literal["writing", "queued", "asking", "paused", "running", "waiting"] | Status


class Phase(NamedTuple):
    """What a step or a call was doing, from when and until when."""

    kind: str
    started: float
    ended: float


@dataclass(slots=True)
class Part:
    """One content block. `ended` is None while it streams."""

    started: float
    ended: float | None = None
    pieces: list[str] = field(default_factory=list)
    """The text so far. It only grows, so a view may read on from where it stopped."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)


@dataclass(slots=True)
class Thought(Part):
    redacted: bool = False


@dataclass(slots=True)
class Words(Part):
    """Some of the answer. Text blocks that were parted only by citations are one."""

    is_cited: bool = False
    marks: list[tuple[int, str]] = field(default_factory=list)
    """Each citation's mark, after so many of the pieces."""

    @property
    def marked_text(self) -> str:
        marks = dict(self.marks)
        return "".join(_marked(piece, marks.get(count, "")) for count, piece in enumerate(self.pieces, 1))


def _marked(text: str, mark: str) -> str:
    return f"{text.rstrip()} {mark}{text[len(text.rstrip()) :]}" if mark else text


@dataclass(slots=True)
class Other(Part):
    """A block that is kept and sent back, but that has no view of its own."""

    kind: str = ""


@dataclass(slots=True)
class Call(Part):
    """A tool call. Its `pieces` are raw argument JSON, kept only while that streams or if it never parsed."""

    id: str = ""
    name: str = ""
    thought_argument: str = ""
    """If set, that argument is a thought and belongs in the thinking pane."""
    input: Json | None = None
    state: CallState = "writing"
    running_since: float | None = None
    waits: list[tuple[float, float | None]] = field(default_factory=list)
    """When it was held for the user. One that has no end is still going on."""
    progress: str = ""
    fraction: float | None = None
    display: tuple[Json, ...] = ()
    prints: str = ""
    """The end of what it has printed, while it runs."""
    result: Result | None = None
    consultations: list[Consultation] = field(default_factory=list)
    on_server: bool = False
    """Whether the API runs it. It is `waiting` while its result is left to a later reply."""
    caller: str = ""
    """The id of the server call whose code made this one, if the model did not."""

    @property
    def tool(self) -> str:
        """The name of its tool in the request. Code execution makes calls under several names."""
        return CODE_EXECUTION if self.on_server and self.name.endswith(CODE_EXECUTION) else self.name

    @property
    def is_tool_search(self) -> bool:
        return self.on_server and self.name.startswith(SEARCH_PREFIX)

    @property
    def arguments(self) -> Json:
        """The model's arguments, or as much of them as has arrived. The latter parses all the text on each use."""
        return partial_arguments(self.text) if self.input is None else self.input

    def phases(self, now: float) -> list[Phase]:
        """Its run, if it had one, and then the parts of that which were start-up or waits for the user.

        A call that never ran is dated when it was closed, which after a crash may be days later. That is no phase.
        """
        started, ended = self.running_since, self.result.ended if self.result else now
        run = [Phase("tool", started, ended)] if started is not None and started < ended else []
        if run and self.result and self.result.startup:
            run.append(Phase("startup", self.result.started, self.result.started + self.result.startup))
        return run + [Phase("approval", began, over or ended) for began, over in self.waits]

    def update(self, event: events.CallUpdated) -> None:
        if event.prints is not None:
            self.prints = event.prints
            return
        if self.waits and self.waits[-1][1] is None:
            self.waits[-1] = (self.waits[-1][0], event.time)
        if event.state != "running":
            self.waits.append((event.time, None))
        self.state, self.progress, self.fraction = event.state, event.progress, event.fraction
        if event.state == "running" and self.running_since is None:
            self.running_since = event.time
        if event.display is not None:
            self.display = event.display

    def finish(self, result: Result) -> None:
        self.result, self.state, self.display = result, result.status, result.display
        self.running_since, self.progress, self.fraction = result.started, "", None
        self.waits = list(result.waits)

    def await_result(self) -> None:
        self.result, self.state, self.running_since = None, "waiting", None


@dataclass(slots=True)
class Step:
    """`reply` and `entry_id` are None while it streams. When the reply is saved, `parts` is built anew from it."""

    turn: int
    number: int
    follows: tuple[str, ...]
    """The tools whose results this step is the first to see."""
    options: Options = NO_OPTIONS
    started: float = 0.0
    parts: list[Part] = field(default_factory=list)
    reply: Reply | None = None
    entry_id: str | None = None
    retrying: events.Retrying | None = None
    citations: Citations = field(default_factory=Citations)
    _awaited: tuple[Call, ...] = ()
    """The server calls of earlier steps whose results this reply may bring."""
    _thought_arguments: dict[str, str] = field(default_factory=dict)
    _streaming: dict[int, Part] = field(default_factory=dict)

    @property
    def calls(self) -> list[Call]:
        """Those that the app runs."""
        return [call for call in self.all_calls if not call.on_server]

    @property
    def all_calls(self) -> list[Call]:
        return [part for part in self.parts if isinstance(part, Call)]

    @property
    def waiting(self) -> tuple[Call, ...]:
        """The server calls, of this step or an earlier one, that a later reply may finish."""
        return tuple(call for call in (*self._awaited, *self.all_calls) if call.state == "waiting")

    def is_means(self, call: Call) -> bool:
        """Whether the call is only a way to reach other tools: a tool search, or code that calls them."""
        return call.is_tool_search or (call.on_server and any(each.caller == call.id for each in self.all_calls))

    @property
    def thoughts(self) -> list[Thought]:
        return [part for part in self.parts if isinstance(part, Thought)]

    @property
    def words(self) -> str:
        return "\n\n".join(text for part in self.parts if isinstance(part, Words) and (text := part.text).strip())

    def phases(self, now: float) -> list[Phase]:
        """Of the request alone: each call has its own."""
        ended = self.reply.ended if self.reply else max(now, self.started)
        phases = [Phase("waiting", self.started, self.parts[0].started if self.parts else ended)]
        for part in self.parts:
            is_thought = isinstance(part, Thought) or (isinstance(part, Call) and bool(part.thought_argument))
            phases.append(Phase("thinking" if is_thought else "writing", part.started, part.ended or ended))
        return phases

    def begin(self, event: events.StepStarted) -> None:
        self.options, self.started, self._thought_arguments = event.options, event.time, event.thought_arguments
        self.clear()

    def clear(self) -> None:
        """Forgets all that has streamed."""
        self.parts, self._streaming, self.retrying, self.citations = [], {}, None, Citations()
        for call in self._awaited:
            call.await_result()

    def give_up_waiting(self) -> None:
        for call in self.waiting:
            call.state = "interrupted"
        if self.reply is None:  # the request is about to be sent again without them
            self._awaited = ()

    def apply(self, event: events.Delta | events.BlockStarted | events.BlockEnded | events.Retrying) -> None:
        match event:
            case events.Delta(index, text):
                self._streaming[index].pieces.append(text)
            case events.BlockStarted(index, block, time):
                self._streaming[index] = self._add(block, time)
            case events.BlockEnded(index, time):
                (part := self._streaming[index]).ended = time
                if isinstance(part, Call) and part.on_server:
                    part.state, part.running_since = "running", time
            case events.Retrying():
                self.clear()
                self.retrying = event

    def finish(self, entry_id: str, reply: Reply) -> None:
        self.begin(events.StepStarted(reply.options, reply.started, reply.thought_arguments))
        self.entry_id, self.reply = entry_id, reply
        for index, block in enumerate(() if reply.stop_reason == "refusal" else reply.content):
            started, ended = reply.spans[index] if index < len(reply.spans) else (reply.started, reply.ended)
            part = self._add(block, started)
            part.ended = ended
            if isinstance(part, Call):
                part.state = "waiting" if part.on_server else "queued"
                if part.id in reply.unparsed:
                    part.pieces.append(reply.unparsed[part.id])
                else:
                    part.input = given if isinstance(given := block.get("input"), dict) else {}
            elif isinstance(part, Words) and part.is_cited and (mark := self.citations.cite(block)):
                part.marks.append((len(part.pieces), mark))
        if self.waiting and reply.stop_reason not in GOES_ON and sendable(reply):
            self.give_up_waiting()

    def _add(self, block: Json, started: float) -> Part:
        """Takes in a block, and returns the part that it began or went on with."""
        if self.parts and isinstance(last := self.parts[-1], Words) and continues_text(block, last.is_cited):
            last.pieces.append(block.get("text") or "")
            last.is_cited, last.ended = True, None
            return last
        for call in (*self._awaited, *self.all_calls) if (answered := answered_id(block)) else ():
            if call.on_server and call.id == answered:
                call.finish(server_result(block, call.name, call.ended or started, started))
        self.parts.append(self._part(block, started))
        return self.parts[-1]

    def _part(self, block: Json, started: float) -> Part:
        kind = str(block.get("type"))
        if kind in THINKING:
            return Thought(started, pieces=[block.get("thinking") or ""], redacted=kind == "redacted_thinking")
        if kind == "text":
            return Words(started, pieces=[block.get("text") or ""], is_cited=is_cited(block))
        if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
            call = Call(started, id=str(block.get("id", "")), name=str(block.get("name")), caller=caller_id(block))
            call.on_server, call.thought_argument = kind != "tool_use", self._thought_arguments.get(call.name, "")
            return call
        return Other(started, kind=kind)


@dataclass(slots=True)
class Turn:
    """A prompt and the steps that answered it."""

    entry_id: str
    number: int
    prompt: Prompt
    started: float
    steps: list[Step] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


@dataclass(slots=True)
class Consultation:
    """A separate model call: one that a tool asked for, think-first's analysis, or another conversation of an agent."""

    call_id: str
    as_thinking: bool
    items: list[Item]
    """Those of its own transcript, which grow while it runs."""
    analysis: str | None = None
    """For think-first, the text that joined the turn."""


Item = Turn | Step | Consultation | Notice | Compaction


def partial_arguments(text: str) -> Json:
    """As much of a JSON object as its start gives. Empty if the text is no such start."""
    try:
        parsed = jiter.from_json(text.encode(errors="replace"), partial_mode="trailing-strings")
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
