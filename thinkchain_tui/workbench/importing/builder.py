"""Builds a journal's entries from the API's messages, keeping only what a later request can carry."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from thinkchain_tui.core.journal.records import (
    Compaction,
    Entry,
    Json,
    Options,
    Prompt,
    Record,
    Reply,
    Result,
    Status,
    ToolSpec,
    Usage,
)
from thinkchain_tui.core.request.blocks import MEDIA, THINKING, text_block, text_of
from thinkchain_tui.core.request.history import INTERRUPTED
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.toolbox.calls.results import admit
from thinkchain_tui.toolbox.schemas import definition_fault
from thinkchain_tui.workbench.importing.document import Malformed

CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
REMINDER = "<system-reminder>"
"""Claude Code puts such blocks before what the user wrote."""
DOCUMENT_FIELDS = ("title", "context", "citations")
"""Those that the model would read, and that no request of ours carries."""
NO_PROMPT = "(The conversation began before this file does.)"


@dataclass(slots=True)
class Progress:
    """All that a builder needs to know of the entries so far, so that another can go on from them."""

    latest: float | None = None
    """The time of the last entry, if there is one."""
    asked: float = 0.0
    """The time of the last reply."""
    open_calls: dict[str, Json] = field(default_factory=dict)
    """By the id that each has here, its `name`, and its `id` in the file, which several may share."""
    call_ids: set[str] = field(default_factory=set)
    """Copies share it, since an id that one branch has used need only be unique."""

    def copy(self) -> "Progress":
        return replace(self, open_calls=dict(self.open_calls))


class Builder:
    """Gathers what a reader finds in a file, and counts what it has to skip."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.system: str | None = None
        self.tools: dict[str, ToolSpec] = {}
        self.options: Options | None = None
        """Those of the last request, if the file holds one."""
        self.title = ""
        self.skipped: Counter[str] = Counter()
        """By a noun, with any detail in brackets after it."""
        self.now = time.time()
        """When the next message was written, for a reader that knows."""
        self.progress = Progress()

    def add(self, record: Record) -> None:
        self.entries.append(Entry.new(record, self.now))
        self.progress.latest = self.now

    def define(self, entry: Any) -> None:
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            self.skipped["tool (it has no name)"] += 1
            return
        spec = ToolSpec.from_entry(_bare(entry))
        if fault := definition_fault(spec):
            self.skipped[f"tool ({spec.name}: {fault})"] += 1
        elif self.tools.setdefault(spec.name, spec) is not spec:
            self.skipped[f"tool ({spec.name} is defined twice)"] += 1

    def instructions(self, blocks: list[Json]) -> None:
        """A system message. It may add and remove tools, but only one at the start adds to the system prompt."""
        for block in blocks:
            match block:
                case {"type": "tool_addition", "tool": {"definition": {"name": str(name)} as entry}}:
                    self.tools.pop(name, None)
                    self.define(entry)
                case {"type": "tool_removal", "tool": {"name": str(name)}}:
                    self.tools.pop(name, None)
        if (text := text_of(blocks, "\n\n")) and self.progress.latest is None:
            self.system = "\n\n".join(filter(None, [self.system, text]))
        elif text:
            self.skipped["message (system, in mid-conversation)"] += 1

    def user(self, blocks: list[Json]) -> None:
        """Results answer the reply before them, and anything else begins a turn."""
        texts, attachments = list[str](), list[Json]()
        for block in blocks:
            if block["type"] == "tool_result":
                self._result(block)
            elif block["type"] == "text" and not texts and _is_preamble(block, blocks):
                attachments.append({"name": REMINDER.strip("<>"), "blocks": [text_block(block["text"])]})
            elif block["type"] == "text":
                texts.append(block["text"])
            elif block["type"] in MEDIA:
                attachments.append({"name": str(block.get("title") or block["type"]), "blocks": self.admitted([block])})
            else:
                self.skipped[f"block ({block['type']})"] += 1
        if (text := "\n\n".join(filter(str.strip, texts))) or attachments:
            self._close_calls()
            self.add(Prompt(text, tuple(attachments)))

    def assistant(self, blocks: list[Json], options: Options, usage: Usage | None = None) -> None:
        self._close_calls()
        started = min(self.progress.latest or self.now, self.now)
        for block in blocks:
            if block["type"] == "compaction":
                self.summary(str(block.get("content") or ""))
        if content := self.said(block for block in blocks if block["type"] != "compaction"):
            stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"
            self.reply(Reply(options, content, stop_reason, started, self.now, usage or Usage()))

    def reply(self, reply: Reply) -> None:
        """Adds it as it is, but for any id of a call that the API would refuse."""
        self._close_calls()
        if self.progress.latest is None:
            self.add(Prompt(NO_PROMPT))
        content = tuple(self._opened(block) if block["type"] == "tool_use" else block for block in reply.content)
        self.add(replace(reply, content=content))
        self.progress.asked = self.now

    def summary(self, text: str) -> None:
        self._close_calls()
        self.add(Compaction(text))

    def said(self, blocks: Iterable[Json]) -> tuple[Json, ...]:
        """A reply's content. Thinking loses its signature, so it is shown and never sent."""
        kept = []
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)}:
                    kept.append(text_block(text))
                case {"type": kind} if kind in THINKING:
                    kept.append({"type": "thinking", "thinking": str(block.get("thinking") or "")})
                case {"type": "tool_use", "id": str(call_id), "name": str(name), "input": dict(arguments)}:
                    kept.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
                case {"type": "tool_use"}:
                    raise Malformed("a tool_use block needs an id, a name, and an object as its input", block)
                case {"type": str(kind)} if re.fullmatch(r"server_tool_use|(?!mcp_)\w+_tool_result", kind):
                    kept.append(_bare(block))
                case _:
                    self.skipped[f"block ({block.get('type')})"] += 1
        return tuple(kept)

    def admitted(self, blocks: Iterable[Json]) -> list[Json]:
        """The blocks, with a note in place of any that the API would refuse."""
        kept: list[Json] = []
        for block in blocks:
            if block["type"] == "document":
                self.skipped.update(f"field ({key}, of a document)" for key in DOCUMENT_FIELDS if block.get(key))
            match block:
                case {"type": "text", "text": str(text)} | {"source": {"type": "text", "data": str(text)}}:
                    kept += [text_block(text)] if text.strip() else []
                case _:
                    kept += admit([block])[0]
                    if kept[-1]["type"] == "text":
                        self.skipped[f"block ({block.get('type')})"] += 1
        return kept

    def _opened(self, call: Json) -> Json:
        """Other providers' ids may repeat, or hold characters that the API refuses."""
        taken, open_calls = self.progress.call_ids, self.progress.open_calls
        is_usable = CALL_ID.fullmatch(call["id"]) and call["id"] not in taken
        opened = call if is_usable else {**call, "id": f"toolu_{os.urandom(8).hex()}"}
        taken.add(opened["id"])
        open_calls[opened["id"]] = {"id": call["id"], "name": call["name"]}
        return opened

    def _result(self, block: Json) -> None:
        open_calls, answered = self.progress.open_calls, str(block.get("tool_use_id"))
        if call_id := next((key for key, call in open_calls.items() if call["id"] == answered), None):
            self._answer(call_id, "error" if block.get("is_error") else "ok", blocks_of(block))
        else:
            self.skipped["result (it answers no call)"] += 1

    def _close_calls(self) -> None:
        for call_id in list(self.progress.open_calls):
            self._answer(call_id, "interrupted", [text_block(INTERRUPTED)])

    def _answer(self, call_id: str, status: Status, blocks: list[Json]) -> None:
        name, asked = self.progress.open_calls.pop(call_id)["name"], min(self.progress.asked, self.now)
        content, full_text = admit(self.admitted(blocks))
        self.add(Result(call_id, name, status, content, asked, self.now, full_text=full_text))


