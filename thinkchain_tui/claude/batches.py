"""Message Batches: many requests at half price, answered within a day."""

import contextlib
import json
import re
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable
from urllib.parse import quote

from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.claude.faults import implied_status, status_error
from thinkchain_tui.claude.service import Service
from thinkchain_tui.claude.transport.bodies import as_bytes
from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError

PATH = "/v1/messages/batches"
MOST_REQUESTS, MOST_BYTES = 100_000, 256_000_000
CUSTOM_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
OUTCOMES = ("processing", "succeeded", "errored", "canceled", "expired")
_ENVELOPE = b'{"requests":[%s]}'


@dataclass(frozen=True, slots=True)
class Batch:
    """The state of a batch when it was asked for."""

    id: str
    status: str
    """One of in_progress, canceling and ended."""
    counts: Mapping[str, int]
    """How many of its requests have each of the OUTCOMES."""

    @property
    def has_ended(self) -> bool:
        return self.status == "ended"


@runtime_checkable
class Transport(Protocol):
    """The part of the SDK's client that batches use."""

    async def get(self, path: str) -> object: ...

    async def post(self, path: str, content: bytes, betas: Sequence[str] = ()) -> object: ...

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

    async def submit(self, requests: Mapping[str, Request]) -> AsyncGenerator[tuple[Batch, list[str]], None]:
        """Send the requests, by custom id, in as few batches as the API's limits allow.

        Each batch is yielded with its ids before the next is sent, so that the caller can save what it has paid for.
        """
        if unfit := [name for name in requests if not CUSTOM_ID.fullmatch(name)]:
            raise ValueError(f"A custom id must match {CUSTOM_ID.pattern}, and {unfit[0]!r} does not.")
        for entries in _parts(requests):
            betas = sorted({beta for name in entries for beta in requests[name].betas})
            try:
                answer = await self.transport.post(PATH, _ENVELOPE % b",".join(entries.values()), betas)
            except ModelError as error:
                if error.passing and error.status in (None, 502, 504):  # only the answer may have been lost
                    raise ModelError(f"{error} The batch may have been accepted, so it was not sent again.") from error
                raise
            yield _batch(answer), list(entries)

    async def state(self, batch_id: str) -> Batch:
        return _batch(await self.transport.get(_path(batch_id)))

    async def results(
        self, batch_id: str, requests: Mapping[str, Request]
    ) -> AsyncGenerator[tuple[str, Reply | ModelError], None]:
        """Yield one outcome for each of `requests`, which are all or some of an ended batch's, in any order."""
        waiting = dict(requests)
        async with contextlib.aclosing(self.transport.lines(f"{_path(batch_id)}/results")) as lines:
            async for line in lines:
                name, result = _entry(line)
                if request := waiting.pop(name, None):
                    yield name, _outcome(result, request)
        for name in waiting:
            yield name, ModelError(f"The batch {batch_id} has no result for this request.")


def _parts(requests: Mapping[str, Request]) -> Iterator[dict[str, bytes]]:
    part: dict[str, bytes] = {}
    size = len(_ENVELOPE)
    for name, request in requests.items():
        params = {key: value for key, value in request.body.items() if key != "stream"}
        entry = as_bytes({"custom_id": name, "params": params})
        if part and (len(part) == MOST_REQUESTS or size + len(entry) > MOST_BYTES):
            yield part
            part, size = {}, len(_ENVELOPE)
        part[name] = entry
        size += len(entry) + 1
    if part:
        yield part


def _path(batch_id: str) -> str:
    return f"{PATH}/{quote(batch_id, safe='')}"


def _batch(answer: object) -> Batch:
    match answer:
        case {"id": str(name), "processing_status": str(status), "request_counts": dict(counts)}:
            return Batch(name, status, {outcome: counts.get(outcome) or 0 for outcome in OUTCOMES})
    raise ModelError(f"The server's answer is not a batch: {str(answer)[:120]}.")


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
                accumulator.feed({"type": "message_start", "message": result.get("message")})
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
