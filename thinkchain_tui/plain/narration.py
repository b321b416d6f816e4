"""A conversation's events, told in words as they happen."""

import textwrap
from collections.abc import Sequence

from thinkchain_tui.core import events
from thinkchain_tui.core.display.plain_text import plain_text, printable_text
from thinkchain_tui.core.journal.records import (
    Aside,
    Compaction,
    Entry,
    Json,
    Notice,
    Prompt,
    Record,
    Recovery,
    Reply,
    Result,
    Undo,
)
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.server_calls import answered_id, caller_id
from thinkchain_tui.core.text.figures import duration, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript import captions
from thinkchain_tui.core.transcript.citations import Citations, continues_text, is_cited
from thinkchain_tui.core.transcript.server_results import server_result
from thinkchain_tui.core.transcript.steps import partial_arguments
from thinkchain_tui.core.transcript.transcript import recovery_text
from thinkchain_tui.plain.printer import Printer

LABELS = {"thinking": "Thinking", "redacted_thinking": "Thinking", "text": "Answer"}
LEVELS = {"info": "Note", "warning": "Warning", "error": "Error"}
LINES_SHOWN, CHARACTERS_SHOWN = 12, 1500
TURNS_RETOLD = 3


class Narrator:
    """Prints each event as lines of text.

    It reads nothing but the events, so they may be told some time after they happened.
    """

    def __init__(self, printer: Printer, speaker: str = "") -> None:
        self._printer, self._speaker = printer, speaker
        self._sides: dict[str, Narrator] = {}
        self._kind = ""
        """Of the block that is streaming."""
        self._is_labelled = self._is_cited = False
        self._block: Json = {}
        self._pieces: list[str] = []
        """The arguments of a server call that is streaming."""
        self._server_calls: dict[str, str] = {}
        self._follows: dict[str, None] = {}
        self._thought_tools: dict[str, str] = {}
        self._progress: dict[str, str] = {}

    def tell(self, event: events.Event) -> None:
        match event:
            case events.BlockStarted(_, block):
                self._begin(block)
            case events.Delta(_, text):
                self._stream(text)
            case events.BlockEnded():
                self._end()
            case events.Saved(entry):
                self._record(entry.record)
            case events.Within(call_id, inner):
                self._side(call_id).tell(inner)
            case events.CallUpdated(call_id, progress=progress) if progress and self._progress.get(call_id) != progress:
                self._progress[call_id] = progress
                self._say("Progress", one_line(progress))
            case events.Retrying(reason, attempt, attempts, seconds):
                self._kind = ""
                self._say("Retrying", f"{reason} Attempt {attempt} of {attempts} begins afresh in {duration(seconds)}.")
            case events.Alert(level, text):
                self._say(LEVELS[level], text)
            case events.WorkStarted(activity, is_hold=False) if activity != "answering":
                self._say("Working", activity)
            case events.WorkEnded():
                self._sides, self._progress, self._kind = {}, {}, ""

    def retell(self, branch: Sequence[Entry]) -> None:
        """The last few turns of a saved branch."""
        starts = [index for index, entry in enumerate(branch) if isinstance(entry.record, Prompt)]
        if earlier := starts[:-TURNS_RETOLD]:
            self._say("Note", f"This leaves out {plural(len(earlier), 'earlier turn')}. /export writes them all.")
        for entry in branch[starts[len(earlier)] if starts else 0 :]:
            if isinstance(entry.record, Prompt):
                self._say("You", entry.record.text)
            for block in entry.record.content if isinstance(entry.record, Reply) else ():
                self._begin(block)
                self._end()
            if not isinstance(entry.record, Aside):
                self._record(entry.record)

    def _begin(self, block: Json) -> None:
        goes_on = self._kind == "text" and continues_text(block, self._is_cited)
        self._is_labelled, self._is_cited = self._is_labelled and goes_on, goes_on or is_cited(block)
        self._kind, self._block, self._pieces = str(block.get("type")), block, []
        if call_id := answered_id(block):
            self._result(server_result(block, self._server_calls.pop(call_id, "server tool"), 0, 0))
        self._stream(block.get("thinking") or block.get("text") or "")

    def _stream(self, text: str) -> None:
        if self._kind not in LABELS:
            self._pieces += [text] if self._kind == "server_tool_use" else []
            return
        if self._is_labelled:
            self._printer.write(text)
        elif text.strip():
            after = f" after {', '.join(self._follows)}" if self._follows and self._kind != "text" else ""
            self._printer.begin(f"{self._speaker}{LABELS[self._kind]}{after}: {text.lstrip()}")
            self._is_labelled = True

    def _end(self) -> None:
        if self._kind == "text":  # a cited block may go on with its line
            return
        if self._kind == "server_tool_use":
            block = self._block | {"input": partial_arguments("".join(self._pieces)) or self._block.get("input")}
            self._server_calls[str(block.get("id"))] = str(block.get("name"))
            self._call(block, "Call on the server")
        if not self._is_labelled:
            self._stream(captions.REDACTED if self._kind == "redacted_thinking" else captions.WITHHELD)
        self._printer.begin("")

    def _record(self, record: Record) -> None:
        match record:
            case Prompt():
                self._follows = {}
                if record.attachments:
                    self._say("Attached", captions.attachment_names(record))
            case Reply():
                self._follows, self._thought_tools = {}, record.thought_arguments
                self._finish(record)
            case Result():
                self._result(record)
            case Aside():
                self._side(record.call_id)._record(record.record)
            case Notice(level, text):
                self._say(LEVELS.get(level, level), text)
            case Recovery() as recovery:
                self._say("Warning", recovery_text(recovery))
            case Compaction(summary):
                self._say(captions.COMPACTED, summary)
            case Undo(_, paths) if paths:
                self._say("Restored, and the model will be told", ", ".join(paths))

    def _finish(self, reply: Reply) -> None:
        self._kind, citations = "", Citations()
        self._printer.begin("")
        for block in reply.content:
            citations.cite(block)
        for line in citations.lines:
            self._say("Source", line)
        for block in reply.content:
            if block.get("type") == "tool_use":
                self._call(block, "Call")

    def _call(self, block: Json, label: str) -> None:
        name, arguments = str(block.get("name")), block.get("input") or {}
        if name in self._thought_tools and isinstance(thought := arguments.get(self._thought_tools[name]), str):
            self._say(f"Thinking with {name}", thought)
        else:
            self._say(
                f"{label} from code" if caller_id(block) else label,
                f"{name} {one_line(printable_text(arguments), 300)}",
            )

    def _result(self, result: Result) -> None:
        if result.name in self._thought_tools and not result.is_error:
            return
        self._follows[result.name] = None
        text = ("" if result.is_error else plain_text(result.display)) or text_of(result.content).strip("\n")
        start = "\n".join(text[:CHARACTERS_SHOWN].split("\n")[:LINES_SHOWN])
        rest = f"\n({plural(len(text) - len(start), 'more character')}; /export has it all)" if start != text else ""
        self._say("Result", f"{result.name}, {captions.outcome(result)}\n{textwrap.indent(start + rest, '  ')}")

    def _side(self, call_id: str) -> "Narrator":
        if call_id not in self._sides:
            self._sides[call_id] = Narrator(self._printer, "(Separate call) ")
        return self._sides[call_id]

    def _say(self, label: str, text: str) -> None:
        self._printer.say(f"{self._speaker}{label}: {text}")