def skipped_sentence(skipped: Counter[str]) -> str:
    """Empty if nothing was skipped."""
    kinds = ((count, *kind.partition(" ")[::2]) for kind, count in (+skipped).items())
    counts = ", ".join(f"{plural(count, noun)} {detail}" for count, noun, detail in kinds)
    return f"Skipped: {counts}." if counts else ""


def blocks_of(holder: Json, key: str = "content") -> list[Json]:
    """Content as a list of blocks, whichever way it was written."""
    content = holder.get(key) or []
    if isinstance(content, str):
        return [text_block(content)]
    for block in content if isinstance(content, list) else [None]:
        if not isinstance(block, dict) or not isinstance(block.get("type"), str):
            raise Malformed(f"{key} must be text, or a list of blocks that each have a type", holder)
        if block["type"] == "text" and not isinstance(block.get("text"), str):
            raise Malformed("a text block has no text", block)
    return list(content)


def text_in(holder: Json, key: str = "content") -> str:
    return text_of(blocks_of(holder, key), "\n\n")


def _is_preamble(block: Json, message: list[Json]) -> bool:
    return bool(block["text"].startswith(REMINDER)) and block is not message[-1]


def _bare(value: Json) -> Json:
    """Without the nulls that SDKs dump, or the marks for the cache, of which a request may have only a few."""
    return {key: item for key, item in value.items() if item is not None and key != "cache_control"}
