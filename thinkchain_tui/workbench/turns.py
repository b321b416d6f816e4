"""The work that a conversation can be set to do with the model, and the limits on it."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thinkchain_tui.claude.service import Service
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Analysis, Json, Notice, Prompt
from thinkchain_tui.core.loop.agent_loop import Loop
from thinkchain_tui.core.loop.ports import Offer, Thread
from thinkchain_tui.core.loop.side_threads import ScratchThread, SideThread
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.dispatch import Dispatcher
from thinkchain_tui.toolbox.calls.running import RunningCall
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.sources.folders import ToolFolders

THINKING_AGENT = "thinkingagent"
AGENT_STEPS = 12
NEARLY_FULL = 0.8


@dataclass(slots=True)
class ToolAccess:
    """The toolbox as a loop sees it: all of it, or for a side call only the tools named."""

    registry: Registry
    folders: ToolFolders
    dispatcher: Dispatcher
    only: Sequence[str] | None = None
    system: str | None = None
    _may_have_written: bool = False

    async def offer(self) -> Offer:
        if self._may_have_written:  # a tool file that was just written must not have to wait for the watcher
            self._may_have_written = False
            await self.folders.scan()
        await self.folders.settled()
        tools = [tool for tool in self.registry.switched_on if self.only is None or tool.name in self.only]
        return self.registry.offer(tools, self.system)

    def may_overlap(self, name: str) -> bool:
        tool = self.registry.tools.get(name)
        return bool(tool and tool.read_only)

    async def run(self, call: Json, thread: Thread) -> None:
        self._may_have_written |= not self.may_overlap(call["name"])
        await self.dispatcher.run(call, thread, only=self.only)


@dataclass(frozen=True, slots=True)
class Turns:
    service: Service
    settings: Callable[[], Settings]
    conversation: Callable[[], Conversation]
    tools: Callable[[], ToolAccess]

    async def answer(self, *, think_first: bool = False) -> None:
        """Run the loop from the end of the current branch."""
        conversation = self.conversation()
        if think_first:
            await self._think_first(conversation)
        await Loop(self.service.model(self.settings), self.tools(), conversation, self._before_step).run()
        if (share := self.context_share()) and share >= NEARLY_FULL:
            conversation.save(Notice("warning", f"The context is {share:.0%} full. /compact makes room."))

    async def consult(self, call: RunningCall, prompt: str, system: str, as_thinking: bool) -> str:
        """A separate model call for a tool. It shares the turn's cancellation, approvals and cost."""
        if isinstance(call.thread, SideThread):
            raise UserError("A separate model call cannot make another.")
        if not prompt.strip():
            raise UserError("The prompt for a model call must not be empty.")
        settings, tools = self.settings(), self.tools()
        if as_thinking and settings.agent_model:
            settings = dataclasses.replace(settings, model=settings.agent_model)
        readers = [tool for tool in tools.registry.switched_on if tool.read_only and not tool.thought_argument]
        tools.only = [tool.name for tool in readers if as_thinking and settings.agent_tools and tool != call.tool]
        prompt, tools.system = tools.dispatcher.storable([prompt, system])
        thread = SideThread(call.thread, call.id, as_thinking)
        thread.save(Prompt(prompt))
        try:
            reply = await Loop(self.service.model(lambda: settings), tools, thread, self._before_side_step).run()
        except UserError as error:
            thread.save(Notice("error", str(error)))
            raise
        return text_of(reply.content)

    def context_share(self) -> float | None:
        context = self.service.describe(self.settings().model).context
        return self.conversation().transcript.context_tokens / context if context else None

    def check_spending(self, more: float = 0.0) -> None:
        """Raises UserError if the cap forbids another request. `more` is what was spent but is not yet saved."""
        cap, spent = self.settings().spending_cap, self.conversation().tree.spent.cost
        if cap and spent is None:
            raise UserError("A model's price is unknown, so the spending cap cannot be kept. /config spending_cap 0")
        if cap and spent is not None and spent + more >= cap:
            raise UserError(
                f"Stopped at {dollars(spent + more)}: the spending cap is {dollars(cap)}. "
                "Raise it with /config spending_cap AMOUNT, then /continue."
            )

    async def _think_first(self, conversation: Conversation) -> None:
        tools = self.tools()
        await tools.folders.settled()
        thread = ScratchThread(conversation.emit, conversation.save, conversation.history)
        result = await tools.dispatcher.call(THINKING_AGENT, {}, "app", thread)
        if result.is_error:
            raise UserError(
                f"Thinking first failed: {text_of(result.content)} /continue tries again; /think-first skips it."
            )
        conversation.save(Analysis(result.call_id, text_of(result.content)))

    def _before_step(self, taken: int) -> None:
        self.check_spending()
        if taken >= self.settings().max_steps:
            raise UserError(
                f"Paused at the limit of {plural(taken, 'step')}. /continue goes on, and /config max_steps N raises it."
            )

    def _before_side_step(self, taken: int) -> None:
        self.check_spending()
        if taken >= AGENT_STEPS:
            raise UserError(f"The separate model call had not finished after {taken} steps.")
