"""The dialogs that greet the user: trust in the folder, and the ways to reach a model."""

import asyncio
from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands.front_end import Accept, Choice
from thinkchain_tui.commands.handlers.access import connect, list_own_tools, trust_question, use_endpoint
from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.platforms import PLATFORMS
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.core.events import Alert, ClaimsChanged, Event
from thinkchain_tui.ui.screens.first_run import FirstRunDialog
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.model_picker import pick_model
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import ConfirmDialog, TextDialog
from thinkchain_tui.workbench import adoption

NO_KEY = "No API key was found in the environment, in .env, or in the SDK's own profiles."
INIT_OFFER = "This folder has tools of its own, and no thinkchain.toml that lists them. The workbench can write one."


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
            if await screen.interrupt_with(ConfirmDialog(*trust_question(bench, claims))):
                declined.clear()
                await bench.shared.trust(claims)

    screen.memory.earlier[:0] = reversed(bench.launch.notes.suggestions)
    bench.listen(hear)
    await screen.attempt(ask_about_news)
    if agent := bench.agent:  # it brings its own tools, model and key
        await screen.attempt(agent.start)
    else:
        await screen.attempt(lambda: _offer_init(screen))
        await screen.attempt(ask_about_news)
        await screen.attempt(lambda: _check_model(screen))
    while await changed.wait():
        changed.clear()
        await screen.attempt(ask_about_news)


async def _offer_init(screen: MainScreen) -> None:
    """Asks once in each folder. Someone already at work, with other tools or a conversation, gets only a note."""
    bench = screen.bench
    screen.project.has_unlisted_tools = await adoption.should_offer_init(bench.shared)
    screen.update()
    if screen.memory.was_offered("init") or not screen.project.has_unlisted_tools:
        return
    details = [toolkit.text(INIT_OFFER), hint("It reads the code and runs none of it. /init does the same later.")]
    has_tools = any(source.claims for source in bench.shared.tools.sources)  # the first screen tells them
    if bench.conversation.tree.entries:
        screen.conversation.add_note([hint(adoption.UNLISTED)])
    elif not has_tools and await screen.interrupt_with(
        ConfirmDialog("Use this project's tools?", details, "List them", "Not now")
    ):
        screen.conversation.add_note(await list_own_tools(bench))
    screen.memory.note_offer("init")


async def _check_model(screen: MainScreen) -> None:
    bench = screen.bench
    if note := bench.shared.options()[1]:
        bench.emit(Alert("info", note))
    if bench.shared.environment.key_note:
        bench.emit(Alert("info", bench.shared.environment.key_note))
    await bench.tools.current()
    if not (await bench.shared.service.backend()).has_credentials:
        screen.update()  # the next step that it names is now /login
        about = _about_cloud(screen) or NO_KEY
        way = await screen.interrupt_with(FirstRunDialog("Welcome", about))
        await _offer_ways(screen, way, about, partial(connect, bench))


async def ask_credentials(screen: MainScreen, accept: Accept) -> None:
    shared = screen.bench.shared
    source = shared.environment.key_source or "the SDK, if any"
    about = NO_KEY if shared.service.lacks_credentials else f"The key in use comes from {source}."
    about = _about_cloud(screen) or about
    await _offer_ways(screen, await FirstRunDialog("Connect", about).ask(screen.app), about, accept)


def _about_cloud(screen: MainScreen) -> str:
    connection = screen.bench.shared.service.connection
    return f"Requests go to {connection.title}. {connection.set_up_advice}" if connection.platform.is_cloud else ""


async def _offer_ways(screen: MainScreen, way: object, about: str, accept: Accept) -> None:
    """Esc in the dialog for a key, a cloud or an endpoint comes back to the list."""
    dialogs = {
        "key": partial(_enter_key, screen, accept),
        "cloud": partial(_choose_platform, screen),
        "endpoint": partial(_choose_endpoint, screen),
    }
    while way in dialogs:
        if await dialogs[str(way)]():
            return
        way = await FirstRunDialog("Connect", about).ask(screen.app)
    if way == "tools":
        screen.grid.go_to("tools")
    elif way == "demo":
        screen.app.exit("demo")


async def _enter_key(screen: MainScreen, accept: Accept) -> bool:
    bench = screen.bench
    path = bench.paths.config / ".env"
    platform = bench.shared.service.platform
    origin = f"for {platform.title}" if platform.is_cloud and platform.key_variables else "from platform.claude.com"
    about = f"Paste a key {origin}. It is saved in {bench.paths.short(path)}, readable by you alone."
    return bool(await TextDialog("API key", about, accept=accept, secret=True).ask(screen.app))


async def _choose_platform(screen: MainScreen) -> bool:
    choices = [Choice(each.name, each.name, each.title) for each in PLATFORMS.values()]
    name = await Picker("Provider", choices, current=screen.bench.shared.service.platform.name).ask(screen.app)
    if name:
        screen.perform("login", str(name))
    return bool(name)


async def _choose_endpoint(screen: MainScreen) -> bool:
    bench = screen.bench
    about = "The server's address, such as http://127.0.0.1:8080. Your key, if you have one, is sent to it."
    dialog = TextDialog("Endpoint", about, bench.settings.base_url, accept=partial(use_endpoint, bench))
    if await dialog.ask(screen.app) is None:
        return False
    if bench.shared.base_url != bench.settings.base_url:  # a variable comes first, so its models would be listed
        return True
    if model := await pick_model(screen.app, bench, bench.settings.model):
        bench.shared.configure("model", model)
    return True
