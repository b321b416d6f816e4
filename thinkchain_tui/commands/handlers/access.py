"""/init, /trust and /login: the project's tools, trust in its folder, and a key, a cloud or an endpoint."""

import asyncio
from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.environment import CREDENTIALS, KEY
from thinkchain_tui.config.platforms import PLATFORMS, Platform, platform_name
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench import adoption
from thinkchain_tui.workbench.workbench import Workbench

VARIABLES = {name for platform in PLATFORMS.values() for name in (*platform.needs, *platform.key_variables)}
WARNING = "Tools and servers run as you, with no sandbox. Nothing below does anything until you agree."


async def trust(front: FrontEnd, argument: str) -> None:
    bench = front.bench
    claims = bench.shared.untrusted()
    if not claims and (bench.shared.consents.is_trust_explicit or not front.can_ask):
        front.tell("Nothing in this folder is waiting for trust.")
    elif not front.can_ask:
        front.show([heading("Skipped, since this folder is not trusted. Pass --trust to trust it."), _listed(claims)])
    elif await front.confirm(*trust_question(bench, claims)):
        await bench.shared.trust(claims)
        await bench.tools.current()
        front.tell("Trusted.")
    else:
        front.tell("Not trusted, so none of that happens. /trust asks again.")


def trust_question(bench: Workbench, claims: list[Claim]) -> tuple[str, list[Json], str, str]:
    """The title, the details and the two answers."""
    details = [toolkit.text(str(bench.paths.project)), hint(WARNING), _listed(claims)]
    return "Trust this folder?", details, "Trust", "Not now"


def _listed(claims: list[Claim]) -> Json:
    # Commands and endpoints first, so that a long list of files cannot push them out of sight.
    ordered = sorted(claims, key=lambda claim: not claim.detail)
    return toolkit.text("\n".join(f"- It {claim.summary}" for claim in ordered))


async def login(front: FrontEnd, entered: str) -> None:
    if platform := PLATFORMS.get(platform_name(entered)):
        return await use_platform(front, platform)
    if entered:
        return connect(front.bench, entered)
    return await front.ask_credentials(partial(connect, front.bench))


async def use_platform(front: FrontEnd, platform: Platform) -> None:
    """Switch to a platform. A screen then asks where the account is, and the plain chat says what to enter."""
    bench = front.bench
    bench.shared.configure("provider", platform.name)
    for name in bench.shared.service.connection.missing if front.has_screen else ():
        about = f"Enter {name}. It is saved in {bench.paths.short(bench.paths.config / '.env')}."
        if await front.ask(platform.title, about, accept=partial(_save, bench, name)) is None:
            break
    _announce(bench)


def connect(bench: Workbench, entered: str) -> None:
    """Save a key, the URL of another endpoint, a platform's name, or one of its variables as NAME=VALUE."""
    platform, (name, equals, value) = bench.shared.service.platform, entered.partition("=")
    if "://" in name:
        use_endpoint(bench, entered.strip())
    elif platform_name(entered) in PLATFORMS:
        bench.shared.configure("provider", entered)
        _announce(bench)
    elif equals and (name := name.strip().upper()) in VARIABLES:
        _save(bench, name, value)
    elif entered.strip("\"' ").startswith("sk-ant-"):  # which must not go to a cloud
        _save(bench, KEY, entered)
        if bench.shared.service.platform.is_cloud:
            bench.emit(Alert("warning", f"Requests still go to {platform.title}. /login anthropic uses this key."))
    elif platform.key_variables:
        _save(bench, platform.key_variables[0], entered)
    else:
        raise UserError(f"{platform.title} takes no key. {platform.login_advice}")


def use_endpoint(bench: Workbench, url: str) -> None:
    bench.shared.configure("base_url", url)
    if bench.shared.service.platform.is_cloud:
        bench.shared.configure("provider", "auto")
    if bench.shared.base_url != bench.settings.base_url:
        name = bench.shared.service.platform.url_variable
        bench.emit(Alert("warning", f"Saved, but {name} is set and comes first. Unset it to use this endpoint."))
    else:
        _announce(bench)


def _announce(bench: Workbench) -> None:
    connection = bench.shared.service.connection
    advice = connection.set_up_advice if connection.platform.is_cloud else ""
    bench.emit(Alert("info", f"Requests now go to {connection.title}. {advice}".strip()))


def _save(bench: Workbench, name: str, value: str) -> None:
    environment = bench.shared.environment
    path = environment.save_key(value, name)
    bench.shared.apply_settings()
    saved = f"Saved {'the key' if name in CREDENTIALS else name} in {bench.paths.short(path)}, for you alone."
    if (source := environment.source_of(name)) != str(path):
        bench.emit(Alert("warning", f"{saved} {name} from {source} comes first, so it is still the one in use."))
    else:
        bench.emit(Alert("info", saved))


async def init(front: FrontEnd, argument: str) -> list[Json]:
    return await list_own_tools(front.bench)


async def list_own_tools(bench: Workbench) -> list[Json]:
    """Write the project file. It then waits for trust like any other, which the front end asks about."""
    done = await asyncio.to_thread(adoption.init, bench.paths.project, bench.shared.preferences.project.file)
    await bench.shared.reload_files()
    return [toolkit.text("\n".join(done.report()))]
