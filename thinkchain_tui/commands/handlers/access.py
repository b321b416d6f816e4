"""/trust and /login: trust in the folder, and a key or an endpoint."""

from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.environment import BASE_URL, KEY
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.workbench import Workbench

WARNING = "Tools and servers run as you, with no sandbox. Nothing below does anything until you agree."


async def trust(front: FrontEnd, argument: str) -> None:
    bench = front.bench
    claims = bench.shared.untrusted()
    if not claims and (bench.shared.consents.trusted or not front.can_ask):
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
    if front.bench.launch.demo:
        raise UserError("The demo needs no key. Leave it, and start thinkchain-tui without --demo.")
    if entered:
        return connect(front.bench, entered)
    return await front.ask_credentials(partial(connect, front.bench))


def connect(bench: Workbench, entered: str) -> None:
    """Save a key, or the URL of another endpoint."""
    if "://" in entered:
        return use_endpoint(bench, entered.strip())
    path = bench.shared.environment.save_key(entered)
    bench.shared.apply_settings()
    saved, source = f"Saved the key in {bench.paths.short(path)}, for you alone.", bench.shared.environment.key_source
    if source != str(path):
        return bench.emit(Alert("warning", f"{saved} {KEY} from {source} comes first, so it is still the one in use."))
    return bench.emit(Alert("info", saved))


def use_endpoint(bench: Workbench, url: str) -> None:
    bench.shared.configure("base_url", url)
    if bench.shared.base_url != bench.settings.base_url:
        bench.emit(Alert("warning", f"Saved, but {BASE_URL} is set and comes first. Unset it to use this endpoint."))
    else:
        bench.emit(Alert("info", f"Requests now go to {without_login(bench.shared.base_url) or 'the Anthropic API'}."))
