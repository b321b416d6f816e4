"""A branch as the API sees it: messages that only ever grow, under the setup of the first request."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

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
from thinkchain_tui.core.request.blocks import MEDIA, SUMMARY, THINKING, as_text, sendable, text_block
from thinkchain_tui.core.request.cache_marks import unmarked
from thinkchain_tui.core.request.omissions import blocks_in, without_blocks
from thinkchain_tui.core.request.server_calls import GOES_ON, answered_id, caller_id, found_in, without_server_calls
from thinkchain_tui.core.request.setup import Setup

INTERRUPTED = "Interrupted before it finished. The outcome is unknown: check before you repeat it."
ANALYSIS = "A separate analysis of my request follows. Use what holds up.\n\n<analysis>\n{}\n</analysis>"
FILES_FOLLOW = "[The files that this call returned follow the results.]"
FILES_OF = "The failed call {} returned these files:"
FILES_LEFT_OUT = "[The call also returned files, which cannot be sent while a server tool waits.]"
GO_ON = "The server tool could not be resumed. Go on without its result."
UNDONE = "I undid your changes to these paths, so they are as they were before: {}"
NEW_SYSTEM = "These instructions replace the earlier system prompt.\n\n{}"


class History:
    """Folds records into messages. They are valid whatever a crash or a damaged journal left."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.frozen: Setup | None = None
        """What the first request showed. Thinking is signed over it, so only what `place` allows may change."""
        self.current = Setup()
        self.remedies: set[Remedy] = set()
        self.was_edited = False
        """Whether a block was left out from under signed thinking."""
        self.had_media = False
        """Until an image or a PDF arrives, no request needs measuring against their limits."""
        self.container = ""
        """Where the API last ran code. Sending it keeps the code's files, and resumes code that waits for a call."""
        self.waiting: set[str] = set()
        """The ids of server calls that have no result yet. Until they have, the user may send only tool results."""
        self.found: dict[str, None] = {}
        """The tools that the messages' search results name, in order."""
        self._named: set[str] = set()
        """The tools that any message has referred to."""
        self._cites: bool | None = None
        """Whether the first `search_result` block has citations on."""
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

    @property
    def takes_change(self) -> bool:
        """A change may only follow a user turn, and a server call must be resumed with the tools that it began with."""
        return self.ends_with_user and not self.waiting

    def place(self, change: SetupChange) -> tuple[Setup, SetupChange]:
        """Splits a change into the request's own setup as it then is, and the rest, which needs a message.

        No signature covers a deferred tool until a message refers to it, so till then it changes in place, where a
        search is sure to see it.
        """
        if self.frozen is None:
            return self.current.after(change), SetupChange()
        tools = self.frozen.tools
        if not change or all(spec.is_deferred for spec in tools.values()):
            return self.frozen, change

        def is_unsigned(name: str) -> bool:
            return name not in self._named and (name not in tools or tools[name].is_deferred)

        defined = {spec.name: spec for spec in change.defined if spec.is_deferred and is_unsigned(spec.name)}
        withdrawn = tuple(filter(is_unsigned, change.withdrawn))
        # A tool that only a message defines cannot be removed once a search result names it.
        removable = (name for name in change.withdrawn if name in tools or name not in self.found)
        return self.frozen.after(SetupChange(None, tuple(defined.values()), withdrawn)), replace(
            change,
            defined=tuple(spec for spec in change.defined if spec.name not in defined),
            withdrawn=tuple(name for name in removable if not is_unsigned(name)),
        )

    def add(self, record: Record) -> None:
        match record:
            case Result():
                self._results.setdefault(record.call_id, self._cited_alike(record))
                self._note_media(record.content)
                self._note_found(record.content)
            case Reply() if content := sendable(record):
                self.frozen, appended = self.place(record.change)
                if appended:
                    self._append(change_message(appended))
                    self._named.update(appended.withdrawn, (spec.name for spec in appended.defined))
                self.current = self.current.after(record.change)
                self._append({"role": "assistant", "content": content})
                self._calls = [block for block in content if block["type"] == "tool_use"]
                self._paused = record.stop_reason == "pause_turn"
                self._follow_server_calls(record, content)
            case Prompt():
                attached = [block for attachment in record.attachments for block in attachment.get("blocks", ())]
                self._say(record.text, attached)
                self._note_media(attached)
            case Analysis():
                self._say(ANALYSIS.format(record.text))
            case Undo() if record.paths:
                self._say(UNDONE.format(", ".join(record.paths)))
            case Recovery():
                self._recover(record)
            case Import():  # its thinking is never sent, so no signature holds a request to the old setup
                self.remedies.add("rewrite")
            case Compaction():
                self._compact(record)

    def _follow_server_calls(self, reply: Reply, content: list[Json]) -> None:
        self.container = reply.container or self.container
        self._note_found(content)
        self._named.update(call["name"] for call in self._calls)
        self.waiting |= {str(block.get("id")) for block in content if block["type"] == "server_tool_use"}
        if self.waiting:
            self.waiting -= set(map(answered_id, content))
        if reply.stop_reason not in GOES_ON or (not self.container and any(map(caller_id, self._calls))):
            self._abandon_server_calls()

    def _cited_alike(self, result: Result) -> Result:
        """The API refuses a request whose search results have citations both on and off, so all follow the first."""
        if result.is_error or not (found := [each for each in result.content if each["type"] == "search_result"]):
            return result
        if self._cites is None:
            self._cites = "citations" in found[0]
        cited = {"citations": {"enabled": True}} if self._cites else {}
        bare = ({key: block[key] for key in block if key != "citations"} for block in found)
        return replace(result, content=tuple(block | cited for block in bare))

    def _note_found(self, blocks: Iterable[Json]) -> None:
        self.found |= dict.fromkeys(found := list(found_in(blocks)))
        self._named.update(found)

    def _abandon_server_calls(self) -> None:
        """Puts a note in place of each server call that can no longer get its result."""
        if self.waiting:
            before, ids, self.waiting = self._messages, self.waiting, set()
            self._messages = [without_server_calls(message, ids) for message in before]
            pairs = zip(blocks_in(before), blocks_in(self._messages), strict=True)
            self._note_edit(old for old, _ in itertools.dropwhile(lambda pair: pair[0] is pair[1], pairs))

    def _give_up_on_server(self) -> None:
        """Abandons the server calls in the middle of a turn, which then needs a user's message to go on from."""
        if self._paused:
            self._say(GO_ON)
        self._abandon_server_calls()

    def _note_edit(self, later: Iterable[Json]) -> None:
        if any(block["type"] in THINKING for block in later):  # it was signed over what changed
            self.was_edited = True
            if "strip" in self.remedies:
                self._messages = without_thinking(self._messages)

    def _note_media(self, blocks: Iterable[Json]) -> None:
        self.had_media = self.had_media or any(block.get("type") in MEDIA for block in blocks)

    def _recover(self, recovery: Recovery) -> None:
        if recovery.remedy == "omit":
            self._omit(recovery.blocks)
            return
        if recovery.remedy == "abandon":
            self.container = ""
            self._give_up_on_server()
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
        self._note_edit(blocks_in(before[first:]))
        if self.waiting and _count_calls(before) != _count_calls(self._messages):
            self._give_up_on_server()  # a note may not follow a call that waits

    def _say(self, text: str, attached: list[Json] | None = None) -> None:
        if content := [*(attached or ()), *([text_block(text)] if text.strip() else ())]:
            self._abandon_server_calls()
            self._append({"role": "user", "content": content})

    def _append(self, message: Json) -> None:
        if self._calls:
            self._messages.append(self._answers())
        self._calls, self._results, self._paused = [], {}, False
        self._messages.append(message)

    def _answers(self) -> Json:
        """The API takes only text in a failed result, so the files of one follow the results, if anything may."""
        answers = [_answer(call["id"], self._results.get(call["id"])) for call in self._calls]
        moved: list[Json] = []
        for call, answer in zip(self._calls, answers, strict=True):
            if not (answer.get("is_error") or caller_id(call) in self.waiting):
                continue
            answer["content"] = list(map(as_text, answer["content"]))
            if files := [block for block in answer["content"] if block["type"] != "text"]:
                texts = [block for block in answer["content"] if block["type"] == "text"]
                answer["content"] = [*texts, text_block(FILES_LEFT_OUT if self.waiting else FILES_FOLLOW)]
                moved += [] if self.waiting else [text_block(FILES_OF.format(call["id"])), *files]
        return {"role": "user", "content": [*answers, *moved]}

    def _compact(self, compaction: Compaction) -> None:
        self._messages, self._calls, self.was_edited = [], [], False
        self.waiting, self.found = set(), {}
        if compaction.block and self.frozen:
            self._append({"role": "assistant", "content": [compaction.block]})
            tools = self.current.tools if compaction.block.get("tool_changes") else self.frozen.tools
            self.current = Setup(self.frozen.system, tools)
        else:  # no thinking is left to keep valid, so the setup may start afresh
            self.frozen, self.current, self._named = None, Setup(), set()
            self._say(SUMMARY.format(compaction.summary))


def _count_calls(messages: list[Json]) -> int:
    return sum(block["type"].endswith("tool_use") for block in blocks_in(messages))


def _answer(call_id: str, result: Result | None) -> Json:
    content = list(result.content) if result else [text_block(INTERRUPTED)]
    failed = {"is_error": True} if result is None or result.is_error else {}
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **failed}


def change_message(change: SetupChange) -> Json:
    """Its definitions carry no cache mark: those would add up with each edit, and the request's own covers them."""
    content = [] if change.system is None else [text_block(NEW_SYSTEM.format(change.system or "There are none."))]
    content += [
        {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": unmarked(spec.entry)}}
        for spec in change.defined
    ]
    content += [{"type": "tool_removal", "tool": {"type": "tool_reference", "name": name}} for name in change.withdrawn]
    return {"role": "system", "content": content}


def without_thinking(messages: Iterable[Json]) -> list[Json]:
    return [
        {**message, "content": [block for block in message["content"] if block["type"] not in THINKING]}
        for message in messages
    ]
