"""The ways to try a server, in order, and what went wrong in words."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.oauth import OAuthError, PreRegistrationRequiredError
from pydantic import ValidationError

from thinkchain_tui.core.events import Alert
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.http import Remote
from thinkchain_tui.toolbox.mcp.client.oauth import browser_auth
from thinkchain_tui.toolbox.mcp.client.peer import Peer
from thinkchain_tui.toolbox.mcp.client.sandboxed import must_install, sandboxed
from thinkchain_tui.toolbox.mcp.client.stdio import Child
from thinkchain_tui.toolbox.mcp.config.entries import Address
from thinkchain_tui.toolbox.mcp.config.expansion import neutral_folder, program
from thinkchain_tui.toolbox.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Route:
    """One way to reach a server."""

    label: str
    link: Child | Remote
    streams: AbstractAsyncContextManager[Any]
    legacy: bool


def routes(peer: Peer, pauses: ExitStack, workspace: Workspace | None) -> Iterator[Route]:
    """Gives the ways to try. Some older programs exit at the new protocol's probe, and a URL may be of either kind."""
    address = peer.address
    if address.url:
        auth = browser_auth(peer, pauses)
        for kind in [address.type] if address.type else ["http", "sse"]:
            remote = Remote(address, auth)
            yield Route(kind, remote, remote.streams(kind), address.legacy or kind == "sse")
        return
    with contextlib.suppress(OSError):
        neutral_folder(peer.app.paths).mkdir(mode=0o700, parents=True, exist_ok=True)
    if workspace and (isolation := workspace.isolation):
        is_in_project = Path(address.cwd).is_relative_to(isolation.project)
        folder = Path(isolation.inward(address.cwd)) if is_in_project else workspace.folder
        yield from _over_stdio(peer, sandboxed(address, folder, isolation))
        if not must_install(address, peer.log.text):
            return
        peer.app.sandboxes.is_outdated = True
        peer.app.emit(Alert("info", f"Starting the MCP server {peer.entry.name} outside the sandbox to install it."))
    yield from _over_stdio(peer, address)


def _over_stdio(peer: Peer, address: Address) -> Iterator[Route]:
    variables = peer.app.environment.for_children() | {"PWD": address.cwd} | address.env
    for legacy in [True] if address.legacy else [False, True]:
        child = Child(peer.log)
        streams = child.running(program(address, variables), Path(address.cwd), variables)
        yield Route("stdio with the older handshake" if legacy else "stdio", child, streams, legacy)


def explained(error: BaseException, observed: str = "") -> str:
    """Finds the real cause, which the SDK nests in groups and wrappers, or which only the link `observed`."""
    chain = [error]
    while inner := (error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__):
        chain.append(error := inner)
    if ours := [each for each in chain if isinstance(each, UserError)]:
        return str(ours[0])
    for each in chain:
        if isinstance(each, PreRegistrationRequiredError):
            return "it signs in only clients that were registered beforehand. Put a fixed token under headers"
        if isinstance(each, OAuthError):
            return f"it wants a token, and signing in failed: {each}. A fixed token goes under headers"
        if isinstance(each, ValidationError):
            first = each.errors()[0]
            return f"its answer does not follow the protocol: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        if isinstance(each, httpx2.ConnectError | httpx2.ConnectTimeout):
            reason = str(each) or "timed out"
            return f"{each.request.url.netloc.decode()} could not be reached ({reason}). Is the server running?"
        if isinstance(each, httpx2.NetworkError | httpx2.RemoteProtocolError):
            return "the connection broke off"
    messages = (str(each) for each in chain if not isinstance(each, BaseExceptionGroup))
    return observed or next(filter(None, messages), repr(error))
