"""What a front end holds: the shared machinery, and the conversation that is open on it."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from thinkchain_tui.claude.service import Backend
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import Alert, BranchChanged, Emit, Ending
from thinkchain_tui.core.journal.records import (
    Analysis,
    Edit,
    FileChange,
    Import,
    Json,
    Notice,
    Options,
    Prompt,
    Record,
    Reply,
    Result,
    Undo,
    usage_of,
)
from thinkchain_tui.core.loop.agent_loop import close_calls
from thinkchain_tui.core.loop.compaction import compact
from thinkchain_tui.core.loop.side_threads import ScratchThread
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.catalogue import copies_of
from thinkchain_tui.store.checkpoints import Checkpoints, content_mark, fingerprint
from thinkchain_tui.workbench.attachments import unattached
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.prompts import typed_prompt
from thinkchain_tui.workbench.reopening.identity import run_behind
from thinkchain_tui.workbench.shared import Shared

if TYPE_CHECKING:  # what runs a turn is imported where it is used, so that the first screen need not wait for it
    from thinkchain_tui.toolbox.calls.permissions import Caller
    from thinkchain_tui.toolbox.registry import Registry
    from thinkchain_tui.toolbox.tool import Tool
    from thinkchain_tui.toolbox.toolset import Toolset
    from thinkchain_tui.workbench.reopening.reopened_run import ReopenedRun
    from thinkchain_tui.workbench.run import Run
    from thinkchain_tui.workbench.watching.agent import WatchedAgent

NEARLY_FULL = 0.8
LEFT_TO_THE_AGENT = "Not run: only the agent runs its tools."


class Workbench:
    """Turns what the user asks of the open conversation into runs."""

    def __init__(self, paths: Paths, launch: Launch, backend: Callable[[], Backend] | None = None) -> None:
        self.shared = shared = Shared(paths, launch, backend)
        self.paths, self.launch = paths, launch
        self.emit, self.listen = shared.emit, shared.listen
        self.attached: list[Json] = []
        """Attachments that go with the next prompt."""
        self.breakpoints: set[str] = set()
        """The tools whose calls pause for the user."""
        self.descriptions: dict[str, str] = {}
        """By `tool` or `tool.parameter`, the user's own words for tools that were imported or watched."""
        self.agent: WatchedAgent | None = None
        self.reopened: ReopenedRun | None = None
        """If the conversation is a run of an evaluation, or a copy of one."""
        self._closing: set[asyncio.Task[None]] = set()
        self._enter(self._load(launch.resume))
        self._announce_run()

    async def __aenter__(self) -> Self:
        """Start, and wait for every tool and server, as a command must before it begins."""
        try:
            await self.shared.load()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self.agent:
            await self.agent.close()
        await self.conversation.close()
        self._leave_run()
        await asyncio.gather(*self._closing)
        await self.shared.close()

    @property
    def settings(self) -> Settings:
        return self.shared.settings

    @property
    def tools(self) -> Registry:
        """The project's tools, and those that came with the conversation if it was imported."""
        if self.imported:
            return self.imported.tools(self.imported.sent())
        if self.reopened:
            return self.reopened.tools(self.shared.tools)
        return replace(self.shared.tools, sources=()) if self.awaits_agent else self.shared.tools

    @property
    def thinks_first(self) -> bool:
        return (self.tools.settings() if self.reopened else self.settings).think_first

    @property
    def is_watched(self) -> bool:
        """Whether the open conversation is an agent's."""
        return bool(self.imported and self.imported.record.watched)

    @property
    def awaits_agent(self) -> bool:
        """Whether the panes are kept empty for an agent's next conversation."""
        return bool(self.agent and not self.conversation.tree.entries)

    def is_rewordable(self, tool: Tool) -> bool:
        """Whether its definition came with the conversation, and so takes its words from `descriptions`."""
        return self.imported is not None and self.imported.gave(tool)

    def options(self) -> tuple[Options, str]:
        """What the conversation's next request would use, and any sentence on that for the user."""
        if self.imported is None:
            return self.shared.options(self.tools.settings() if self.reopened else None)
        ours, note = self.shared.options(self.tools.settings())
        return self.imported.options(self.imported.sent(), ours), note

    @property
    def toolset(self) -> Toolset:
        """The tools that have loaded so far, for drawing. Work asks `tools.current()`."""
        return self.tools.loaded

    def run(self, reply_id: str | None = None) -> Run:
        """A run that goes on from the end of the conversation, within what is left of its spending cap.

        In an imported conversation it has the model, prompt and tools of the step with that reply, or of the last.
        In a run of an evaluation it has that run's variant, mocks and sandbox.
        """
        run = self._project_run(reply_id)
        if self.reopened is None:
            return run
        if self.imported is None:
            tools = self.reopened.tools(run.tools)
            run = replace(run, read_settings=tools.settings, overlay=tools.overlay)
        return self.reopened.applied_to(run)

    def side_run(self, caller: Caller, listener: Emit = lambda event: None) -> Run:
        """A run that leaves nothing in the conversation but its cost."""
        run = self._project_run() if caller == "app" else self.run()  # a replayed case brings its own sandbox
        thread = ScratchThread(listener, self._keep_expense)
        return replace(run, thread=thread, caller=caller, breakpoints=(), checkpoints=None)

    def send(self, text: str, attached: Sequence[Json] = ()) -> asyncio.Task[Ending]:
        """Begin a turn. If this raises, nothing was saved and the front end still holds the draft."""
        self.conversation.require_idle()
        return self._begin_turn(self._typed_prompt(text, [*self.attached, *attached]))

    async def send_in_background(self, text: str) -> None:
        """Begin a turn as `send` does, but read and scale the files that the text names in a thread."""
        if "@" not in text:
            self.send(text)
            return
        read = partial(asyncio.to_thread, self._typed_prompt, text, list(self.attached))
        self._begin_turn(await self.conversation.hold("attaching", read, is_stoppable=True))

    async def released(self) -> None:
        """Wait out any hold, so that a command typed during one acts on what comes of it."""
        while held := self.conversation.held:
            await held.wait()

    def go_on(self) -> asyncio.Task[Ending]:
        """Pick up a turn that was stopped, with no new prompt."""
        if not self.conversation.history.awaits_reply:
            raise UserError("There is no unfinished turn to continue.")
        has_begun = any(isinstance(entry.record, Analysis | Reply) for entry in self.conversation.tree.last_turn)
        think_first = self.thinks_first and not has_begun
        return self.conversation.start("answering", lambda: self.answer(think_first=think_first))

    async def answer(self, *, think_first: bool, run: Run | None = None) -> None:
        """Run the loop from the end of the current branch. It is work for `conversation.start`."""
        run = run or self.run()
        if self.is_watched:  # the loop is the agent's, so one step is all that can be asked
            await run.answer(until=lambda reply: reply.stop_reason != "pause_turn")
            close_calls(self.conversation, "skipped", LEFT_TO_THE_AGENT)
            return
        if think_first:
            try:
                await run.think_first()
            except UserError as error:
                raise UserError(f"{error} /continue tries again; /think-first skips it.") from error
        await run.answer()
        if (share := self.context_share()) and share >= NEARLY_FULL:
            self.conversation.save(Notice("warning", f"The context is {share:.0%} full. /compact makes room."))

    def context_share(self) -> float | None:
        context = self.options()[0].context
        return self.conversation.transcript.context_tokens / context if context else None

    def compact(self, focus: str = "") -> asyncio.Task[Ending]:
        run = self.run()
        run.budget.check()
        return self.conversation.start("compacting", lambda: compact(run.model, self.conversation, focus))

    @contextlib.contextmanager
    def undoable(self, contents: Mapping[Path, bytes]) -> Iterator[None]:
        """Around the app's own writing of these contents. The way back is saved first, so it survives a kill."""
        conversation, checkpoints = self.conversation, self._checkpoints()
        before = {path: checkpoints.keep(path) for path in contents}
        changes = (FileChange(str(path), before[path], content_mark(contents[path])) for path in contents)
        conversation.save(Edit(tuple(changes)))
        edit = str(conversation.tree.head)
        try:
            yield
        except BaseException:
            if all(fingerprint(path) == before[path] for path in contents):
                conversation.save(Undo(edit, ()))
            raise

    async def undo(self) -> None:
        async def restore() -> None:
            undone = await asyncio.to_thread(self._checkpoints().undo, list(self.conversation.tree.branch))
            self.conversation.save(Undo(undone.turn, tuple(self.paths.short(Path(path)) for path in undone.paths)))

        await self.conversation.hold("undoing", restore, is_stoppable=False)

    def new_conversation(self) -> None:
        self.conversation.require_idle()
        self._switch_to(self._load(None))

    async def open_conversation(self, conversation_id: str, *, quietly: bool = False) -> None:
        """Switch to a saved conversation, which is read in a thread. If `quietly`, the caller shows a run's note."""
        if self.agent and (whole := self.shared.catalogue.find(conversation_id).stem) in self.agent.conversations:
            self.open_watched(whole)
            return

        def load() -> Conversation | None:
            is_open = self.shared.catalogue.find(conversation_id).stem == self.conversation.journal.id
            return None if is_open else self._load(conversation_id)

        if loaded := await self.conversation.hold("opening", partial(asyncio.to_thread, load), is_stoppable=False):
            self._switch_to(loaded)
            if not quietly:
                self._announce_run()

    def watch_agent(self, command: Sequence[str]) -> WatchedAgent:
        """It is not yet started."""
        from thinkchain_tui.workbench.watching.agent import WatchedAgent

        self.agent = WatchedAgent(self.shared, command, lambda: self.conversation)
        return self.agent

    def open_watched(self, conversation_id: str) -> None:
        """Switch to a conversation of the agent's. It is read at once, since the agent may add to it at any time."""
        if self.agent and conversation_id != self.conversation.journal.id:
            self.conversation.require_idle()
            self._switch_to(self.agent.recorder.load(conversation_id))

    @contextlib.contextmanager
    def unmoved(self) -> Iterator[None]:
        """Around a wait, for work that only makes sense if the conversation is afterwards as it was, and idle."""
        self.conversation.require_idle()
        conversation, head = self.conversation, self.conversation.tree.head
        yield
        if self.conversation is not conversation or (conversation.tree.head != head and not self.is_watched):
            raise UserError("The conversation changed meanwhile, so nothing was sent. Try it again.")
        conversation.require_idle()

    async def call(self, name: str, arguments: Json, listener: Emit = lambda event: None) -> Result:
        """Run a tool by hand, outside the conversation."""
        return await self.side_run("hand", listener).call(name, arguments)

    def _project_run(self, reply_id: str | None = None) -> Run:
        from thinkchain_tui.workbench.run import Run

        run = Run.of(self.shared, self.conversation)
        if imported := self.imported:
            sent = imported.sent(reply_id)
            tools, models = imported.tools(sent), partial(imported.model, sent)
            run = replace(run, read_settings=tools.settings, sources=tools.sources, models=models)
        return replace(run, breakpoints=self.breakpoints, checkpoints=self._checkpoints())

    def _typed_prompt(self, text: str, attached: Sequence[Json]) -> Prompt:
        prompt = typed_prompt(self.shared, text, attached, context=self.options()[0].context)
        for name in unattached(text, self.paths.project):
            self.emit(Alert("warning", f"@{name} is not a file, so nothing was attached for it."))
        return prompt

    def _begin_turn(self, prompt: Prompt) -> asyncio.Task[Ending]:
        self.conversation.save(prompt)
        self.attached = []
        for warning in self.shared.servers.connecting_warnings():
            self.emit(Alert("warning", warning))
        return self.conversation.start("answering", lambda: self.answer(think_first=self.thinks_first))

    def _checkpoints(self) -> Checkpoints:
        return Checkpoints(copies_of(self.conversation.journal.path))

    def _keep_expense(self, record: Record) -> None:
        if usage := usage_of(record):
            self.conversation.charge(usage)

    def _load(self, conversation_id: str | None) -> Conversation:
        journal, contents = self.shared.catalogue.open(conversation_id)
        if contents.warning:
            self.emit(Alert("warning", contents.warning))
        return Conversation(journal, self.emit, contents.entries)

    def _enter(self, conversation: Conversation) -> None:
        root = next((entry.record for entry in conversation.tree.entries.values()), None)
        self.conversation = conversation
        self.imported: ImportedSetup | None = None
        if isinstance(root, Import):
            from thinkchain_tui.workbench.importing.setup import ImportedSetup

            self.imported = ImportedSetup(root, conversation.tree, self.shared, self.descriptions)
        self._leave_run()
        if run_id := run_behind(conversation.journal.id):
            from thinkchain_tui.workbench.reopening.reopened_run import ReopenedRun

            self.reopened = ReopenedRun(run_id, conversation.tree, self.shared)

    def _announce_run(self) -> None:
        if self.reopened:
            self.emit(Alert("warning", self.reopened.note))

    def _leave_run(self) -> None:
        if self.reopened:
            self._closing.add(closing := asyncio.create_task(self.reopened.close()))
            closing.add_done_callback(self._closing.discard)
            self.reopened = None

    def _switch_to(self, conversation: Conversation) -> None:
        previous = self.conversation
        self._enter(conversation)
        previous.journal.close()
        self.attached = []
        self.emit(BranchChanged())
