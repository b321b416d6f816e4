"""Joins requests, and their replies where those are known, into conversations, by the messages that they share.

It keeps a small `_Place` for each recent request and none of the messages, so its memory is bounded. Each request is
read once.
"""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, TypeVar

from thinkchain_tui.core.journal.records import Entry, Expense, Import, Json, Notice, Options, Record, Reply, Usage
from thinkchain_tui.core.request.blocks import sendable
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.workbench.importing.builder import Builder, Progress, blocks_of, skipped_sentence, text_in
from thinkchain_tui.workbench.importing.prefixes import NOTHING, calls_digest, digest_of, prefix_digests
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
MOST_TOOL_LISTS = 64
EDITED = "Earlier messages were changed before this step. They are shown, and sampled, as they were first sent."


class Sink(Protocol):
    """Where one conversation's entries go. A list will do."""

    def extend(self, entries: Iterable[Entry], /) -> None: ...


S = TypeVar("S", bound=Sink)


@dataclass(slots=True)
class _Conversation(Generic[S]):
    sink: S
    told: set[str] = field(default_factory=set)
    """What a notice has said already."""


@dataclass(slots=True)
class _Place(Generic[S]):
    """How far a conversation has come after one request, from where a later request can go on."""

    conversation: _Conversation[S]
    entry_id: str | None
    digest: bytes
    options: Options
    setup: Setup
    """The request's own, like `options`."""
    saved_setup: Setup = field(default_factory=Setup)
    """As the replies that are saved so far leave it."""
    progress: Progress = field(default_factory=Progress)
    has_reply: bool = False
    is_opening: bool = False
    """It holds a first request and no reply, which many conversations may share."""
    is_continued: bool = False


class Joiner(Generic[S]):
    """Gives each conversation's entries to a sink of its own, as soon as they are known."""

    def __init__(self, source: str, new_sink: Callable[[], S], *, watched: bool = False) -> None:
        self._source, self._new_sink, self._watched = source, new_sink, watched
        self._places: OrderedDict[bytes, list[_Place[S]]] = OrderedDict()
        self._tool_lists: OrderedDict[bytes, Builder] = OrderedDict()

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

    def begin(self, request: Json, now: float, betas: Sequence[str] = ()) -> "OpenStep[S]":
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
            place = replace(before, has_reply=False, is_continued=False)
            place.is_opening = before.is_opening and shared == len(messages)
            entries = builder.entries
        else:
            place = _Place(_Conversation(self._new_sink()), None, NOTHING, options, setup, is_opening=True)
            root = Import(self._source, setup.system, tuple(setup.tools.values()), options, self._watched)
            entries = [Entry.new(root, now), *builder.entries]
        step = OpenStep(place, self._remember)
        step.take_history(entries, options, setup, earlier=before)
        step.tell_once(now, builder.skipped, is_edited=is_edited)
        place.digest, place.progress = digests[-1], builder.progress
        return step

    def _thread_of(self, request: Json) -> _Place[S] | None:
        """The place that a request names, if it continues a thread which the server holds."""
        match request.get("thread"):
            case {"type": "continue", "previous_message_id": str(message_id)}:
                return next(reversed(self._places.get(_message_key(message_id), [])), None)
        return None

    def _setup_of(self, request: Json, thread: _Place[S] | None) -> Builder:
        builder = Builder()
        if thread:
            builder.system, builder.tools = thread.setup.system, dict(thread.setup.tools)
            return builder
        key = digest_of(request.get("tools"))
        if (checked := self._tool_lists.pop(key, None)) is None:  # to check schemas is slow
            read_tools(request, checked := Builder())
        self._tool_lists[key] = checked
        if len(self._tool_lists) > MOST_TOOL_LISTS:
            self._tool_lists.popitem(last=False)
        builder.system, builder.tools = text_in(request, "system"), dict(checked.tools)
        builder.skipped.update(checked.skipped)
        return builder

    def _find(self, messages: list[Json], digests: list[bytes], setup: Setup) -> tuple[int, _Place[S], bool] | None:
        """How many of the messages are known, the place after them, and whether earlier ones have been changed."""
        for count in range(len(messages), 0, -1):
            is_whole, last = count == len(messages), messages[count - 1]
            alike = [each for each in self._places.get(digests[count], ()) if _can_go_on(each, setup, is_whole)]
            if is_edited := not alike and role_of(last) == "assistant":
                same_calls = self._places.get(calls_digest(blocks_of(last)) or NOTHING, ())
                alike = [each for each in same_calls if not each.is_continued]
            if alike:
                place = min(alike, key=lambda each: (each.is_continued, each.setup != setup))
                return None if _is_side_call(place.setup, setup) else (count, place, is_edited)
        return None

    def _remember(self, key: bytes, place: _Place[S]) -> None:
        alike = [each for each in self._places.pop(key, ()) if not each.is_continued]
        self._places[key] = [*alike[-MOST_ALIKE:], place]
        if len(self._places) > MOST_KEYS:
            self._places.popitem(last=False)


