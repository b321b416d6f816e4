"""Choosing a model: from the built-in list at once, from the endpoint's when it arrives, or by typing any id."""

import asyncio
from collections.abc import Hashable
from typing import Any

from textual.app import App

from thinkchain_tui.claude.models import MODELS
from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.config.settings import ALIASES
from thinkchain_tui.core.text.figures import plural, tokens
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.workbench.workbench import Workbench


async def pick_model(app: App[Any], bench: Workbench, current: str, *, may_be_empty: bool = False) -> Hashable:
    def choices(models: list[str]) -> list[Choice]:
        aliases = {model: alias for alias, model in ALIASES.items()}
        contexts = {model: bench.shared.service.describe(model).context for model in models}
        notes = {model: f"{tokens(size)} context" if size else "" for model, size in contexts.items()}
        listed = [Choice(model, model, aliases.get(model, ""), notes[model]) for model in models]
        return [Choice("", "The main model"), *listed] if may_be_empty else listed

    async def go_live() -> None:
        try:
            models = await bench.shared.service.list_models()
        except UserError as error:
            picker.note.say(f"The built-in list · {error}")
        else:
            picker.set_choices(choices(models))
            picker.note.say(f"{plural(len(models), 'model')} at the endpoint")

    picker = Picker("Model", choices(list(MODELS)), current=current, typed="any id")
    picker.note.say("The built-in list, until the endpoint answers")
    listing = asyncio.create_task(go_live())
    try:
        return await picker.ask(app)
    finally:
        listing.cancel()
