"""Message Batches: many requests at half price, answered within a day."""

import contextlib
import json
import re
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol, runtime_checkable
from urllib.parse import quote

from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.claude.faults import implied_status, status_error
from thinkchain_tui.claude.service import Service
from thinkchain_tui.claude.transport.bodies import as_bytes, needs_older_version
from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError

PATH = "/v1/messages/batches"
MOST_REQUESTS, MOST_BYTES = 100_000, 256_000_000
CUSTOM_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
LISTED = 100
_ENVELOPE = b'{"requests":[%s]}'


class MaybeAccepted(ModelError):
    """A batch was sent, and only the answer may have been lost."""


@dataclass(frozen=True, slots=True)
class Batch:
    """The state of a batch when it was asked for."""

    id: str
    has_ended: bool
    size: int
    created: float
    """In seconds since the epoch, or 0 if the server does not say."""


@dataclass(slots=True)
class BatchPart:
    """As many requests as fit in one batch."""

    entries: dict[str, bytes] = field(default_factory=dict)
    """By custom id."""
    betas: set[str] = field(default_factory=set)
    is_older: bool = False
    """Whether a request needs the older version of the API."""


@runtime_checkable
class Transport(Protocol):
    """The part of the SDK's client that batches use."""

    async def get(self, path: str) -> object: ...

    async def post(self, path: str, content: bytes, betas: Sequence[str], *, is_older: bool) -> object: ...

    def lines(self, path: str) -> AsyncGenerator[bytes, None]: ...


@dataclass(frozen=True, slots=True)
class Batches:
    """Submits and follows batches. Nothing here waits or retries: a ModelError says whether that is worthwhile."""

    transport: Transport

    @classmethod
    async def of(cls, service: Service) -> "Batches":
        """Raises UserError where there are none."""
        service.platform.require("batches")
        if not isinstance(backend := await service.backend(), Transport):
            raise UserError(f"There are no batches at {backend.endpoint}.")
        return cls(backend)

    async def submit(self, part: BatchPart) -> Batch:
        content = _ENVELOPE % b",".join(part.entries.values())
        try:
            return _batch(await self.transport.post(PATH, content, sorted(part.betas), is_older=part.is_older))
        except ModelError as error:
            if error.status in (None, 502, 504):
                raise MaybeAccepted(f"{error} The batch may have been accepted, so it was not sent again.") from error
            raise

    async def state(self, batch_id: str) -> Batch:
        return _batch(await self.transport.get(_path(batch_id)))

    async def latest(self) -> list[Batch]:
        """The workspace's batches, newest first."""
        match await self.transport.get(f"{PATH}?limit={LISTED}"):
            case {"data": list(listed)}:
                return list(map(_batch, listed))
        raise ModelError("The server's answer is not a list of batches.")

    async def results(self, batch_id: str, requests: Mapping[str, Request]) -> dict[str, Reply | ModelError]:
        """The outcome of each of `requests` that an ended batch holds."""
        outcomes = {}
        async with contextlib.aclosing(self.transport.lines(f"{_path(batch_id)}/results")) as lines:
            async for line in lines:
                name, result = _entry(line)
                if name in requests:
                    outcomes[name] = _outcome(result, requests[name])
        return outcomes


def parts(requests: Mapping[str, Request]) -> Iterator[BatchPart]:
    """The requests, by custom id, in as few batches as the API's limits allow."""
    part, size = BatchPart(), len(_ENVELOPE)
    for name, request in requests.items():
        if not CUSTOM_ID.fullmatch(name):
            raise ValueError(f"A custom id must match {CUSTOM_ID.pattern}, and {name!r} does not.")
        params = {key: value for key, value in request.body.items() if key != "stream"}
        entry = as_bytes({"custom_id": name, "params": params})
        if part.entries and (len(part.entries) == MOST_REQUESTS or size + len(entry) > MOST_BYTES):
            yield part
            part, size = BatchPart(), len(_ENVELOPE)
        part.entries[name] = entry
        part.betas.update(request.betas)
        part.is_older |= needs_older_version(request)
        size += len(entry) + 1
    if part.entries:
        yield part


def _path(batch_id: str) -> str:
    return f"{PATH}/{quote(batch_id, safe='')}"


def _batch(answer: object) -> Batch:
    match answer:
        case {"id": str(name), "processing_status": str(status), "request_counts": dict(counts), **rest}:
            size = sum(count for count in counts.values() if isinstance(count, int))
            return Batch(name, has_ended=status == "ended", size=size, created=_time(rest.get("created_at")))
    raise ModelError(f"The server's answer is not a batch: {str(answer)[:120]}.")


def _time(text: object) -> float:
    try:
        return datetime.fromisoformat(str(text)).timestamp()
    except ValueError:
        return 0.0


def _entry(line: bytes) -> tuple[str, Json]:
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"custom_id": str(name), "result": dict(result)}:
                return name, result
    raise ModelError(f"The server sent a malformed result: {line[:80]!r}.", passing=True)


def _outcome(result: Json, request: Request) -> Reply | ModelError:
    match result.get("type"):
        case "succeeded":
            accumulator = Accumulator(request.options, lambda event: None, batched=True)
            try:
                accumulator.feed_whole(result.get("message"))
            except ModelError as error:
                return error
            return accumulator.reply()
        case "errored":
            return status_error(implied_status(result) or 400, result, {}, request)
        case "expired":
            return ModelError("The batch expired before this request was answered.", passing=True)
        case "canceled":
            return ModelError("The batch was cancelled before this request was answered.")
    return ModelError(f"The batch gave this request a result of an unknown kind, {result.get('type')}.")