class OpenStep(Generic[S]):
    """A request that is saved, and whose outcome is still to come."""

    def __init__(self, place: _Place[S], remember: Callable[[bytes, _Place[S]], None]) -> None:
        self._place, self._remember = place, remember

    @property
    def sink(self) -> S:
        return self._place.conversation.sink

    @property
    def options(self) -> Options:
        return self._place.options

    @property
    def setup(self) -> Setup:
        return self._place.setup

    @property
    def parent(self) -> str | None:
        """The entry that the reply will follow."""
        return self._place.entry_id

    def finish(self, reply: Reply, message_id: str = "") -> None:
        place, builder = self._place, Builder()
        builder.now, builder.progress = reply.ended, place.progress
        builder.reply(replace(reply, options=place.options))
        self._save(builder.entries)
        place.digest = prefix_digests([{"role": "assistant", "content": list(reply.content)}], place.digest)[-1]
        place.has_reply, place.is_opening = True, False
        for key in (place.digest, calls_digest(reply.content), message_id and _message_key(message_id)):
            if key:
                self._remember(key, place)

    def fail(self, reason: str, now: float, usage: Usage | None = None) -> None:
        spent: list[Record] = [Expense(usage)] if usage and (usage.prompt or usage.output) else []
        self._save([Entry.new(record, now) for record in (*spent, Notice("error", reason))])
        self.leave_unanswered()

    def leave_unanswered(self) -> None:
        """The request may be sent again, or a later one may hold its reply."""
        self._remember(self._place.digest, self._place)

    def take_history(self, entries: list[Entry], options: Options, setup: Setup, earlier: _Place[S] | None) -> None:
        """Saves the request's new messages. The first may be the reply to the earlier request, under its setup."""
        if earlier and not earlier.has_reply:
            count = next((index + 1 for index, each in enumerate(entries) if isinstance(each.record, Reply)), 0)
            self._save(entries[:count])
            entries = entries[count:]
        self._place.options, self._place.setup = options, setup
        self._save(entries)

    def tell_once(self, now: float, skipped: Counter[str], *, is_edited: bool) -> None:
        """Says how the journal differs from the request, in each way that is new to this conversation."""
        told = self._place.conversation.told
        texts = [skipped_sentence(Counter({kind: count for kind, count in skipped.items() if kind not in told}))]
        texts += [EDITED] if is_edited and EDITED not in told else []
        told.update(skipped, texts[1:])
        self._save([Entry.new(Notice("info", text), now) for text in texts if text])

    def _save(self, entries: Sequence[Entry]) -> None:
        place, linked = self._place, []
        for entry in entries:
            if isinstance(record := entry.record, Reply):
                change = place.saved_setup.change_to(place.setup)
                place.saved_setup = place.setup if sendable(record) else place.saved_setup
                record = replace(record, options=place.options, change=change, imported=True)
            linked.append(replace(entry, parent=place.entry_id, record=record))
            place.entry_id = entry.id
        if linked:
            self.sink.extend(linked)


def _can_go_on(place: _Place[S], setup: Setup, is_sent_again: bool) -> bool:
    """A first request belongs to one conversation, and under another system prompt it is another request."""
    return not place.is_opening or not (place.is_continued or (is_sent_again and place.setup != setup))


def _is_side_call(before: Setup, now: Setup) -> bool:
    """A request for a title or a summary may repeat the conversation, with its own system prompt and no tools."""
    return bool(before.tools) and not now.tools and before.system != now.system


def _message_key(message_id: str) -> bytes:
    return digest_of(["message", message_id])
