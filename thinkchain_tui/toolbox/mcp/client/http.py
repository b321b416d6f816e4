"""The two HTTP transports."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from thinkchain_tui.toolbox.mcp.client.stdio import MESSAGE_LIMIT
from thinkchain_tui.toolbox.mcp.config.entries import Address

TIMEOUT = httpx2.Timeout(30, read=None)  # calls have clocks of their own, and a quiet stream is not a dead one


class Remote:
    """The link to a server on the web."""

    def __init__(self, address: Address, auth: httpx2.Auth | None) -> None:
        self.status = 0
        """Of the latest response, which the SDK's errors leave out."""
        self._address, self._auth = address, auth

    @property
    def may_speak_otherwise(self) -> bool:
        return self.status in (400, 404, 405)

    @property
    def cause(self) -> str:
        if self.status < 400:
            return ""
        advice = {401: ". Check its token", 403: ". Check its token", 404: ". Check its url"}.get(self.status, "")
        return f"it answered HTTP {self.status} {httpx2.codes.get_reason_phrase(self.status)}{advice}"

    async def catch_up(self) -> None:
        """Its logs come in order with its answers."""

    @contextlib.asynccontextmanager
    async def streams(self, kind: str) -> AsyncIterator[Any]:
        url = self._address.url
        if kind == "sse":
            async with sse_client(url, httpx_client_factory=self._client, max_sse_event_size=MESSAGE_LIMIT) as streams:
                yield streams
        else:
            async with (
                self._client() as client,
                streamable_http_client(
                    url, http_client=client, max_sse_event_size=MESSAGE_LIMIT, keep_open_on_network_error=True
                ) as streams,
            ):
                yield streams

    def _client(self, headers: object = None, timeout: object = None, auth: object = None) -> httpx2.AsyncClient:
        hooks = {"response": [self._note]}
        return httpx2.AsyncClient(headers=self._address.headers, auth=self._auth, timeout=TIMEOUT, event_hooks=hooks)

    async def _note(self, response: httpx2.Response) -> None:
        if response.request.method == "POST" or not self.status:  # later GETs and DELETEs are optional
            self.status = response.status_code
