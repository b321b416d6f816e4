"""Getting started: trust in the folder, and a key or an endpoint."""

import asyncio
from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.environment import BASE_URL, KEY
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.core.events import Alert, ClaimsChanged, Event
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.actions import Handler, attempt
from thinkchain_tui.ui.screens.first_run import FirstRunDialog
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.questions import ConfirmDialog, TextDialog
from thinkchain_tui.workbench.workbench import Workbench

NO_KEY = "No API key was found in the environment, in .env, or in the SDK's own profiles."
WARNING = "Tools and servers run as you, with no sandbox. Nothing below does anything until you agree."


async def greet(screen: MainScreen) -> None:
    """Ask about the folder and the key, and then about the folder again whenever it gains something to ask about."""
    bench, changed = screen.bench, asyncio.Event()
    declined: set[Claim] = set()

    def hear(event: Event) -> None:
        if isinstance(event, ClaimsChanged):
            changed.set()

    async def ask_about_news() -> None:
        claims = bench.shared.untrusted()
        # One "no" stands for the rest of the run, unless something wants a new command or endpoint.
        if any(claim not in declined and (claim.detail or not declined) for claim in claims):
            declined.update(claims)
            if await screen.interrupt_with(_trust_dialog(screen, claims)):
                declined.clear()
                await bench.shared.trust(claims)

    if bench.launch.demo:
        from thinkchain_tui.workbench.demo import SUGGESTIONS

        screen.memory.earlier[:0] = reversed(SUGGESTIONS)
    bench.listen(hear)
    await attempt(screen, ask_about_news)
    await attempt(screen, lambda: _check_model(screen))
    while await changed.wait():
        changed.clear()
        await attempt(screen, ask_about_news)


async def _check_model(screen: MainScreen) -> None:
    bench = screen.bench
    if note := bench.shared.options()[1]:
        bench.emit(Alert("info", note))
    if bench.shared.environment.key_note:
        bench.emit(Alert("info", bench.shared.environment.key_note))
    await bench.tools.current()
    if not (await bench.shared.service.backend()).has_credentials:
        await _offer_ways(screen, await screen.interrupt_with(FirstRunDialog("Welcome", NO_KEY)), NO_KEY)


def _trust_dialog(screen: MainScreen, claims: list[Claim]) -> ConfirmDialog:
    # Commands and endpoints first, so that a long list of files cannot push them out of sight.
    listed = "\n".join(f"• {claim.summary}" for claim in sorted(claims, key=lambda claim: not claim.detail))
    details = [toolkit.text(str(screen.bench.paths.project)), hint(WARNING)]
    return ConfirmDialog("Trust this folder?", [*details, toolkit.text(listed)], "Trust", "Not now")


async def trust(screen: MainScreen, _: str) -> None:
    claims = screen.bench.shared.untrusted()
    if screen.bench.shared.consents.trusted and not claims:
        screen.status.flash("This folder is trusted. The settings can revoke that.")
    elif await _trust_dialog(screen, claims).ask(screen.app):
        await screen.bench.shared.trust(claims)


async def login(screen: MainScreen, key: str) -> None:
    bench = screen.bench
    if bench.launch.demo:
        raise UserError("The demo needs no key. Leave it, and start thinkchain-tui without --demo.")
    if key:
        return _use_key(bench, key)
    source = bench.shared.environment.key_source
    about = (
        NO_KEY
        if bench.shared.service.lacks_credentials
        else f"The key in use comes from {source or 'the SDK, if any'}."
    )
    return await _offer_ways(screen, await FirstRunDialog("Connect", about).ask(screen.app), about)


async def _offer_ways(screen: MainScreen, way: object, about: str) -> None:
    """Esc in the dialog for a key or an endpoint comes back to the list."""
    while way in ("key", "endpoint") and not await (_enter_key if way == "key" else _choose_endpoint)(screen):
        way = await FirstRunDialog("Connect", about).ask(screen.app)
    if way == "tools":
        screen.grid.reveal("tools")
        screen.call_after_refresh(screen.browser.list.focus)
    elif way == "demo":
        screen.app.exit("demo")


async def _enter_key(screen: MainScreen) -> bool:
    bench = screen.bench
    path = bench.paths.config / ".env"
    about = f"Paste a key from platform.claude.com. It is saved in {bench.paths.short(path)}, readable by you alone."
    return bool(await TextDialog("API key", about, accept=partial(_use_key, bench), secret=True).ask(screen.app))


def _use_key(bench: Workbench, key: str) -> None:
    path = bench.shared.environment.save_key(key)
    bench.shared.apply_settings()
    source = bench.shared.environment.key_source
    overruled = f" {KEY} from {source} still comes first." if source != str(path) else ""
    bench.emit(Alert("warning" if overruled else "info", f"The key is saved.{overruled}"))


async def _choose_endpoint(screen: MainScreen) -> bool:
    bench = screen.bench
    about = "The server's address, such as http://127.0.0.1:8080. Your key, if you have one, is sent to it."
    dialog = TextDialog(
        "Endpoint", about, bench.settings.base_url, accept=lambda url: bench.shared.configure("base_url", url)
    )
    if await dialog.ask(screen.app) is None:
        return False
    if bench.shared.base_url != bench.settings.base_url:
        raise UserError(f"Saved, but {BASE_URL} is set and comes first. Unset it to use this endpoint.")
    from thinkchain_tui.ui.screens.model_picker import pick_model

    if model := await pick_model(screen.app, bench, bench.settings.model):
        bench.shared.configure("model", model)
    return True


HANDLERS: dict[str, Handler] = {"trust": trust, "login": login}
