"""One piece of work with the model and the tools: a chat's turn, a retry, a sample, a served call or a whole task."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Analysis, Json, Notice, Prompt, Reply, Result
from thinkchain_tui.core.loop.agent_loop import Loop
from thinkchain_tui.core.loop.ports import Model, Thread
from thinkchain_tui.core.loop.side_threads import ScratchThread, SideThread
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.checkpoints import Checkpoints
from thinkchain_tui.toolbox.calls.approval import Approver
from thinkchain_tui.toolbox.calls.dispatch import Dispatcher, Mock
from thinkchain_tui.toolbox.calls.path_risks import PathRisks
from thinkchain_tui.toolbox.calls.permissions import Caller
from thinkchain_tui.toolbox.calls.running import RunningCall, Services
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.tool import Outcome, ToolSource
from thinkchain_tui.toolbox.toolset import Overlay
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.workbench.budget import Budget, MeteredModel
from thinkchain_tui.workbench.shared import Shared

THINKING_AGENT = "thinkingagent"
AGENT_STEPS = 12
Models = Callable[[Callable[[], Settings]], Model]
"""Gives the model that some settings ask for."""


class ThinkingFailed(UserError):
    """The thinking agent gave no analysis."""


class StepLimit(UserError):
    """The model had not finished when the run reached `max_steps`."""


@dataclass(frozen=True, slots=True)
class Run:
    """A run is a value. To vary one, replace a field: that touches no other run, and nothing that is shared."""

    shared: Shared
    thread: Thread
    """Where it reads its history and saves its records."""
    read_settings: Callable[[], Settings]
    """A chat follows the user's changes from step to step. Other runs keep the settings that they began with."""
    sources: Sequence[ToolSource]
    workspace: Workspace
    approver: Approver
    budget: Budget
    models: Models
    overlay: Overlay = field(default_factory=Overlay)
    caller: Caller = "model"
    mock: Mock | None = None
    before_request: Callable[[], None] = lambda: None
    """Raises UserError to end the turn, or a separate model call, before its next request."""
    breakpoints: Collection[str] = ()
    checkpoints: Checkpoints | None = None
    """Where files are copied for /undo, if they are."""

    @classmethod
    def of(cls, shared: Shared, conversation: Conversation) -> "Run":
        """A run in the project's folder, with the tools and settings in force and the user as its approver."""
        return cls(
            shared,
            conversation,
            read_settings=shared.tools.settings,
            sources=shared.tools.sources,
            workspace=shared.workspace,
            approver=shared.approver,
            budget=Budget(lambda: shared.settings.spending_cap, earlier=conversation.tree.spent),
            models=shared.service.model,
        )

    @property
    def settings(self) -> Settings:
        return self.read_settings()

    @property
    def tools(self) -> Registry:
        return replace(self.shared.tools, sources=self.sources, settings=self.read_settings, overlay=self.overlay)

    @property
    def model(self) -> Model:
        return MeteredModel(self.models(self.read_settings), self.budget)

    def with_settings(self, settings: Settings) -> "Run":
        return replace(self, read_settings=lambda: settings)

    async def answer(
        self, *, think_first: bool = False, model: Model | None = None, until: Callable[[Reply], bool] | None = None
    ) -> Reply:
        """Run the loop from the end of the thread. `model` replaces the run's own, though not for separate calls."""
        if think_first:
            await self.think_first()
        return await Loop(model or self.model, self._dispatcher(), self.thread, self._before_step, until).run()

    async def call(self, name: str, arguments: Json) -> Result:
        """Make a call that no model asked for. Its result is returned, and not saved."""
        thread = ScratchThread(self.thread.emit, self.thread.save, self.thread.history)
        await self._dispatcher().run({"id": os.urandom(6).hex(), "name": name, "input": arguments}, thread)
        assert thread.result
        return thread.result

    async def think_first(self) -> None:
        """Add the thinking agent's analysis to the turn."""

        def mock(name: str, arguments: Json) -> Outcome | None:
            """The agent itself always runs, but the tools that it calls stay mocked."""
            return self.mock(name, arguments) if self.mock and name != THINKING_AGENT else None

        result = await replace(self, caller="app", mock=mock, breakpoints=()).call(THINKING_AGENT, {})
        if result.is_error:
            raise ThinkingFailed(f"Thinking first failed: {text_of(result.content)}")
        self.thread.save(Analysis(result.call_id, text_of(result.content)))

    async def _consult(
        self, call: RunningCall, prompt: str, system: str, as_thinking: bool, max_tokens: int | None
    ) -> str:
        """Make a separate model call for a tool. It shares this run's cancellation, approver and budget."""
        if isinstance(call.thread, SideThread):
            raise UserError("A separate model call cannot make another.")
        if not prompt.strip():
            raise UserError("The prompt for a model call must not be empty.")
        settings, (prompt, system) = self.settings, self.shared.redacted([prompt, system])
        readers = [tool for tool in self.tools.loaded.switched_on if tool.read_only and not tool.thought_argument]
        only = [tool.name for tool in readers if as_thinking and settings.agent_tools and tool.name != call.tool.name]
        model = (as_thinking and settings.agent_model) or settings.model
        if max_tokens:  # thinking would use them up
            settings = replace(settings, thinking="off", max_output_tokens=min(max_tokens, settings.max_output_tokens))
        thread = SideThread(call.thread, call.id, as_thinking)
        overlay = replace(self.overlay, only=only, without_server=True)
        side = replace(self, thread=thread, overlay=overlay, caller="model")
        side = side.with_settings(replace(settings, model=model, system_prompt=system, max_steps=AGENT_STEPS))
        thread.save(Prompt(prompt))
        try:
            return text_of((await side.answer()).content)
        except UserError as error:
            is_long = isinstance(error, StepLimit)
            reason = f"The separate model call had not finished after {AGENT_STEPS} steps." if is_long else str(error)
            thread.save(Notice("error", reason))
            raise UserError(reason) from error

    def _dispatcher(self) -> Dispatcher:
        shared = self.shared
        risks = PathRisks(shared.paths, self.workspace, shared.toolbox.imported)
        services = Services(
            workspace=self.workspace,
            approver=self.approver,
            risks=risks,
            checkpoints=self.checkpoints,
            consult=self._consult,
            install=shared.toolbox.author.install,
            redacted=shared.redacted,
        )
        return Dispatcher(self.tools, services, self.caller, self.breakpoints, self.mock, shared.warn_once)

    def _before_step(self, taken: int) -> None:
        self.before_request()
        if taken >= self.settings.max_steps:
            raise StepLimit(
                f"Paused at the limit of {plural(taken, 'step')}. /continue goes on, and /config max_steps N raises it."
            )
