"""A branch as the API sees it: messages that only ever grow, under the setup of the first request."""

from collections.abc import Iterable

from thinkchain_tui.core.journal.records import (
    Analysis,
    Compaction,
    Json,
    Prompt,
    Record,
    Recovery,
    Remedy,
    Reply,
    Result,
    SetupChange,
    Undo,
)
from thinkchain_tui.core.request.blocks import THINKING, calls_in, sendable, text_block
from thinkchain_tui.core.request.setup import Setup

INTERRUPTED = "Interrupted before it finished. The outcome is unknown: check before you repeat it."
ANALYSIS = "A separate analysis of my request follows. Use what holds up.\n\n<analysis>\n{}\n</analysis>"
SUMMARY = "This summary stands for our conversation so far.\n\n<summary>\n{}\n</summary>"
UNDONE = "I undid your changes to these paths, so they are as they were before: {}"
NEW_SYSTEM = "These instructions replace the earlier system prompt.\n\n{}"


class History:
    """Total over any sequence of records: whatever a crash or a damaged journal left, the messages are valid."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.frozen: Setup | None = None
        """What the first request showed. Thinking is signed over it, so it may never change."""
        self.current = Setup()
        self.remedies: set[Remedy] = set()
        self._messages: list[Json] = []
        self._calls: list[Json] = []
        self._results: dict[str, Result] = {}
        self._paused = False
        for record in records:
            self.add(record)

    @property
    def messages(self) -> list[Json]:
        """With a system message wherever the setup changed."""
        return [*self._messages, self._answers()] if self._calls else list(self._messages)

    @property
    def settled_messages(self) -> list[Json]:
        """Without the answers that are still being gathered."""
        return list(self._messages) if self.open_calls else self.messages

    @property
    def open_calls(self) -> list[Json]:
        return [call for call in self._calls if call["id"] not in self._results]

    @property
    def ends_with_user(self) -> bool:
        return bool(self._calls) or (bool(self._messages) and self._messages[-1]["role"] == "user")

    @property
    def awaits_reply(self) -> bool:
        return self.ends_with_user or self._paused

    def add(self, record: Record) -> None:
        match record:
            case Result():
                self._results.setdefault(record.call_id, record)
            case Reply() if content := sendable(record):
                if self.frozen is None:
                    self.frozen = self.current.after(record.change)
                elif record.change:
                    self._append(change_message(record.change))
                self.current = self.current.after(record.change)
                self._append({"role": "assistant", "content": content})
                self._calls, self._paused = calls_in(record), record.stop_reason == "pause_turn"
            case Prompt():
                attached = [block for attachment in record.attachments for block in attachment.get("blocks", ())]
                self._say(record.text, attached)
            case Analysis():
                self._say(ANALYSIS.format(record.text))
            case Undo():
                self._say(UNDONE.format(", ".join(record.paths)))
            case Recovery():
                self.remedies.add(record.remedy)
                if record.remedy == "strip":
                    self._messages = without_thinking(self._messages)
            case Compaction():
                self._compact(record)

    def _say(self, text: str, attached: list[Json] | None = None) -> None:
        if content := [*(attached or ()), *([text_block(text)] if text.strip() else ())]:
            self._append({"role": "user", "content": content})

    def _append(self, message: Json) -> None:
        if self._calls:
            self._messages.append(self._answers())
        self._calls, self._results, self._paused = [], {}, False
        self._messages.append(message)

    def _answers(self) -> Json:
        return {"role": "user", "content": [_answer(call["id"], self._results.get(call["id"])) for call in self._calls]}

    def _compact(self, compaction: Compaction) -> None:
        self._messages, self._calls = [], []
        if compaction.block and self.frozen:
            self._append({"role": "assistant", "content": [compaction.block]})
            tools = self.current.tools if compaction.block.get("tool_changes") else self.frozen.tools
            self.current = Setup(self.frozen.system, tools)
        else:  # no thinking is left to keep valid, so the setup may start afresh
            self.frozen, self.current = None, Setup()
            self._say(SUMMARY.format(compaction.summary))


def _answer(call_id: str, result: Result | None) -> Json:
    content = list(result.content) if result else [text_block(INTERRUPTED)]
    failed = {"is_error": True} if result is None or result.is_error else {}
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **failed}


def change_message(change: SetupChange) -> Json:
    content = [] if change.system is None else [text_block(NEW_SYSTEM.format(change.system or "There are none."))]
    content += [
        {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": spec.entry}}
        for spec in change.defined
    ]
    content += [{"type": "tool_removal", "tool": {"type": "tool_reference", "name": name}} for name in change.withdrawn]
    return {"role": "system", "content": content}


def without_thinking(messages: Iterable[Json]) -> list[Json]:
    return [
        {**message, "content": [block for block in message["content"] if block["type"] not in THINKING]}
        for message in messages
    ]
