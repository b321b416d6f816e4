"""Joins requests, and their replies where those are known, into conversations, by the messages that they share.

It keeps a small `JoinedStep` for each recent request and none of the messages, so its memory is bounded. Each request
is read once.
"""

import functools
import json
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, TypeVar

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Entry, Expense, Import, Json, Notice, Options, Record, Reply, Usage
from thinkchain_tui.core.request.blocks import sendable
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.workbench.importing.builder import Builder, Progress, blocks_of, skipped_sentence, text_in
from thinkchain_tui.workbench.importing.prefixes import NOTHING, calls_digest, prefix_digests
from thinkchain_tui.workbench.importing.requests import (
    count_unused_fields,
    messages_in,
    options_in,
    read_messages,
    read_tools,
    role_of,
    usage_in,
)

MOST_KEYS = 10_000
"""A request leaves up to three. One that goes on from a forgotten request begins a conversation, with its history."""
MOST_ALIKE = 256
EDITED = "Earlier messages were changed before this step. They are shown, and sampled, as they were first sent."


class Sink(Protocol):
    """Where one conversation's entries go. A list will do."""

    def extend(self, entries: Iterable[Entry], /) -> None: ...


S = TypeVar("S", bound=Sink)


@dataclass(slots=True)
class JoinedStep(Generic[S]):
    """One request, and how far its conversation has come with it. A later request can go on from there."""

    sink: S
    options: Options
    setup: Setup
    """The request's own, like `options`."""
    remember: Callable[[str, "JoinedStep[S]"], None]
    head: str | None = None
    """The id of the last entry."""
    digest: str = NOTHING
    saved_setup: Setup = field(default_factory=Setup)
    """As the replies that are saved so far leave it."""
    progress: Progress = field(default_factory=Progress)
    told: set[str] = field(default_factory=set)
    """What a notice has said already. The steps of a conversation share it."""
    has_reply: bool = False
    is_opening: bool = True
    """It is a first request with no reply, which many conversations may share."""
    is_continued: bool = False

    def finish(self, reply: Reply, message_id: str = "") -> None:
        builder = Builder()
        builder.now, builder.progress = reply.ended, self.progress
        builder.reply(reply)
        self._save(builder.entries)
        self.digest = prefix_digests([{"role": "assistant", "content": list(reply.content)}], self.digest)[-1]
        self.has_reply, self.is_opening = True, False
        for key in (self.digest, calls_digest(reply.content), message_id and digest(message_id=message_id)):
            if key:
                self.remember(key, self)

    def fail(self, reason: str, now: float, usage: Usage | None = None) -> None:
        spent: list[Record] = [Expense(usage)] if usage and usage.tokens else []
        self._save([Entry.new(record, now) for record in (*spent, Notice("error", reason))])
        self.leave_unanswered()

    def leave_unanswered(self) -> None:
        """The request may be sent again, or a later one may hold its reply."""
        self.remember(self.digest, self)

    def take_history(self, entries: list[Entry], options: Options, setup: Setup, *, awaits_reply: bool) -> None:
        """Saves the request's new messages. The first may be the reply to the earlier request, under its setup."""
        if awaits_reply:
            count = next((index + 1 for index, each in enumerate(entries) if isinstance(each.record, Reply)), 0)
            self._save(entries[:count])
            entries = entries[count:]
        self.options, self.setup = options, setup
        self._save(entries)

    def tell_once(self, now: float, skipped: Counter[str], *, is_edited: bool) -> None:
        """Says how the journal differs from the request, in each way that is new to this conversation."""
        texts = [skipped_sentence(Counter({kind: count for kind, count in skipped.items() if kind not in self.told}))]
        texts += [EDITED] if is_edited and EDITED not in self.told else []
        self.told.update(skipped, texts[1:])
        self._save([Entry.new(Notice("info", text), now) for text in texts if text])

    def _save(self, entries: Sequence[Entry]) -> None:
        linked = []
        for entry in entries:
            if isinstance(record := entry.record, Reply):
                change = self.saved_setup.change_to(self.setup)
                self.saved_setup = self.setup if sendable(record) else self.saved_setup
                record = replace(record, options=self.options, change=change, imported=True)
            linked.append(replace(entry, parent=self.head, record=record))
            self.head = entry.id
        if linked:
            self.sink.extend(linked)


