"""Reads a log of requests, with or without their responses, and joins them into conversations."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.core.journal.records import NO_OPTIONS, Entry, Json
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.workbench.importing import chat_completions, foreign
from thinkchain_tui.workbench.importing.builder import Builder, blocks_of
from thinkchain_tui.workbench.importing.document import object_in, reading, unpacked
from thinkchain_tui.workbench.importing.joiner import Joiner
from thinkchain_tui.workbench.importing.requests import TOKENS

REQUEST_KEYS = ("request", "request_body", "requestBody", "body", "params", "kwargs", "input", "inputBodyJson")
RESPONSE_KEYS = ("response", "response_body", "responseBody", "output", "outputBodyJson", "result")
BODY_KEYS = (*RESPONSE_KEYS, "body", "body_raw", "message")
TIME_KEYS = ("timestamp", "time", "ts", "start_time", "startTime", "created_at")


@dataclass(frozen=True, slots=True)
class LoggedCall:
    """One request in the Messages API's form, and how it ended."""

    original: Json
    """The object in the file, for an error's line."""
    request: Json
    reply: Json | None = None
    error: str = ""
    started: float | None = None
    ended: float | None = None
    conversation: str = ""
    """Calls that differ in this are never joined."""


def request_in(line: Any) -> Json | None:
    """Finds the body: the line itself, or up to two levels down, as loggers, gateways and batch files wrap it."""
    level = [line]
    for _ in range(3):
        holders = [each for each in map(unpacked, level) if isinstance(each, dict)]
        if body := next((each for each in holders if "messages" in each), None):
            return body
        level = [each[key] for each in holders for key in REQUEST_KEYS if key in each]
    return None


def calls_in_log(lines: Iterable[Any], skipped: Counter[str]) -> Iterator[LoggedCall]:
    """A response may stand in its request's line, or in the next."""
    last = None
    for line in lines:
        with reading(line):
            if (body := request_in(line)) is not None:
                yield from [last] if last else []
                last = _call(line, body, skipped)
            elif (
                last and not last.reply and not last.error and (answered := _answered(last, line, skipped)) is not last
            ):
                last = answered
            else:
                skipped["line (neither a request nor its response)"] += 1
    yield from [last] if last else []


def join(calls: Iterable[LoggedCall], name: str, new_sink: Callable[[], list[Entry]], skipped: Counter[str]) -> None:
    joiners: dict[str, Joiner[list[Entry]]] = {}
    now = time.time()
    for call in calls:
        if call.conversation not in joiners:
            joiners[call.conversation] = Joiner(name, new_sink)
        joiner, now = joiners[call.conversation], call.started or now
        with reading(call.original):
            if call.error:
                joiner.begin(call.request, now).fail(call.error, call.ended or now)
                continue
            if call.reply:
                (counter := Builder()).said(blocks_of(call.reply))
                skipped.update(counter.skipped)
            joiner.add(call.request, call.reply, started=now, ended=call.ended)


def _call(line: Json, body: Json, skipped: Counter[str]) -> LoggedCall:
    own = {key: value for key, value in body.items() if body is not line or key not in (*RESPONSE_KEYS, *TIME_KEYS)}
    request = chat_completions.as_request({"model": line.get("modelId"), **own}, skipped)
    moments = (holder.get(key) for holder in (line, object_in(line, "request")) for key in TIME_KEYS)
    call = LoggedCall(line, request, started=next(filter(None, map(foreign.seconds, moments)), None))
    if not (responses := [line[key] for key in RESPONSE_KEYS if line.get(key)]):
        return _answered(call, {"error": line["error"]}, skipped) if line.get("error") else call
    if (answered := _answered(call, responses[0], skipped)) is call:
        skipped["response (of an unknown form)"] += 1
    return answered


def _answered(call: LoggedCall, response: Any, skipped: Counter[str], depth: int = 0) -> LoggedCall:
    """Gives the same call if this is no response."""
    match response := unpacked(response):
        case {"choices": _}:
            reply = chat_completions.as_reply(response, skipped)
            return replace(call, reply=reply) if reply else call
        case {"role": "assistant"}:
            (message,) = chat_completions.as_messages([response], Counter())
            return replace(call, reply=response | message)
        case {"content": list()}:
            return replace(call, reply=response)
        case {"error": {"message": reason} | reason} if reason:
            return replace(call, error=foreign.as_text(reason))
        case [{"type": "message_start"}, *_]:
            return _streamed(call, response)
        case str() if '"message_start"' in response:
            return _streamed(call, [unpacked(each[5:]) for each in response.split("\n") if each.startswith("data:")])
        case dict() if depth < 2:
            inner = (_answered(call, response[key], skipped, depth + 1) for key in BODY_KEYS if key in response)
            return next((each for each in inner if each is not call), call)
    return call


def _streamed(call: LoggedCall, events: list[Any]) -> LoggedCall:
    accumulator = Accumulator(NO_OPTIONS, lambda event: None)
    try:
        for event in events:
            accumulator.feed(event)
    except ModelError as error:
        return replace(call, error=str(error))
    if not accumulator.finished:
        return replace(call, error="The stream ended before the reply did.")
    reply = accumulator.reply()
    counts = reply.usage.input, reply.usage.output, reply.usage.cache_read, reply.usage.cache_write
    usage = dict(zip(TOKENS, counts, strict=True))
    return replace(call, reply={"content": list(reply.content), "stop_reason": reply.stop_reason, "usage": usage})
