"""Serving over streamable HTTP."""

import asyncio
import contextlib
import hmac
import socket
from collections.abc import Callable, Iterator

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.server.address import PATH, Listening
from thinkchain_tui.toolbox.mcp.server.tool_server import ToolServer


class Web(uvicorn.Server):
    """The web server, without its own handling of signals."""

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves them to the command, which also has workers to stop."""
        yield


async def run_on_http(server: ToolServer, at: Listening, ready: Callable[[str], None]) -> None:
    local = [f"{host}{port}" for host in {"127.0.0.1", "localhost", "[::1]"} for port in ("", ":*")]
    security = TransportSecuritySettings(
        allowed_hosts=[*local, f"{at.url_host}:*"],
        allowed_origins=[f"{scheme}://{host}" for scheme in ("http", "https") for host in local],
        validate_host=not at.token,  # a page that rebinds a name to this address does not have the token
    )
    sessions = StreamableHTTPSessionManager(server, security_settings=security)

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if at.token and not (scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), at.token.encode())):
            await PlainTextResponse("A bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"})(
                scope, receive, send
            )
        elif scope["path"].rstrip("/") != PATH:
            await PlainTextResponse(f"The server is at {PATH}.", 404)(scope, receive, send)
        else:
            await sessions.handle_request(scope, receive, send)

    web = Web(uvicorn.Config(application, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1))
    with _bound(at) as listener:
        async with sessions.run():
            serving = asyncio.create_task(web.serve([listener]))
            ready(at.url(listener.getsockname()[1]))
            try:
                await asyncio.shield(serving)
            finally:
                web.should_exit = True
                await serving


def _bound(at: Listening) -> socket.socket:
    try:
        return socket.create_server((at.host, at.port), family=socket.AF_INET6 if ":" in at.host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise UserError(
            f"Cannot listen on {at.url_host}:{at.port}: {cause}. Choose another --port or --host."
        ) from None
