"""Saves an agent's conversations as they happen, and keeps the one that is open up to date."""

import contextlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from thinkchain_tui.claude.endpoint.requests import AgentRequest
from thinkchain_tui.config.redaction import secret_values
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import CallUpdated, Event, StepAbandoned, StepStarted, WatchChanged
from thinkchain_tui.core.journal.codec import decode, encode
from thinkchain_tui.core.journal.records import Entry, Import, Json, Options, Prompt, Reply, Usage, usage_of
from thinkchain_tui.core.request.blocks import calls_in, text_of
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import JournalFile, read_journal
from thinkchain_tui.workbench.importing.document import Malformed
from thinkchain_tui.workbench.importing.joiner import JoinedStep, Joiner
from thinkchain_tui.workbench.importing.requests import require_shallow
from thinkchain_tui.workbench.shared import Shared
from thinkchain_tui.workbench.watching.following import FollowedConversation

TITLE_LENGTH = 120


@dataclass(slots=True, eq=False)
class WatchedConversation:
    """One conversation of the agent's. Unless it is open, only what a list shows of it is held in memory."""

    journal: JournalFile
    save: Callable[["WatchedConversation", Iterable[Entry]], None]
    head: str = ""
    """The id of its latest entry."""
    title: str = ""
    model: str = ""
    has_tools: bool = False
    steps: int = 0
    usage: Usage = field(default_factory=Usage)
    latest: str = ""
    """The tools that the last reply called, or else its first line."""
    awaits_results: bool = False
    has_failed: bool = False
    streaming: "_LiveStep | None" = None

    @property
    def id(self) -> str:
        return self.journal.id

    @property
    def is_active(self) -> bool:
        return bool(self.streaming) or self.awaits_results

    def extend(self, entries: Iterable[Entry]) -> None:
        self.save(self, entries)

    def note(self, entry: Entry) -> None:
        self.head = entry.id
        self.usage += usage_of(entry.record) or Usage()
        match entry.record:
            case Import(tools=tools):
                self.has_tools = bool(tools)
            case Prompt(text):
                self.title = self.title or one_line(text, TITLE_LENGTH)
            case Reply() as reply:
                called = [call["name"] for call in calls_in(reply)]
                self.steps, self.awaits_results = self.steps + 1, bool(called)
                first_line = text_of(reply.content).strip().partition("\n")[0]
                self.latest = one_line(", ".join(called) or first_line, TITLE_LENGTH)


class Recorder:
    def __init__(self, shared: Shared, source: str, opened: Callable[[], Conversation | None]) -> None:
        self.conversations: dict[str, WatchedConversation] = {}
        """By id, oldest first."""
        self.requests = 0
        self._shared = shared
        self._joiner = Joiner(source, self._new_conversation, watched=True)
        self._open_conversation = opened

    def observe(self, request: AgentRequest, body: Json) -> "_LiveStep | None":
        self.requests += 1
        self._shared.environment.redactor.add(secret_values(request.credentials))  # a tool's result may repeat one
        try:
            require_shallow(body)
            step = _LiveStep(self._joiner.begin(body, request.received, request.betas), self)
        except Malformed as error:
            self._shared.warn_once(f"A request was passed on, but could not be recorded: {error}.")
            return None
        step.begin(request.received)
        return step

    def load(self, conversation_id: str) -> FollowedConversation:
        """One of the agent's, as far as it has come. It must be made the open one before the next `await`."""
        watched = self.conversations[conversation_id]
        entries = read_journal(watched.journal.path).entries
        conversation = FollowedConversation(watched.journal, self._shared.emit, entries, agents_head=watched.head)
        if not watched.is_active:
            conversation.close_calls()
        elif conversation.shows_the_agent:
            for event in watched.streaming.events if watched.streaming else _calls_running(conversation):
                conversation.transcript.apply(event)
        return conversation

    def show_calls(self, watched: WatchedConversation) -> None:
        if conversation := self._opened(watched):
            for event in _calls_running(conversation):
                self.emit(watched, event)

    def emit(self, watched: WatchedConversation, event: Event) -> None:
        if (conversation := self._opened(watched)) and conversation.shows_the_agent:
            conversation.emit(event)

    def changed(self) -> None:
        self._shared.emit(WatchChanged())

    def agent_ended(self) -> None:
        """No result will come now for a call that has none."""
        for watched in self.conversations.values():
            watched.awaits_results = False
            if conversation := self._opened(watched):
                conversation.close_calls()
        self.changed()

    def _opened(self, watched: WatchedConversation) -> FollowedConversation | None:
        opened = self._open_conversation()
        return opened if isinstance(opened, FollowedConversation) and opened.journal is watched.journal else None

    def _new_conversation(self) -> WatchedConversation:
        paths = self._shared.paths
        watched = WatchedConversation(JournalFile.new(paths.conversations, paths.project), self._save)
        self.conversations[watched.id] = watched
        return watched

    def _save(self, watched: WatchedConversation, entries: Iterable[Entry]) -> None:
        entries = list(map(decode, self._shared.redacted(list(map(encode, entries)))))
        conversation = self._opened(watched)
        for entry in entries:
            watched.note(entry)
            if conversation:
                conversation.adopt(entry)
        if not conversation:
            with contextlib.closing(watched.journal) as journal:  # or every conversation would hold a file open
                try:
                    journal.extend(entries)
                except UserError as error:
                    self._shared.warn_once(str(error))


def _calls_running(conversation: Conversation) -> list[Event]:
    """The agent runs the last reply's calls from that reply until its next request."""
    since = conversation.tree.branch[-1].time
    return [CallUpdated(call["id"], "running", since) for call in conversation.history.open_calls]


class _LiveStep:
    """A request whose reply is on its way to the agent."""

    def __init__(self, step: JoinedStep[WatchedConversation], recorder: Recorder) -> None:
        self.events: list[Event] = []
        """So far, for a conversation that is opened in the middle of the reply."""
        self._step, self._watched, self._recorder = step, step.sink, recorder

    @property
    def options(self) -> Options:
        return self._step.options

    def begin(self, started: float) -> None:
        watched = self._watched
        watched.streaming, watched.model = self, self.options.model
        watched.awaits_results = watched.has_failed = False
        self.emit(StepStarted(self.options, started))
        self._recorder.changed()

    def emit(self, event: Event) -> None:
        if self._watched.streaming is self:  # of two at once in one conversation, the panes show the later
            self.events.append(event)
            self._recorder.emit(self._watched, event)

    def finish(self, reply: Reply, message_id: str) -> None:
        self._step.finish(reply, message_id)
        self._recorder.show_calls(self._watched)
        self._end()

    def fail(self, reason: str, usage: Usage) -> None:
        self.emit(StepAbandoned())
        self._step.fail(reason, time.time(), usage)
        self._watched.has_failed, self._watched.latest = True, one_line(reason, TITLE_LENGTH)
        self._end()

    def _end(self) -> None:
        if self._watched.streaming is self:
            self._watched.streaming = None
        self._recorder.changed()
