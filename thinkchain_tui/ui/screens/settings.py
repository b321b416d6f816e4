"""The settings screen, built from the schema. Each change is saved at once and applies to the next request."""

from collections.abc import Hashable
from functools import partial
from typing import cast

from textual.app import ComposeResult

from thinkchain_tui.claude.models import THINKING_OFF
from thinkchain_tui.claude.thinking import BUDGETS
from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.commands.handlers.config import shown
from thinkchain_tui.config.consents import Kind
from thinkchain_tui.config.settings import SCHEMA
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.screens.model_picker import pick_model
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import TextDialog
from thinkchain_tui.ui.widgets.choices import choice_rows
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.row_list import RowList
from thinkchain_tui.workbench.workbench import Workbench

BUDGET_STEPS = (1024, 2048, 4096, 8192, 16000, 32000)
STANDING = {"folder": "This folder is", "tool": "Always run", "host": "Always fetch from"}


class SettingsDialog(Dialog[None]):
    def __init__(self, bench: Workbench, themes: list[str]) -> None:
        super().__init__("Settings", "{view.activate} change · {dialog.close} close")
        self._bench, self._themes = bench, themes
        self._is_changing = False
        self._list, self._about = RowList(), Label("", "about -help")

    def body(self) -> ComposeResult:
        yield self._list
        yield self._about

    def on_mount(self) -> None:
        self._fill()

    def on_row_list_highlighted(self) -> None:
        self._explain()

    def on_row_list_chosen(self, message: RowList.Chosen) -> None:
        if self.is_active and not self._is_changing:
            self._is_changing = True
            self.run_worker(self._change(message.key))

    def _fill(self) -> None:
        bench = self._bench
        choices = [
            Choice(name, about["label"], shown(getattr(bench.settings, name)))
            for name, about in SCHEMA.items()
            if not about.get("table")
        ]
        choices += [
            Choice(("guidance", tool.name), f"Guidance for {tool.name}", shown(bench.toolset.guidance(tool)))
            for tool in bench.toolset.by_name.values()
            if tool.guidance
        ]
        standing = [Choice(each, STANDING[each[0]], each[1], "revoke") for each in bench.shared.consents.standing()]
        choices += [Choice(None, ""), Choice(None, "Standing permissions" + ": none" * (not standing)), *standing]
        self._list.set_rows(choice_rows(choices), self._list.current)
        self._list.refresh(layout=True)
        self._explain()

    def _explain(self) -> None:
        match self._list.current:
            case "model" | "thinking" as name if note := self._bench.shared.options()[1]:
                text = note
            case str(name):
                text = SCHEMA[name]["help"]
            case ("guidance", _):
                text = "Added to the system prompt while this tool is on."
            case _:
                text = self.keys.fill("{view.activate} revokes it, so that you are asked again.")
        self._about.say(f"{text}\nSaved in {self._bench.paths.short(self._bench.paths.settings)}")

    async def _change(self, key: Hashable) -> None:
        try:
            match key:
                case str(name):
                    await self._change_setting(name)
                case ("guidance", str(name)):
                    text = self._bench.toolset.guidance(self._bench.toolset.require(name))
                    save = partial(self._bench.shared.configure, "guidance", entry=name)
                    await TextDialog(name, SCHEMA["guidance"]["help"], text, accept=save, long=True).ask(self.app)
                case ("folder" | "tool" | "host" as kind, str(name)):
                    await self._bench.shared.revoke(cast(Kind, kind), name)
        except UserError as error:
            self.notify(str(error), severity="error", markup=False)
        self._is_changing = False
        self._fill()

    async def _change_setting(self, name: str) -> None:
        value, about = getattr(self._bench.settings, name), SCHEMA[name]
        chosen: object = None
        if isinstance(value, bool):
            chosen = not value
        elif name in ("model", "agent_model"):
            chosen = await pick_model(self.app, self._bench, value, may_be_empty=name == "agent_model")
        elif name == "thinking":
            chosen = await Picker("Thinking", self._thinking_choices(), current=value, typed="a budget").ask(self.app)
        elif name == "theme":
            chosen = await self._pick_theme()
        else:
            save, is_long = partial(self._bench.shared.configure, name), name == "system_prompt"
            await TextDialog(about["label"], about["help"], str(value), accept=save, long=is_long).ask(self.app)
        if chosen is not None:
            self._bench.shared.configure(name, chosen)

    def _thinking_choices(self) -> list[Choice]:
        """What the current model takes. Any other budget can still be typed."""
        info = self._bench.shared.service.describe(self._bench.settings.model)
        choices = [Choice(level, level, "effort") for level in BUDGETS if level in info.efforts]
        if "enabled" in info.thinking:
            choices += [Choice(budget, str(budget), "token budget") for budget in BUDGET_STEPS]
        return [*choices, Choice("off", "off")] if set(THINKING_OFF) & set(info.thinking) else choices

    async def _pick_theme(self) -> Hashable:
        def preview(name: Hashable) -> None:
            self.app.theme = name if isinstance(name, str) else before

        before = self.app.theme
        choices = [
            Choice(name, name, "dark" if self.app.available_themes[name].dark else "light") for name in self._themes
        ]
        chosen = await Picker("Theme", choices, current=before, preview=preview).ask(self.app)
        preview(chosen)
        return chosen
