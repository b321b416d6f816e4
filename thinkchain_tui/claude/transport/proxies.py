"""Proxies. The SDK would find only those of the shell, and not those of a .env."""

from collections.abc import Mapping
from urllib import request as urllib_request

import httpx2

from thinkchain_tui.core.loop.ports import ModelError

LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
"""As the SDK has them."""


class ProxyTransport(httpx2.AsyncBaseTransport):
    """Sends each request through the proxy that HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY give it."""

    def __init__(self, proxies: Mapping[str, str]) -> None:
        self._proxies = proxies
        self._transports: dict[str, httpx2.AsyncHTTPTransport] = {}

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> "ProxyTransport | None":
        names = {kind: f"{kind}_proxy" for kind in ("https", "http", "all", "no")}
        proxies = {kind: variables.get(name) or variables.get(name.upper(), "") for kind, name in names.items()}
        return cls(proxies) if proxies["https"] or proxies["http"] or proxies["all"] else None

    def variable_for(self, url: httpx2.URL) -> str:
        """The variable that names this URL's proxy, or "" if it is reached directly."""
        host = f"{url.host}:{url.port}" if url.port and ":" not in url.host else url.host
        if urllib_request.proxy_bypass_environment(host, self._proxies):  # type: ignore[attr-defined]
            return ""
        return next((f"{kind.upper()}_PROXY" for kind in (url.scheme, "all") if self._proxies.get(kind)), "")

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (variable := self.variable_for(request.url)) not in self._transports:
            self._transports[variable] = self._transport(variable)
        return await self._transports[variable].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, variable: str) -> httpx2.AsyncHTTPTransport:
        url = self._proxies.get(variable.removesuffix("_PROXY").lower())
        if url:  # GNOME writes socks://, and curl takes a bare host
            url = url.replace("socks://", "socks5://", 1) if "://" in url else f"http://{url}"
        try:
            return httpx2.AsyncHTTPTransport(proxy=url, limits=LIMITS)
        except (ValueError, httpx2.InvalidURL):  # the URL is not quoted, since it may hold a password
            raise ModelError(f"{variable} must be an http, https, socks5 or socks5h URL.") from None
