"""The full screen, as the handlers of commands see it. A dialog is imported when it first opens."""

import asyncio
import importlib
import pkgutil
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.commands.front_end import Accept, Choice, HelpEntry, LabWork, Page, PaneSelection
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Json, Result, ToolSpec
from thinkchain_tui.store.summaries import Summary
from thinkchain_tui.ui import screens
from thinkchain_tui.ui.screens.main import MainScreen

if TYPE_CHECKING:
    from thinkchain_tui.lab.cases.monitor import Monitor

SCREEN_HANDLERS = "thinkchain_tui.ui.actions"


class ScreenFrontEnd:
    has_screen = can_ask = True

    def __init__(self, screen: MainScreen) -> None:
        self._screen, self.bench = screen, screen.bench

    @property
    def monitor(self) -> "Monitor":
        return self._screen.monitor

    @property
    def selection(self) -> PaneSelection:
        return self._screen.selection

    def show(self, blocks: Sequence[Json]) -> None:
        if blocks:
            self._screen.grid.reveal("conversation")
            self._screen.conversation.add_note(blocks)

    def tell(self, text: str) -> None:
        self._screen.status.flash(text)

    async def read(self, title: str, pages: Mapping[str, Page], offered: Mapping[str, str] | None = None) -> str | None:
        return await screens.reader.Reader(title, pages, offered).ask(self._screen.app)

    async def watch(self, work: LabWork, task: asyncio.Task[Ending] | None) -> str | None:
        await asyncio.to_thread(importlib.import_module, f"{SCREEN_HANDLERS}.lab")  # slow enough to hold up the keys
        from thinkchain_tui.ui.actions.lab import watch

        return await watch(self._screen, work, task)

    async def show_help(self, about: str, groups: Mapping[str, Sequence[HelpEntry]], query: str) -> None:
        await screens.help.HelpDialog(about, groups, query).ask(self._screen.app)

    def show_branch(self) -> None:
        """The panes have already followed the move."""

    def clear(self) -> None:
        conversation = self.bench.conversation
        transcript = conversation.transcript
        self._screen.show_transcript(transcript.settled if conversation.activity else len(transcript.items))

    async def pick(
        self, title: str, choices: Sequence[Choice], listing: Sequence[Json], *, current: Hashable = None
    ) -> Hashable:
        return await screens.picker.Picker(title, choices, current=current).ask(self._screen.app)

    async def pick_conversation(self, saved: list[Summary], listing: Sequence[Json]) -> Hashable:
        return await screens.conversations.ConversationPicker(self.bench, saved).ask(self._screen.app)

    async def confirm(self, title: str, details: Sequence[Json], yes: str, no: str) -> bool:
        return bool(await screens.questions.ConfirmDialog(title, details, yes, no).ask(self._screen.app))

    async def ask(self, title: str, about: str, suggestion: str = "", accept: Accept = str) -> str | None:
        return await screens.questions.TextDialog(title, about, suggestion, accept=accept).ask(self._screen.app)

    async def ask_descriptions(self, spec: ToolSpec) -> dict[str, str] | None:
        return await screens.describe.DescribeDialog(spec).ask(self._screen.app)

    async def ask_credentials(self, accept: Accept) -> None:
        from thinkchain_tui.ui.actions.access import ask_credentials

        await ask_credentials(self._screen, accept)

    async def edit(self, path: Path, line: int | None = None) -> None:
        from thinkchain_tui.ui.terminal.editor import edit

        await edit(self._screen.app, path, line)

    async def run_tool(self, name: str, arguments: Json | None, recorded: Result | None, *, now: bool) -> None:
        await screens.run_tool.RunToolDialog(self.bench, name, arguments, recorded, now=now).ask(self._screen.app)

    def offer_draft(self, text: str) -> None:
        self._screen.prompt.restore(text)
        self._screen.set_focus(self._screen.prompt)

    async def run_on_screen(self, name: str, argument: str) -> None:
        await pkgutil.resolve_name(f"{SCREEN_HANDLERS}.{ACTIONS[name].handler}")(self._screen, argument)

    def leave(self) -> None:
        self._screen.app.exit()
