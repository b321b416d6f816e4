"""The settings screen, built from the schema. Each change is saved at once and applies to the next request."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import cast

from textual.app import ComposeResult

from thinkchain_tui.claude.models import THINKING_OFF
from thinkchain_tui.claude.thinking import BUDGETS
from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.commands.setting_texts import in_force, origin, origin_in_full, shown
from thinkchain_tui.config.consents import Kind
from thinkchain_tui.config.platforms import PLATFORMS
from thinkchain_tui.config.settings import SCHEMA
from thinkchain_tui.config.settings.preferences import Scope
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.screens.frame import KEYS
from thinkchain_tui.ui.screens.model_picker import pick_model
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import TextDialog
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.widgets.choices import choice_rows
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.row_list import RowList
from thinkchain_tui.workbench.workbench import Workbench

BUDGET_STEPS = (1024, 2048, 4096, 8192, 16000, 32000)
GAP, NO_PERMISSION = Choice(None, ""), Choice(("none", ""), "None yet")
OWNERS = {"user": "you", "project": "this project"}
STANDING = {"folder": "This folder is", "tool": "Always run", "host": "Always fetch from"}


class SettingList(RowList):
    PLACEHOLDER = "No setting matches."


class SettingsDialog(Dialog[None]):
    """Lists the settings by group, each with where its value comes from, and explains the current one under it."""

    AUTO_FOCUS = "SettingList"
    BINDINGS = [
        bind("scope.switch", "switch_scope"),
        bind("dialog.search", "search"),
        bind("view.up", "move(-1)"),
        bind("view.down", "move(1)"),
    ]

    def __init__(self, bench: Workbench, themes: list[str]) -> None:
        super().__init__("Settings")
        self._bench, self._themes = bench, themes
        self._scope: Scope = "user"
        self._is_changing, self._query = False, ""
        self._list, self._destination = SettingList(), Label("", "about -destination")
        self._search = LineBox(placeholder="Search the settings")
        self._search.display = False

    def body(self) -> ComposeResult:
        yield self._destination
        yield self._search
        yield self._list

    def on_mount(self) -> None:
        self._fill()

    def on_row_list_highlighted(self) -> None:
        self._list.reveal_cursor()  # the row has grown by its explanation
        self._say_destination()

    def on_row_list_chosen(self, message: RowList.Chosen) -> None:
        self._choose(message.key)

    def on_input_changed(self) -> None:
        self._fill(keeps_place=False)

    def on_input_submitted(self) -> None:
        self._fill(keeps_place=self._search.value == self._query)
        self._choose(self._list.current)

    def action_move(self, rows: int) -> None:
        self._list.action_move(rows)

    def action_search(self) -> None:
        self._search.display = True
        self.set_focus(self._search)
        self._say_destination()

    def action_close(self) -> None:
        """Esc first ends a search, and leaves the cursor on the setting that was found."""
        if self._search.display:
            with self.prevent(LineBox.Changed):
                self._search.display, self._search.value = False, ""
            self.set_focus(self._list)
            self._fill()
            self._list.reveal_cursor()
        else:
            super().action_close()

    def action_switch_scope(self) -> None:
        self._scope = "project" if self._scope == "user" else "user"
        self._say_destination()

    def _choose(self, key: Hashable) -> None:
        if key and self.is_active and not self._is_changing:
            self._is_changing = True
            self.run_worker(self._change(key))

    def _fill(self, *, keeps_place: bool = True) -> None:
        self._query, listed = self._search.value, list[Choice]()
        for title, choices in self._groups():
            if found := [each for each in choices if self._matches(title, each)]:
                listed += [*([GAP] if listed else []), Choice(None, title), *found]
        current = self._list.current if keeps_place else None
        if current and listed and all(each.key != current for each in listed):
            current = listed[-1].key  # a permission has been revoked, and the others are at the end
        self._list.set_rows(choice_rows(listed, self._explanation), current)
        self._list.refresh(layout=True)
        self._say_destination()

    def _groups(self) -> Iterator[tuple[str, list[Choice]]]:
        bench = self._bench
        names = (name for name in SCHEMA if not SCHEMA[name].get("table"))
        for group, members in groupby(names, lambda name: SCHEMA[name]["group"]):
            yield (
                group,
                [Choice(name, SCHEMA[name]["label"], in_force(bench, name), origin(bench, name)) for name in members],
            )
        guidance = {name: bench.toolset.guidance(tool) for name, tool in bench.toolset.by_name.items() if tool.guidance}
        guided = (
            Choice(("guidance", name), name, shown("guidance", text), origin(bench, "guidance", name))
            for name, text in guidance.items()
        )
        yield "Tools' guidance", list(guided)
        standing = [Choice(each, STANDING[each[0]], each[1], "revoke") for each in bench.shared.consents.standing()]
        yield "Standing permissions", standing or [NO_PERMISSION]

    def _matches(self, group: str, choice: Choice) -> bool:
        """A setting is found by its label, its group, its name in the file, or a word of its explanation."""
        about = f"{choice.key} {SCHEMA[choice.key]['help']}" if isinstance(choice.key, str) else choice.detail
        return replace(choice, detail=f"{group} {about}").matches(self._query)

    def _explanation(self, key: Hashable) -> str:
        match key:
            case str(name):
                note = self._bench.shared.options()[1] if name in ("model", "thinking") else ""
                is_default = origin(self._bench, name) == "default"
                source = "" if is_default else f" From {origin_in_full(self._bench, name)}."
                return f"{note or SCHEMA[name]['help']}{source}"
            case ("guidance", _):
                return "Added to the system prompt while this tool is on."
            case ("none", _):
                return "A folder that you trust, and a tool or a host that you always allow, will be listed here."
        return self.keys.fill("{view.activate} revokes it, so that you are asked again.")

    def _say_destination(self) -> None:
        preferences, current = self._bench.shared.preferences, self._list.current
        scope = preferences.scope_for(current, self._scope) if isinstance(current, str) else self._scope
        place = self._bench.paths.short(preferences.file(scope).path)
        self._destination.say(f"A change is saved for {OWNERS[scope]}, in {place}")
        other = OWNERS["project" if self._scope == "user" else "user"]
        ending = (
            "{dialog.close} end the search" if self._search.display else f"{{dialog.search}} search · {KEYS} · {CLOSE}"
        )
        self.set_hints(f"{{view.activate}} change · {{scope.switch}} save for {other} · {ending}")

    def _save(self, name: str, value: object, entry: str | None = None) -> None:
        shared = self._bench.shared
        shared.configure(name, value, entry=entry, scope=shared.preferences.scope_for(name, self._scope))

    async def _change(self, key: Hashable) -> None:
        try:
            match key:
                case str(name):
                    await self._change_setting(name)
                case ("guidance", str(name)):
                    text = self._bench.toolset.guidance(self._bench.toolset.require(name))
                    save = partial(self._save, "guidance", entry=name)
                    await TextDialog(name, SCHEMA["guidance"]["help"], text, accept=save, long=True).ask(self.app)
                case ("folder" | "tool" | "host" as kind, str(name)):
                    await self._bench.shared.revoke(cast(Kind, kind), name)
        except UserError as error:
            toast(self, str(error), "error")
        self._is_changing = False
        self._fill()

    async def _change_setting(self, name: str) -> None:
        value, about = getattr(self._bench.settings, name), SCHEMA[name]
        chosen: object = None
        if isinstance(value, bool):
            chosen = not value
        elif isinstance(value, tuple):
            await self._change_list(name)
        elif name in ("model", "agent_model"):
            chosen = await pick_model(self.app, self._bench, value, may_be_empty=name == "agent_model")
        elif name == "thinking":
            chosen = await Picker("Thinking", self._thinking_choices(), current=value, typed="a budget").ask(self.app)
        elif name == "provider":
            platforms = [Choice(each.name, each.name, each.title) for each in PLATFORMS.values()]
            choices = [Choice("auto", "auto", "by your variables"), *platforms]
            chosen = await Picker("Provider", choices, current=value).ask(self.app)
        elif name == "theme":
            chosen = await self._pick_theme()
        else:
            save, is_long = partial(self._save, name), name == "system_prompt"
            await TextDialog(about["label"], about["help"], str(value), accept=save, long=is_long).ask(self.app)
        if chosen is not None:
            self._save(name, chosen)

    async def _change_list(self, name: str) -> None:
        """Edits the names in a list, one on each line. Any item that is a table stays as it is."""
        items, about = getattr(self._bench.settings, name), SCHEMA[name]
        names = [item for item in items if isinstance(item, str)]
        tables = [(index, item) for index, item in enumerate(items) if not isinstance(item, str)]

        def save(text: str) -> None:
            changed = text.splitlines()
            for index, table in tables:
                changed.insert(index, table)
            self._save(name, changed)

        kept = " The tables with definitions and call stay as they are." if tables else ""
        explanation = f"{about['help']} One on each line.{kept}"
        await TextDialog(about["label"], explanation, "\n".join(names), accept=save, long=True).ask(self.app)

    def _thinking_choices(self) -> list[Choice]:
        """Lists what the current model takes. Any other budget can still be typed."""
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
