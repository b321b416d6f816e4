"""What a transcript is made of: turns, their steps, a step's thoughts, words and calls, and separate model calls."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import jiter

from thinkchain_tui.core import events
from thinkchain_tui.core.journal.records import Compaction, Json, Notice, Options, Prompt, Reply, Result, Status, Usage
from thinkchain_tui.core.request.blocks import THINKING

CallState = Literal["writing", "queued", "asking", "paused", "running"] | Status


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
    pass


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


@dataclass(slots=True)
class Step:
    """`reply` and `entry_id` are None while it streams. When the reply is saved, `parts` is built anew from it."""

    turn: int
    number: int
    follows: tuple[str, ...]
    """The tools whose results this step is the first to see."""
    options: Options = field(default_factory=lambda: Options("", 0))
    started: float = 0.0
    parts: list[Part] = field(default_factory=list)
    reply: Reply | None = None
    entry_id: str | None = None
    retrying: events.Retrying | None = None
    _thought_arguments: dict[str, str] = field(default_factory=dict)
    _streaming: dict[int, Part] = field(default_factory=dict)

    @property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if isinstance(part, Call)]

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
        self.parts, self._streaming, self.retrying = [], {}, None

    def apply(self, event: events.Delta | events.BlockStarted | events.BlockEnded | events.Retrying) -> None:
        match event:
            case events.Delta(index, text):
                self._streaming[index].pieces.append(text)
            case events.BlockStarted(index, block, time):
                self._streaming[index] = self._part(block, time)
                self.parts.append(self._streaming[index])
            case events.BlockEnded(index, time):
                self._streaming[index].ended = time
            case events.Retrying():
                self.parts, self._streaming, self.retrying = [], {}, event

    def finish(self, entry_id: str, reply: Reply) -> None:
        self.begin(events.StepStarted(reply.options, reply.started, reply.thought_arguments))
        self.entry_id, self.reply = entry_id, reply
        for index, block in enumerate(() if reply.stop_reason == "refusal" else reply.content):
            started, ended = reply.spans[index] if index < len(reply.spans) else (reply.started, reply.ended)
            part = self._part(block, started)
            part.ended = ended
            if isinstance(part, Call):
                part.state = "queued"
                if part.id in reply.unparsed:
                    part.pieces.append(reply.unparsed[part.id])
                else:
                    part.input = block.get("input") or {}
            self.parts.append(part)

    def _part(self, block: Json, started: float) -> Part:
        kind = str(block.get("type"))
        if kind in THINKING:
            return Thought(started, pieces=[block.get("thinking") or ""], redacted=kind == "redacted_thinking")
        if kind == "text":
            return Words(started, pieces=[block.get("text") or ""])
        if kind == "tool_use":
            name = str(block.get("name"))
            return Call(
                started, id=block.get("id", ""), name=name, thought_argument=self._thought_arguments.get(name, "")
            )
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
    """A separate model call: one that a tool asked for, or the analysis that think-first adds to a turn."""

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
