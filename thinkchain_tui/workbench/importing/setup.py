"""What an imported or watched conversation changes in the runs that go on from it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from thinkchain_tui.claude.models import claude_name, describe, retirement
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.journal.records import Entry, Import, Json, Options, Reply
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.loop.ports import Model
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.blocks import calls_in
from thinkchain_tui.core.request.descriptions import described
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.tool import AGENT, DEFINITION, Tool
from thinkchain_tui.workbench.chosen_settings import ChosenSettings
from thinkchain_tui.workbench.importing.imported_tools import ImportedTools
from thinkchain_tui.workbench.shared import Shared

OF_ITS_MODEL = ("temperature", "top_p", "top_k", "context_management")
"""Fields that another model, or other thinking, may refuse."""


@dataclass(frozen=True, slots=True)
class Sent:
    """What one step was asked with, where it was held."""

    options: Options | None
    setup: Setup
    called: frozenset[str] = frozenset()
    """The tools that were called so far, which a transcript does not define."""


class ImportedSetup:
    """Gives a run the model, the system prompt and the tools that a step had where it was held."""

    def __init__(self, record: Import, tree: Tree, shared: Shared, descriptions: Mapping[str, str]) -> None:
        self.record, self._tree, self._shared = record, tree, shared
        self._descriptions = descriptions
        self._chosen = ChosenSettings(shared)
        self._latest: tuple[str | None, Sent] | None = None

    def sent(self, reply_id: str | None = None) -> Sent:
        """For that reply, or else for the latest. One of our own is judged by the reply whose place it took."""
        if reply_id is None:
            if self._latest is None or self._latest[0] != self._tree.head:  # the screen asks at every frame
                self._latest = self._tree.head, self._along(self._tree.branch)
            return self._latest[1]
        *path, reply = self._tree.path_to(reply_id)
        rivals = (each for each in self._tree.entries.values() if each.parent == reply.parent)
        return self._along([*path, next(filter(_is_imported, (reply, *rivals)), reply)])

    def tools(self, sent: Sent) -> Registry:
        project = self._shared.tools
        source = ImportedTools(
            project,
            specs=[described(spec, self._descriptions) for spec in sent.setup.tools.values()],
            names={*sent.setup.tools, *sent.called},
            is_watched=self.record.watched,
        )
        return replace(project, sources=[source], settings=lambda: self._settings(sent))

    def gave(self, tool: Tool) -> bool:
        return tool.source == AGENT or (tool.source == DEFINITION and tool.path is None)

    def model(self, sent: Sent, settings: Callable[[], Settings]) -> Model:
        model = self._shared.service.model(settings)
        if settings().system_prompt != self._settings(sent).system_prompt:  # a separate call, which a tool asked for
            return model
        return _AsSent(model, lambda ours: self.options(sent, ours))

    def options(self, sent: Sent, ours: Options) -> Options:
        """Ours, which say what the model accepts, with all of the step's own that the user has not changed."""
        if not (theirs := sent.options) or not (theirs.max_tokens or theirs.thinking or theirs.extras):
            return ours
        if ours.model != self._shared.service.connection.model_id(theirs.model) or "thinking" in self._chosen:
            return replace(ours, extras=self._carried_over(theirs.extras, ours))
        return replace(
            ours,
            max_tokens=(0 if "max_output_tokens" in self._chosen else theirs.max_tokens) or ours.max_tokens,
            thinking=theirs.thinking,
            effort=theirs.effort,
            betas=theirs.betas,
            extras=theirs.extras,
        )

    def _carried_over(self, extras: Json, ours: Options) -> Json:
        """The step's fields that still hold under another model, or other thinking."""
        kept = {key: value for key, value in extras.items() if key not in OF_ITS_MODEL}
        if dropped := ", ".join(key for key in extras if key not in kept):
            self._shared.warn_once(f"This step is asked without its {dropped}, since its model or thinking differs.")
        can_force = describe(ours.model).takes_forced_calls and (ours.thinking or {}).get("type") != "enabled"
        match kept:
            case {"tool_choice": {"type": "any" | "tool"}, **others} if not can_force:
                self._shared.warn_once(
                    f"This step forced a tool call. {ours.model} refuses that, so it chooses freely."
                )
                return others
        return kept

    def _along(self, path: Sequence[Entry]) -> Sent:
        record = self.record
        first = Setup(record.system or "", {spec.name: spec for spec in record.tools})
        sent, setup = Sent(record.options, first), Setup()
        called: set[str] = set()
        for entry in path:
            if isinstance(reply := entry.record, Reply):
                setup = setup.after(reply.change)
                sent = Sent(reply.options, setup) if reply.imported else sent
                called.update(call["name"] for call in calls_in(reply) if reply.imported)
        return replace(sent, called=frozenset(called))

    def _settings(self, sent: Sent) -> Settings:
        """The user's settings, with the step's model and system prompt, and only those built-in tools that it has."""
        own = replace(self._shared.settings, model=self._model_name(sent))
        if self.record.system is None:
            return own
        if self.record.watched:  # nothing of ours is added to the agent's request
            own = replace(own, think_first=False, defer=(), server_tools=(), guidance={})
        return replace(
            own,
            system_prompt=own.system_prompt if "system_prompt" in self._chosen else sent.setup.system,
            builtin_tools=False,
            tools=dict.fromkeys(sent.setup.tools, True) | own.tools,
        )

    def _model_name(self, sent: Sent) -> str:
        shared, theirs = self._shared, sent.options.model if sent.options else ""
        if not theirs or "model" in self._chosen:
            return shared.settings.model
        if self.record.watched or (claude_name(theirs) and not retirement(theirs)):
            return theirs
        if theirs != shared.settings.model:
            shared.warn_once(f"This conversation's model, {theirs}, is not available. Your own is used in its place.")
        return shared.settings.model


@dataclass(frozen=True, slots=True)
class _AsSent(WrapperModel):
    """A model under a step's own options. A forced call holds for one request, or the turn could never end."""

    adapt: Callable[[Options], Options]
    _was_asked: asyncio.Event = field(default_factory=asyncio.Event)

    async def options(self) -> Options:
        options = self.adapt(await self.wrapped.options())
        match options.extras:
            case {"tool_choice": {"type": "any" | "tool"}, **others} if self._was_asked.is_set():
                return replace(options, extras=others)
        return options

    async def handle(self, exchange: WrappedExchange) -> None:
        self._was_asked.set()
        await exchange.forward()


def _is_imported(entry: Entry) -> bool:
    return isinstance(entry.record, Reply) and entry.record.imported
