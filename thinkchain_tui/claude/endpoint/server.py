"""The listener. It serves any number of agents at once, each under a token of its own."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from starlette.types import Receive, Scope, Send

from thinkchain_tui import lazy
from thinkchain_tui.claude.endpoint.requests import (
    MESSAGES,
    MESSAGES_LIMIT,
    UPLOAD_LIMIT,
    AgentRequest,
    Disconnected,
    Refusal,
    Responder,
    Response,
    too_large,
)

HOST = "127.0.0.1"
URL_VARIABLES = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL")
"""LangChain prefers the second."""
KEEP_ALIVE = 3600
"""Seconds. Clients close an idle connection well before this, so none is closed just as it is used again."""
log = logging.getLogger(__name__)


@dataclass(slots=True)
class EndpointRoute:
    """One agent's way in."""

    port: int
    responder: Responder
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    answering: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/{self.token}"

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """What to add to a program's environment so that it comes here, past any proxy."""
        added = dict.fromkeys(URL_VARIABLES, self.url)
        if any(name.lower() in ("http_proxy", "all_proxy") for name in inherited):
            direct = inherited.get("no_proxy") or inherited.get("NO_PROXY")
            added |= dict.fromkeys(("no_proxy", "NO_PROXY"), f"{direct},{HOST}" if direct else HOST)
        return added

    async def hang_up(self) -> None:
        """Cancels whatever is still being answered."""
        for task in self.answering:
            task.cancel()
        await asyncio.gather(*self.answering, return_exceptions=True)


class Endpoint:
    def __init__(self) -> None:
        self.port = 0
        self._routes: dict[str, EndpointRoute] = {}
        config = lazy.uvicorn.Config(
            self._serve,
            host=HOST,
            port=0,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=KEEP_ALIVE,
            timeout_graceful_shutdown=1,
        )
        config.load()
        self._server = lazy.uvicorn.Server(config)
        self._server.lifespan = config.lifespan_class(config)

    async def __aenter__(self) -> Self:
        await self._server.startup()  # without `serve`, which takes over the signals and wakes ten times a second
        self.port = self._server.servers[0].sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._server.shutdown()

    @contextlib.asynccontextmanager
    async def route(self, responder: Responder) -> AsyncIterator[EndpointRoute]:
        route = EndpointRoute(self.port, responder)
        self._routes[route.token] = route
        try:
            yield route
        finally:
            del self._routes[route.token]
            await route.hang_up()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = Response(send)
        try:
            await self._answer(scope, receive, response)
        except Disconnected:
            return  # the server closes a connection whose response is unfinished
        except Refusal as refusal:
            await response.send_json(refusal.status, refusal.body, refusal.headers)
        except Exception as error:
            log.exception("the endpoint failed")
            if response.has_started:
                return
            await response.send_json(500, Refusal(500, f"A fault in thinkchain-tui: {error!r}").body)
        await response.end()

    async def _answer(self, scope: Scope, receive: Receive, response: Response) -> None:
        token, _, below = scope["raw_path"].decode("latin-1").lstrip("/").partition("/")
        path = "/" + below.lstrip("/")
        if path == "/messages" or path.startswith("/messages/"):  # Vercel's SDK takes the /v1 to be in the base URL
            path = f"/v1{path}"
        is_message = path.startswith(MESSAGES) and not path.endswith("/batches")
        limit = MESSAGES_LIMIT if is_message else UPLOAD_LIMIT
        content = await _read(receive, limit if token in self._routes else 0)
        if (route := self._routes.get(token)) is None:
            raise Refusal(404, "There is no such endpoint. Use the whole of ANTHROPIC_BASE_URL, with its path.")
        if content is None:
            raise too_large(limit)
        request = AgentRequest(
            method=scope["method"],
            path=path,
            query=scope["query_string"].decode("latin-1"),
            headers=scope["headers"],
            content=content,
        )
        answering = asyncio.create_task(route.responder.respond(request, response))
        hang_up = asyncio.ensure_future(receive())
        hang_up.add_done_callback(lambda _: answering.cancel())
        route.answering.add(answering)
        try:
            await asyncio.wait([answering])
        finally:
            hang_up.cancel()
            route.answering.discard(answering)
        if answering.cancelled():
            raise Disconnected
        answering.result()


async def _read(receive: Receive, limit: int) -> bytes | None:
    """None if it is over the limit. It is read to its end even so, since a client listens only once it has sent all."""
    chunks, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Disconnected
        size += len(message["body"])
        if size <= limit:
            chunks.append(message["body"])
        if not message.get("more_body"):
            return b"".join(chunks) if size <= limit else None
