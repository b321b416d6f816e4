"""Sends requests through the SDK, which is used for credentials and transport only."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from typing import Any

import anthropic
import httpx2

from thinkchain_tui.claude.connection import Connection
from thinkchain_tui.claude.faults import reason_of, status_error
from thinkchain_tui.claude.features import require_features
from thinkchain_tui.claude.transport.bodies import (
    OLDER_VERSION,
    OLDER_VERTEX_VERSION,
    BodyEncoder,
    for_bedrock,
    needs_older_version,
)
from thinkchain_tui.claude.transport.proxies import ProxyTransport
from thinkchain_tui.claude.transport.sdk import NoCredentials, custom_headers, open_sdk
from thinkchain_tui.claude.transport.sse import EventParser, LineSplitter
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request

BRIEF = 8
MODEL_LIST_LIMIT = 2000
BETAS = "anthropic-beta"
MANY_MESSAGES = 1000
"""More than these are encoded in a thread, so that keys work meanwhile."""


class Client:
    """Speaks to one platform. Every failure comes out as a ModelError."""

    def __init__(self, connection: Connection) -> None:
        self._platform, self._proxies = connection.platform, ProxyTransport.of(connection.variables)
        self._model_id, self._no_key = connection.model_id, ""
        try:
            self._sdk = open_sdk(connection, self._proxies)
        except NoCredentials as error:
            self._sdk = open_sdk(connection, self._proxies, keyless=True)
            is_local_server = connection.base_url and not self._platform.is_cloud  # which may want no key
            self._no_key = "" if is_local_server else str(error)
        self.has_credentials = not self._no_key
        self.endpoint = str(self._sdk.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._own_betas = httpx2.Headers(custom_headers(connection)).get_list(BETAS, split_commas=True)
        self._bodies = BodyEncoder()

    async def events(self, request: Request) -> AsyncGenerator[list[Json], None]:
        require_features(self._platform, request)
        parser = EventParser()
        with self._translated(request):
            is_older = needs_older_version(request)
            options = self._headers(request.betas, is_older=is_older)
            sending = {"options": options, **await self._payload(request.body, is_older=is_older)}
            async with self._stream("post", "/v1/messages", **sending) as response:
                if "event-stream" not in (kind := response.headers.get("content-type", "event-stream")):
                    raise ModelError(f"{self.endpoint} answered with {kind}, not a stream. Is it the right endpoint?")
                async for chunk in response.aiter_bytes():
                    yield parser.feed(chunk)
        yield parser.feed(b"\n\n")

    async def models(self) -> dict[str, Json]:
        """The endpoint's models by id, each as it was listed."""
        if refusal := self._platform.refusal("model_list"):
            raise ModelError(refusal)
        listed: dict[str, Json] = {}
        query: dict[str, object] = {"limit": 1000}
        with self._translated():
            while len(listed) < MODEL_LIST_LIMIT:
                page = await self._sdk.get("/v1/models", cast_to=object, options={"params": query, "timeout": BRIEF})
                if not isinstance(page, dict) or not isinstance(page.get("data"), list):
                    raise ModelError(f"{self.endpoint} gave no list of models.")
                found = {str(each["id"]): each for each in page["data"] if isinstance(each, dict) and "id" in each}
                is_last = not page.get("has_more") or found.keys() <= listed.keys()
                listed |= found
                if is_last:
                    break
                query["after_id"] = page.get("last_id")
        return listed

    async def count_tokens(self, body: Json) -> int:
        body = {**body, "model": self._model_id(body["model"])}
        with self._translated():
            answer = await self._sdk.post(
                "/v1/messages/count_tokens", cast_to=object, options={"timeout": BRIEF}, **await self._payload(body)
            )
        match answer:
            case {"input_tokens": int(count)} | {"inputTokens": int(count)}:
                return count
        raise ModelError(f"{self.endpoint} does not count tokens.")

    async def get(self, path: str) -> object:
        with self._translated():
            return await self._sdk.get(path, cast_to=object)

    async def post(self, path: str, content: bytes, betas: Sequence[str], *, is_older: bool) -> object:
        options = self._headers(betas, is_older=is_older)
        with self._translated():
            return await self._sdk.post(path, cast_to=object, content=content, options=options)

    async def lines(self, path: str) -> AsyncGenerator[bytes, None]:
        """The lines of a download that are not blank, as they arrive."""
        splitter = LineSplitter()
        with self._translated():
            async with self._stream("get", path) as response:
                async for chunk in response.aiter_bytes():
                    for line in filter(bytes.strip, splitter.feed(chunk)):
                        yield line
        for line in filter(bytes.strip, splitter.feed(b"\n")):
            yield line

    async def close(self) -> None:
        await self._sdk.close()

    async def _payload(self, body: Json, *, is_older: bool = False) -> dict[str, Any]:
        """Bytes where the SDK takes them, since it would copy and encode the whole history again for every step."""
        match self._platform.name:
            case "bedrock":
                return {"body": for_bedrock(body)}
            case "vertex" if is_older:
                return {"body": body | {"anthropic_version": OLDER_VERTEX_VERSION}}
            case "vertex":
                return {"body": body}
        if len(body["messages"]) > MANY_MESSAGES:
            return {"content": await asyncio.to_thread(self._bodies.encode, body)}
        return {"content": self._bodies.encode(body)}

    def _headers(self, betas: Sequence[str], *, is_older: bool) -> anthropic.RequestOptions:
        headers = {BETAS: ",".join(dict.fromkeys([*self._own_betas, *betas]))} if betas else {}
        if is_older and self._platform.name not in ("bedrock", "vertex"):  # theirs is in the body
            headers["anthropic-version"] = OLDER_VERSION
        return {"headers": headers}

    @contextlib.asynccontextmanager
    async def _stream(self, method: str, path: str, **arguments: Any) -> AsyncIterator[httpx2.Response]:
        send = getattr(self._sdk, method)
        response = await send(
            path, cast_to=httpx2.Response, stream=True, stream_cls=anthropic.AsyncStream[object], **arguments
        )
        async with contextlib.aclosing(response):
            yield response

    @contextlib.contextmanager
    def _translated(self, request: Request | None = None) -> Iterator[None]:
        if self._no_key:
            raise ModelError(self._no_key)
        cloud = self._platform if self._platform.is_cloud else None
        try:
            yield
        except ModelError:
            raise
        except anthropic.APIStatusError as error:
            raise status_error(error.status_code, error.body, error.response.headers, request, cloud) from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            if isinstance(cause := error.__cause__ or error, ModelError):
                raise cause from None
            proxy = self._proxies and self._proxies.variable_for(self._sdk.base_url)
            route = f"{self.endpoint} through the proxy in {proxy}" if proxy else self.endpoint
            raise ModelError(f"The connection to {route} failed: {reason_of(cause)}.", passing=True) from error
        except Exception as error:  # the libraries for logins and proxies have errors of their own
            remedy = f" {self._platform.login_advice}" if self._platform.login else ""
            raise ModelError(f"The Anthropic SDK failed: {reason_of(error)}.{remedy}") from error
