"""A branch as the API sees it: messages that only ever grow, under the setup of the first request."""

from collections.abc import Iterable

from thinkchain_tui.core.journal.records import (
    Analysis,
    Compaction,
    Import,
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
from thinkchain_tui.core.request.blocks import MEDIA, SUMMARY, THINKING, calls_in, sendable, text_block
from thinkchain_tui.core.request.omissions import blocks_in, without_blocks
from thinkchain_tui.core.request.setup import Setup

INTERRUPTED = "Interrupted before it finished. The outcome is unknown: check before you repeat it."
ANALYSIS = "A separate analysis of my request follows. Use what holds up.\n\n<analysis>\n{}\n</analysis>"
FILES_FOLLOW = "[The files that this call returned follow the results.]"
FILES_OF = "The failed call {} returned these files:"
UNDONE = "I undid your changes to these paths, so they are as they were before: {}"
NEW_SYSTEM = "These instructions replace the earlier system prompt.\n\n{}"


class History:
    """Folds records into messages. They are valid whatever a crash or a damaged journal left."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.frozen: Setup | None = None
        """What the first request showed. Thinking is signed over it, so it may never change."""
        self.current = Setup()
        self.remedies: set[Remedy] = set()
        self.was_edited = False
        """Whether a block was left out from under signed thinking."""
        self.had_media = False
        """Until an image or a PDF arrives, no request needs measuring against their limits."""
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
                self._note_media(record.content)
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
                self._note_media(attached)
            case Analysis():
                self._say(ANALYSIS.format(record.text))
            case Undo():
                self._say(UNDONE.format(", ".join(record.paths)))
            case Recovery():
                self._recover(record)
            case Import():  # its thinking is never sent, so no signature holds a request to the old setup
                self.remedies.add("rewrite")
            case Compaction():
                self._compact(record)

    def _note_media(self, blocks: Iterable[Json]) -> None:
        self.had_media = self.had_media or any(block.get("type") in MEDIA for block in blocks)

    def _recover(self, recovery: Recovery) -> None:
        if recovery.remedy == "omit":
            self._omit(recovery.blocks)
            return
        self.remedies.add(recovery.remedy)
        if recovery.remedy == "strip":
            self._messages = without_thinking(self._messages)

    def _omit(self, digests: Iterable[str]) -> None:
        before = self.messages
        self._messages, self._calls, self._results = without_blocks(before, digests), [], {}
        first = next((index for index, old in enumerate(before) if old is not self._messages[index]), len(before))
        if first == 0 and before and before[0]["content"][0].get("tool_changes"):
            self.remedies.add("rewrite")  # they went with the signed summary
        if any(block["type"] in THINKING for block in blocks_in(before[first:])):  # it was signed over what changed
            self.was_edited = True
            if "strip" in self.remedies:
                self._messages = without_thinking(self._messages)

    def _say(self, text: str, attached: list[Json] | None = None) -> None:
        if content := [*(attached or ()), *([text_block(text)] if text.strip() else ())]:
            self._append({"role": "user", "content": content})

    def _append(self, message: Json) -> None:
        if self._calls:
            self._messages.append(self._answers())
        self._calls, self._results, self._paused = [], {}, False
        self._messages.append(message)

    def _answers(self) -> Json:
        """The API takes only text in a failed result, so the files of one follow the results."""
        answers = [_answer(call["id"], self._results.get(call["id"])) for call in self._calls]
        moved: list[Json] = []
        for answer in answers:
            if answer.get("is_error") and (files := [block for block in answer["content"] if block["type"] != "text"]):
                texts = [block for block in answer["content"] if block["type"] == "text"]
                answer["content"] = [*texts, text_block(FILES_FOLLOW)]
                moved += [text_block(FILES_OF.format(answer["tool_use_id"])), *files]
        return {"role": "user", "content": [*answers, *moved]}

    def _compact(self, compaction: Compaction) -> None:
        self._messages, self._calls, self.was_edited = [], [], False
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
