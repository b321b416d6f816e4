"""Answers an agent from the real endpoint, passing bytes on as they come, and shows an observer what passes."""

import asyncio
import contextlib

import httpx2

from thinkchain_tui.claude.connection import ANTHROPIC_URL, Connection
from thinkchain_tui.claude.endpoint.listening import Listener, Observer
from thinkchain_tui.claude.endpoint.requests import AgentRequest, Disconnected, Headers, Refusal, Response
from thinkchain_tui.claude.endpoint.server import URL_VARIABLES
from thinkchain_tui.claude.faults import reason_of
from thinkchain_tui.claude.transport.proxies import LIMITS, ProxyTransport
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.config.settings.values import endpoint
from thinkchain_tui.core.loop.ports import ModelError

HOP_BY_HOP = {b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"transfer-encoding", b"upgrade"}
NOT_SENT_ON = HOP_BY_HOP | {b"host", b"content-length", b"accept-encoding", b"expect", b"proxy-authorization"}
NOT_SENT_BACK = HOP_BY_HOP | {b"content-length", b"content-encoding"}
"""With no length, the agent waits for the response's end, and by then its reply is saved."""
TIMEOUTS = httpx2.Timeout(None, connect=30).as_dict()
"""How long to wait for a reply is the agent's decision."""


def upstream_url(connection: Connection) -> str:
    """Where the agent's requests go. It speaks the Anthropic API, even if our own requests go to a cloud."""
    if not connection.platform.is_cloud and connection.base_url:
        return connection.base_url
    given = next(filter(None, map(connection.variables.get, URL_VARIABLES)), ANTHROPIC_URL)
    return endpoint(given)


class Forwarder:
    """It adds no credential, and never sends a request twice."""

    def __init__(self, connection: Connection, observe: Observer) -> None:
        self.url, self._observe = upstream_url(connection).rstrip("/"), observe
        transport = ProxyTransport.of(connection.variables) or httpx2.AsyncHTTPTransport(limits=LIMITS)
        self._client = httpx2.AsyncClient(transport=transport)

    async def close(self) -> None:
        await self._client.aclose()

    async def respond(self, request: AgentRequest, response: Response) -> None:
        listener = Listener(request, self._observe)
        try:
            upstream = await self._client.send(self._copy_of(request), stream=True)
        except (httpx2.HTTPError, httpx2.InvalidURL, ModelError) as error:
            failure = f"thinkchain-tui could not reach {without_login(self.url)}: {reason_of(error)}."
            listener.end(failure)
            raise Refusal(502, failure) from None
        except asyncio.CancelledError:
            listener.end("The agent hung up before the reply began.")
            raise
        async with contextlib.aclosing(upstream):
            await _relay(upstream, response, listener)

    def _copy_of(self, request: AgentRequest) -> httpx2.Request:
        return httpx2.Request(
            request.method,
            f"{self.url}{request.path}{'?' if request.query else ''}{request.query}",
            headers=[*_without(request.headers, NOT_SENT_ON), (b"accept-encoding", b"identity")],
            content=request.content,
            extensions={"timeout": TIMEOUTS},
        )


async def _relay(upstream: httpx2.Response, response: Response, listener: Listener) -> None:
    failure = "The agent hung up before the reply was complete."
    try:
        await response.start(upstream.status_code, _without(upstream.headers.raw, NOT_SENT_BACK))
        listener.start(upstream.status_code, upstream.headers.get("content-type", ""))
        async for chunk in upstream.aiter_bytes():
            await response.write(chunk)
            listener.feed(chunk)
        failure = "The connection closed before the reply was complete."
    except httpx2.HTTPError as error:
        failure = f"The reply broke off: {reason_of(error)}."
        raise Disconnected from None
    finally:
        listener.end(failure)


def _without(headers: Headers, names: set[bytes]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in names]
