"""Answers an agent from a `Model` of ours, in the place of the real endpoint.

A reply is whole before the agent gets any of it, so that one which must not be acted on can be held back.
"""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Iterator

from thinkchain_tui.claude.endpoint.requests import (
    JSON,
    MESSAGES,
    STREAM,
    AgentRequest,
    Disconnected,
    Refusal,
    Response,
)
from thinkchain_tui.claude.models import MODELS
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.loop.ports import ModelError

Answer = Callable[[AgentRequest, Json], Awaitable[Reply]]
"""Is given a request and its body, with its whole history. It raises Refusal or ModelError."""
HELD_BY_A_THREAD = ("system", "tools")
KEEP_ALIVE = 30.0
"""Seconds between signs of life, so that the agent outwaits a batch or a rate limit."""


class ModelResponder:
    """Serves one agent. It holds that agent's threads itself, since a cloud, a batch or a recording cannot."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._threads: dict[str, Json] = {}

    async def respond(self, request: AgentRequest, response: Response) -> None:
        if not request.asks_model:
            await response.send_json(200, _answer_to_other(request))
            return
        body = request.body()
        is_streamed, is_threaded = bool(body.get("stream")), "thread" in body
        body = self._whole(body)
        answering = asyncio.ensure_future(self._answer(request, body))
        try:
            reply = await _awaited_in_sight(answering, response, is_streamed=is_streamed)
        finally:
            answering.cancel()
            await asyncio.wait([answering])
        message = _message(reply)
        if is_threaded:
            said = {"role": "assistant", "content": message["content"]}
            held = {key: body[key] for key in HELD_BY_A_THREAD if key in body}
            self._threads[message["id"]] = held | {"messages": [*body["messages"], said]}
        await response.write(b"".join(map(_framed, _events(message, reply))) if is_streamed else _encoded(message))

    def _whole(self, body: Json) -> Json:
        """The same request, as it would be sent with no thread."""
        if not isinstance(body.get("messages"), list):
            raise Refusal(400, "messages: a list is required")
        match body.pop("thread", None):
            case {"type": "continue", "previous_message_id": str(previous)} if previous in self._threads:
                held = self._threads.pop(previous)
                return body | held | {"messages": held["messages"] + body["messages"]}
            case {"type": "continue"}:
                raise Refusal(404, "There is no such thread.", {"error_code": "thread_not_found"})
        return body


async def _awaited_in_sight(answering: asyncio.Future[Reply], response: Response, *, is_streamed: bool) -> Reply:
    """Starts the response: with the reply if that comes soon, so that an error has its status, and else without it."""
    while not (await asyncio.wait([answering], timeout=KEEP_ALIVE))[0]:
        if not response.has_started:
            await response.start(200, [STREAM if is_streamed else JSON])
        await response.write(_framed({"type": "ping"}) if is_streamed else b"\n")
    try:
        reply = answering.result()
    except (Refusal, ModelError) as error:
        refusal = error if isinstance(error, Refusal) else _refusal(error)
        if not response.has_started:
            raise refusal from None
        await response.write(_framed(refusal.body) if is_streamed else b"")
        raise Disconnected from None
    if not response.has_started:
        await response.start(200, [STREAM if is_streamed else JSON])
    return reply


def _refusal(error: ModelError) -> Refusal:
    headers = {"x-should-retry": "true" if error.passing else "false"}
    if error.retry_after is not None:
        headers["retry-after"] = f"{error.retry_after:g}"
    if rejection := error.rejection:
        return Refusal(rejection.status, rejection.message, rejection.details, headers=headers)
    return Refusal(error.status or 502, str(error), headers=headers)


def _answer_to_other(request: AgentRequest) -> Json:
    """These come from our own tables, so that they are the same in a replay."""
    models = [{"type": "model", "id": name, "display_name": name} for name in MODELS]
    match request.method, request.path:
        case "POST", path if path == f"{MESSAGES}/count_tokens":
            return {"input_tokens": estimate_tokens(body := request.body(), str(body.get("model")))}
        case "GET", "/v1/models":
            return {"data": models, "has_more": False, "first_id": models[0]["id"], "last_id": models[-1]["id"]}
        case "GET", path if found := [each for each in models if path == f"/v1/models/{each['id']}"]:
            return found[0]
    raise Refusal(404, f"thinkchain-tui serves messages, token counts and models here, and not {request.path}.")


def _message(reply: Reply) -> Json:
    usage = reply.usage
    return {
        "id": f"msg_{os.urandom(12).hex()}",
        "type": "message",
        "role": "assistant",
        "model": reply.options.model,
        "content": list(reply.content),
        "stop_reason": reply.stop_reason,
        "stop_sequence": reply.stop_sequence,
        "stop_details": reply.stop_details,
        **({"container": {"id": reply.container}} if reply.container else {}),
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
        },
    }


def _events(message: Json, reply: Reply) -> Iterator[Json]:
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
    opening: Json = message | dict.fromkeys(ending) | {"content": [], "usage": message["usage"] | {"output_tokens": 0}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(reply.content):
        start, deltas = _in_parts(block, reply)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": reply.usage.output}}
    yield {"type": "message_stop"}


def _in_parts(block: Json, reply: Reply) -> tuple[Json, list[Json]]:
    """The block as it begins, and its deltas. Many clients read these fields from deltas alone."""
    match block:
        case {"type": "text", "text": text, **rest}:
            cited = [{"type": "citations_delta", "citation": each} for each in rest.pop("citations", None) or ()]
            return {"type": "text", "text": "", **rest}, [*cited, {"type": "text_delta", "text": text}]
        case {"type": "thinking", "thinking": text}:
            signed = {"type": "signature_delta", "signature": block.get("signature", "")}
            return block | {"thinking": "", "signature": ""}, [{"type": "thinking_delta", "thinking": text}, signed]
        case {"type": "tool_use" | "server_tool_use" | "mcp_tool_use", "id": call_id, "input": arguments}:
            raw = reply.unparsed.get(call_id) or json.dumps(arguments)
            return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": raw}]
    return block, []


def _framed(event: Json) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (event["type"].encode(), _encoded(event))


def _encoded(value: Json) -> bytes:
    return json.dumps(value).encode()