class Joiner(Generic[S]):
    """Gives each conversation's entries to a sink of its own, as soon as they are known."""

    def __init__(self, source: str, new_sink: Callable[[], S], *, watched: bool = False) -> None:
        self._source, self._new_sink, self._watched = source, new_sink, watched
        self._steps: OrderedDict[str, list[JoinedStep[S]]] = OrderedDict()

    def add(self, request: Json, reply: Json | None = None, *, started: float, ended: float | None = None) -> S:
        """Takes a request body from a log, with the API's message if there is one. Raises Malformed."""
        step = self.begin(request, started)
        if reply is None:
            step.leave_unanswered()
            return step.sink
        content = Builder().said(blocks_of(reply))
        calls = any(block["type"] == "tool_use" for block in content)
        stop_reason = str(reply.get("stop_reason") or ("tool_use" if calls else "end_turn"))
        answer = Reply(step.options, content, stop_reason, started, ended or started, usage_in(reply))
        step.finish(answer, str(reply.get("id") or ""))
        return step.sink

    def begin(self, request: Json, now: float, betas: Sequence[str] = ()) -> JoinedStep[S]:
        """Saves what is new in a request. If it raises Malformed, nothing was saved."""
        messages, options, thread = messages_in(request), options_in(request, betas), self._thread_of(request)
        builder = self._setup_of(request, thread)
        sent = Setup(builder.system or "", dict(builder.tools))
        digests = prefix_digests(messages, thread.digest if thread else NOTHING)
        shared, before, is_edited = self._find(messages, digests, sent) or (0, thread, False)

        builder.progress.latest = now if thread else None
        for message in messages[:shared]:  # they are saved already, but may have changed the setup
            if role_of(message) == "system":
                builder.instructions(blocks_of(message))
            else:
                builder.progress.latest = now
        builder.now, builder.progress = now, before.progress.copy() if before else Progress()
        count_unused_fields(request, options, builder)
        read_messages(messages[shared:], builder, options)
        setup = Setup(builder.system or "", builder.tools)

        if before:
            before.is_continued = True
            setup = before.setup if setup == before.setup else setup  # one copy serves every step
            step = replace(before, has_reply=False, is_continued=False)
            step.is_opening = before.is_opening and shared == len(messages)
            entries = builder.entries
        else:
            step = JoinedStep(self._new_sink(), options, setup, remember=self._remember)
            root = Import(self._source, setup.system, tuple(setup.tools.values()), options, self._watched)
            entries = [Entry.new(root, now), *builder.entries]
        step.take_history(entries, options, setup, awaits_reply=before is not None and not before.has_reply)
        step.tell_once(now, builder.skipped, is_edited=is_edited)
        step.digest, step.progress = digests[-1], builder.progress
        return step

    def _thread_of(self, request: Json) -> JoinedStep[S] | None:
        """The step that a request names, if it continues a thread which the server holds."""
        match request.get("thread"):
            case {"type": "continue", "previous_message_id": str(message_id)}:
                return next(reversed(self._steps.get(digest(message_id=message_id), [])), None)
        return None

    def _setup_of(self, request: Json, thread: JoinedStep[S] | None) -> Builder:
        builder = Builder()
        if thread:
            builder.system, builder.tools = thread.setup.system, dict(thread.setup.tools)
            return builder
        checked = _checked_tools(json.dumps(request.get("tools")))
        builder.system, builder.tools = text_in(request, "system"), dict(checked.tools)
        builder.skipped.update(checked.skipped)
        return builder

    def _find(self, messages: list[Json], digests: list[str], setup: Setup) -> tuple[int, JoinedStep[S], bool] | None:
        """How many of the messages are known, the step after them, and whether earlier ones have been changed."""
        for count in range(len(messages), 0, -1):
            is_whole, last = count == len(messages), messages[count - 1]
            alike = [each for each in self._steps.get(digests[count], ()) if _can_go_on(each, setup, is_whole)]
            if is_edited := not alike and role_of(last) == "assistant":
                same_calls = self._steps.get(calls_digest(blocks_of(last)), ())
                alike = [each for each in same_calls if not each.is_continued]
            if alike:
                step = min(alike, key=lambda each: (each.is_continued, each.setup != setup))
                return None if _is_side_call(step.setup, setup) else (count, step, is_edited)
        return None

    def _remember(self, key: str, step: JoinedStep[S]) -> None:
        alike = [each for each in self._steps.pop(key, ()) if not each.is_continued]
        self._steps[key] = [*alike[-MOST_ALIKE:], step]
        if len(self._steps) > MOST_KEYS:
            self._steps.popitem(last=False)


@functools.lru_cache(maxsize=64)  # to check schemas is slow, and most requests repeat the same ones
def _checked_tools(as_json: str) -> Builder:
    read_tools({"tools": json.loads(as_json)}, builder := Builder())
    return builder


def _can_go_on(step: JoinedStep[S], setup: Setup, is_sent_again: bool) -> bool:
    """A first request belongs to one conversation, and under another system prompt it is another request."""
    return not step.is_opening or not (step.is_continued or (is_sent_again and step.setup != setup))


def _is_side_call(before: Setup, now: Setup) -> bool:
    """A request for a title or a summary may repeat the conversation, with its own system prompt and no tools."""
    return bool(before.tools) and not now.tools and before.system != now.system
