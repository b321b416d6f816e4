"""A request of an agent's, the response to it, and the one who gives that response."""

import json
import time
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from starlette.types import Send

from thinkchain_tui.claude.faults import STATUS_OF_TYPE
from thinkchain_tui.core.journal.records import Json

Headers = Sequence[tuple[bytes, bytes]]
MESSAGES = "/v1/messages"
STREAM, JSON = (b"content-type", b"text/event-stream"), (b"content-type", b"application/json")
MESSAGES_LIMIT, UPLOAD_LIMIT = 32 * 2**20, 500 * 2**20
"""The API's own limits, in bytes."""
ERROR_TYPES = {status: kind for kind, status in reversed(STATUS_OF_TYPE.items())}


class Refusal(Exception):
    """A request that gets an error in the API's own shape."""

    def __init__(
        self, status: int, message: str, details: Json | None = None, *, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.details = status, details
        self.headers = [(name.encode(), value.encode()) for name, value in (headers or {}).items()]

    @property
    def body(self) -> Json:
        kind = ERROR_TYPES.get(self.status, "api_error" if self.status >= 500 else "invalid_request_error")
        details = {"details": self.details} if self.details else {}
        return {"type": "error", "error": {"type": kind, "message": str(self), **details}}


class Disconnected(Exception):
    """The response has begun and cannot be finished, so the agent's connection is closed."""


@dataclass(frozen=True, slots=True)
class AgentRequest:
    method: str
    path: str
    """Below the base URL, as it was written."""
    query: str
    headers: Headers
    """With their names in lower case."""
    content: bytes
    received: float = field(default_factory=time.time)

    @property
    def asks_model(self) -> bool:
        return self.method == "POST" and self.path == MESSAGES

    @property
    def betas(self) -> list[str]:
        return [beta.strip() for beta in self.header("anthropic-beta").split(",") if beta.strip()]

    @property
    def credentials(self) -> dict[str, str]:
        return {name: self.header(name) for name in ("x-api-key", "authorization")}

    def header(self, name: str) -> str:
        return ",".join(value.decode("latin-1") for key, value in self.headers if key == name.encode())

    def body(self) -> Json:
        """Raises Refusal unless the content is a JSON object."""
        try:
            body = json.loads(self._inflated(), parse_constant=_refuse_constant)
        except (ValueError, RecursionError, zlib.error) as error:
            raise Refusal(400, f"The request body is not valid JSON: {error}") from None
        if not isinstance(body, dict):
            raise Refusal(400, "The request body must be a JSON object.")
        return body

    def _inflated(self) -> bytes:
        encoding = self.header("content-encoding").strip().lower()
        if encoding in ("", "identity"):
            return self.content
        if encoding not in ("gzip", "deflate"):
            raise Refusal(415, f"thinkchain-tui cannot read a body in {encoding}. Send it plain, or in gzip.")
        content = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(self.content, MESSAGES_LIMIT + 1)
        if len(content) > MESSAGES_LIMIT:
            raise too_large(MESSAGES_LIMIT)
        return content


class Response:
    """What goes back to the agent, piece by piece."""

    def __init__(self, send: Send) -> None:
        self._send, self.has_started = send, False

    async def start(self, status: int, headers: Headers) -> None:
        self.has_started = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, chunk: bytes) -> None:
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def send_json(self, status: int, body: Json, headers: Headers = ()) -> None:
        await self.start(status, [JSON, *headers])
        await self.write(json.dumps(body).encode())

    async def end(self) -> None:
        await self._send({"type": "http.response.body"})


class Responder(Protocol):
    """Who answers an agent: the real endpoint, or a run's own model."""

    async def respond(self, request: AgentRequest, response: Response) -> None:
        """The response ends when this returns. It is cancelled if the agent hangs up, and may raise Refusal."""


def too_large(limit: int) -> Refusal:
    return Refusal(413, f"The request is larger than the limit of {limit // 2**20} MB.")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")
