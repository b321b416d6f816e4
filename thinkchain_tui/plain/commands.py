"""The commands that need the keyboard or the terminal, and so differ from those of the full screen."""

import shutil
from collections.abc import Awaitable, Callable

from thinkchain_tui import toolkit
from thinkchain_tui.commands.answers import chosen_number, first_word, misuse
from thinkchain_tui.commands.editor import editor_command, run_editor, tool_file
from thinkchain_tui.commands.handlers import perform
from thinkchain_tui.commands.help import help_blocks
from thinkchain_tui.commands.rewind import FILES_STAY, rewind
from thinkchain_tui.commands.tools import result_blocks
from thinkchain_tui.config.environment import KEY
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.plain.keyboard import Keyboard
from thinkchain_tui.plain.narration import Narrator
from thinkchain_tui.plain.printer import Printer
from thinkchain_tui.plain.questions import Questions
from thinkchain_tui.workbench.workbench import Workbench


class Commands:
    def __init__(self, bench: Workbench, keyboard: Keyboard, printer: Printer, questions: Questions) -> None:
        self._bench, self._keyboard, self._printer, self._questions = bench, keyboard, printer, questions
        self.draft = ""
        """A rewound prompt, which an empty line sends again."""
        self.is_editing = False

    async def perform(self, name: str, argument: str) -> list[Json]:
        own: dict[str, Callable[[str], Awaitable[list[Json]]]] = {
            "help": self._help,
            "login": self._login,
            "trust": self._trust,
            "clear": self._clear,
            "edit": self._edit,
            "rewind": self._rewind,
            "run": self._run,
        }
        blocks = await (own[name](argument) if name in own else perform(self._bench, name, argument))
        if name == "new" or (name in ("resume", "branches") and argument):
            if self.draft:  # the rewound prompt is given up, and its attachments with it
                self.draft, self._bench.attached = "", []
            Narrator(self._printer).retell(self._bench.conversation.tree.branch)
        return blocks

    async def _help(self, argument: str) -> list[Json]:
        return help_blocks(self._bench, screen=False)

    async def _login(self, argument: str) -> list[Json]:
        bench, entered = self._bench, argument
        if not entered:
            with self._printer.reserved(), self._keyboard.hidden():
                self._printer.begin("Enter an API key, or the URL of another endpoint. It is not shown: ")
                entered = (await self._keyboard.line() or "").strip()
        if not entered:
            return [toolkit.text("Nothing was changed.")]
        if "://" in entered:
            return await perform(bench, "config", f"base_url {entered}")
        path = bench.shared.environment.save_key(entered)
        bench.shared.apply_settings()
        source = bench.shared.environment.key_source
        outranked = f"{KEY} from {source} comes first, so it is still the one in use." * (source != str(path))
        return [toolkit.text(f"Saved the key in {bench.paths.short(path)}, for you alone."), *warning_blocks(outranked)]

    async def _trust(self, argument: str) -> list[Json]:
        if not (claims := self._bench.shared.untrusted()):
            return [toolkit.text("Nothing in this folder is waiting for trust.")]
        listed = [toolkit.text("\n".join(f"It {claim.summary}" for claim in claims))]
        if not self._keyboard.is_terminal:
            return [heading("Skipped, since this folder is not trusted. Pass --trust to trust it."), *listed]
        if not await self._questions.confirm(f"Trust the folder {self._bench.paths.project}?", listed):
            return [toolkit.text("Not trusted, so none of that happens. /trust asks again.")]
        await self._bench.shared.trust(claims)
        await self._bench.tools.current()
        return [toolkit.text("Trusted.")]

    async def _clear(self, argument: str) -> list[Json]:
        self._printer.begin("\n" * shutil.get_terminal_size().lines * self._keyboard.is_terminal)
        return [hint("The model still remembers. /new starts a new conversation.")]

    async def _edit(self, name: str) -> list[Json]:
        if not name:
            raise misuse("edit")
        if not self._keyboard.is_terminal:
            raise UserError("An editor needs a terminal, and the input is not one.")
        await self._bench.tools.current()
        path, line = tool_file(self._bench, name)
        command = editor_command(path, line)
        self._printer.say(f"Editing {self._bench.paths.short(path)}")
        with self._printer.reserved():
            fault = await self._lend_terminal(command)
        await self._bench.tools.current()
        return warning_blocks(fault)

    async def _lend_terminal(self, command: list[str]) -> str:
        self.is_editing = True
        try:
            return await run_editor(command)
        finally:
            self.is_editing = False

    async def _rewind(self, argument: str) -> list[Json]:
        turns = self._bench.conversation.transcript.turns
        if not turns:
            raise UserError("There is no prompt to go back to yet.")
        if not argument:
            rows = [(turn.number, one_line(turn.prompt.text, 100)) for turn in turns]
            return [toolkit.table(("Turn", "Prompt"), rows), hint(f"/rewind TURN goes back to one. {FILES_STAY}")]
        self.draft = rewind(self._bench, chosen_number(argument, len(turns), "turn")).text
        advice = f"Type the prompt anew, or an empty line to send it as it was. {FILES_STAY}"
        return [heading(f"Back before turn {argument}, whose prompt was:"), toolkit.text(self.draft), hint(advice)]

    async def _run(self, argument: str) -> list[Json]:
        """With no JSON, a form asks for the arguments."""
        name, given = first_word(argument)
        await self._bench.tools.current()
        tool = self._bench.toolset.by_name.get(name)
        if given or not (tool and tool.spec.input_schema.get("properties") and self._keyboard.is_terminal):
            return await perform(self._bench, "run", argument)
        arguments = await self._questions.fill_in(name, tool.spec.description, tool.spec.input_schema)
        return [hint("Not run.")] if arguments is None else result_blocks(await self._bench.call(name, arguments))
