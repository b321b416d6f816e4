"""The line-by-line chat, as the handlers of commands see it."""

import asyncio
import shutil
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from thinkchain_tui import toolkit
from thinkchain_tui.commands.editor import editor_command, run_editor
from thinkchain_tui.commands.front_end import Accept, Choice, Page, PaneSelection
from thinkchain_tui.commands.help import Groups, matching
from thinkchain_tui.core.display.blocks import heading, hint, unsent_blocks, warning_blocks
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Json, Result, ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.errors import UserError
from thinkchain_tui.plain.keyboard import Keyboard
from thinkchain_tui.plain.narration import Narrator
from thinkchain_tui.plain.printer import Printer
from thinkchain_tui.plain.questions import Questions
from thinkchain_tui.store.summaries import Summary
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.lab.cases.monitor import Monitor


class LineFrontEnd:
    has_screen = False
    selection = PaneSelection()

    def __init__(self, bench: Workbench, keyboard: Keyboard, printer: Printer) -> None:
        self.bench, self._keyboard, self._printer = bench, keyboard, printer
        self.can_ask = keyboard.is_terminal
        self.questions = Questions(keyboard, printer)
        self.draft = ""
        """A rewound prompt, which an empty line sends again."""
        self.is_editing = self.is_leaving = False

    @property
    def monitor(self) -> "Monitor":
        from thinkchain_tui.lab.cases.monitor import Monitor

        return Monitor(self.bench)  # never started, so it lints and reruns no case

    def show(self, blocks: Sequence[Json]) -> None:
        self._printer.show(blocks)

    def tell(self, text: str) -> None:
        self.show([toolkit.text(text)])

    async def read(self, title: str, pages: Mapping[str, Page], offered: Mapping[str, str] | None = None) -> None:
        self.show([heading(title), *(block for page in pages.values() for block in page())])

    async def watch(self, work: object, task: asyncio.Task[Ending] | None) -> None:
        if task:
            await asyncio.shield(task)

    async def show_help(self, about: str, groups: Groups, query: str) -> None:
        self.show([hint(about if (found := matching(groups, query)) else f"Nothing in the help matches {query}.")])
        for title, entries in found.items():
            self.show([heading(title), toolkit.fields({entry.name: entry.does for entry in entries})])

    def show_branch(self) -> None:
        if self.draft:  # the rewound prompt is given up, and its attachments with it
            self.draft, self.bench.attached = "", []
        Narrator(self._printer).retell(self.bench.conversation.tree.branch)

    def clear(self) -> None:
        self._printer.begin("\n" * shutil.get_terminal_size().lines if self.can_ask else "")

    async def pick(
        self, title: str, choices: Sequence[Choice], listing: Sequence[Json], *, current: Hashable = None
    ) -> None:
        self.show(listing)

    async def pick_conversation(self, saved: list[Summary], listing: Sequence[Json]) -> None:
        self.show(listing)

    async def confirm(self, title: str, details: Sequence[Json], yes: str, no: str) -> bool:
        return self.can_ask and await self.questions.confirm(title, details)

    async def ask(self, title: str, about: str, suggestion: str = "", accept: Accept = str) -> str | None:
        if suggestion:
            accept(suggestion)
        return suggestion or None

    async def ask_descriptions(self, spec: ToolSpec) -> dict[str, str] | None:
        raise UserError(f"{spec.name} has no file to edit. To reword it, open this conversation on the full screen.")

    async def ask_credentials(self, accept: Accept) -> None:
        with self._printer.reserved(), self._keyboard.hidden():
            self._printer.begin("Enter an API key, a provider such as bedrock, or an endpoint's URL. It is not shown: ")
            entered = (await self._keyboard.line() or "").strip()
        if entered:
            accept(entered)
        else:
            self.tell("Nothing was changed.")

    async def edit(self, path: Path, line: int | None = None) -> None:
        if not self.can_ask:
            raise UserError("An editor needs a terminal, and the input is not one.")
        command = editor_command(path, line)
        self._printer.say(f"Editing {self.bench.paths.short(path)}")
        with self._printer.reserved():
            self.is_editing = True
            try:
                fault = await run_editor(command)
            finally:
                self.is_editing = False
        await self.bench.tools.current()
        self.show(warning_blocks(fault))

    async def run_tool(self, name: str, arguments: Json | None, recorded: Result | None, *, now: bool) -> None:
        spec = self.bench.toolset.require(name).spec
        needs_form = not now and self.can_ask and spec.input_schema.get("properties")
        if (
            needs_form
            and (arguments := await self.questions.fill_in(name, spec.description, spec.input_schema)) is None
        ):
            return self.show([hint("Not run.")])
        result = await self.bench.call(name, arguments or {})
        title = heading(f"{result.name}: {result.status} in {duration(result.seconds)}")
        text = toolkit.text(result.full_text or text_of(result.content))
        return self.show([title, text, *result.display, *unsent_blocks(result)])

    def offer_draft(self, text: str) -> None:
        self.draft = text
        self.show([heading("Type this prompt anew, or an empty line to send it as it was:"), toolkit.text(text)])

    async def run_on_screen(self, name: str, argument: str) -> None:
        raise UserError(f"/{name} works only in the full-screen workbench.")

    def leave(self) -> None:
        self.is_leaving = True
