"""Does in the fork server what an agent's libraries put off until its first request, so that no run has to.

That is over half of a short run's time. It uses no socket, thread or event loop, and only libraries that are loaded.
"""

import contextlib
import json
import sys
from importlib import import_module
from typing import Any

AGENT_PARTS = "<agent>"
"""Stands for this among the libraries that a fork server is to load."""
LAZY_MODULES = {
    "pydantic_ai": ("pydantic_ai.models.anthropic", "pydantic_ai.providers.anthropic", "genai_prices.data"),
    "langchain": ("langchain_anthropic", "langchain_core.tracers.context"),
    "anthropic": (
        "anyio._backends._asyncio",
        "concurrent.futures.thread",
        "encodings.idna",
        "httpcore2",
        "opentelemetry.propagate",
        "truststore",
    ),
}
"""By the library that will want them. A library comes before those that it is built on."""
MODEL = "claude-sonnet-5"
BLOCKS: tuple[tuple[dict[str, Any], dict[str, Any]], ...] = (
    ({"type": "text", "text": ""}, {"type": "text_delta", "text": "."}),
    ({"type": "tool_use", "id": "a", "name": "a", "input": {}}, {"type": "input_json_delta", "partial_json": "{}"}),
)


def warm_up_agent() -> None:
    for library, modules in LAZY_MODULES.items():
        for module in modules if library in sys.modules else ():
            with contextlib.suppress(Exception):  # another version may have other parts
                import_module(module)
    if prices := sys.modules.get("genai_prices"):
        with contextlib.suppress(Exception):
            prices.calc_price(prices.Usage(input_tokens=1), MODEL, provider_id="anthropic")
    if "anthropic" in sys.modules:
        _read_made_up_replies()


def _read_made_up_replies() -> None:
    """The SDK builds the validator for each kind of reply when it first meets one."""
    http = sys.modules.get("httpx2") or import_module("httpx")

    def respond(request: Any) -> Any:
        if not json.loads(request.content).get("stream"):
            return http.Response(200, json=_message([block for block, _ in BLOCKS]))
        events = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events())
        return http.Response(200, text=events, headers={"content-type": "text/event-stream"})

    transport = http.Client(transport=http.MockTransport(respond), trust_env=False)
    request = {"model": MODEL, "max_tokens": 1, "messages": [{"role": "user", "content": "."}]}
    with sys.modules["anthropic"].Anthropic(api_key="none", base_url="http://none", http_client=transport) as client:
        for messages in (client.beta.messages, client.messages):
            messages.create(**request)
            with messages.stream(**request) as stream:
                stream.until_done()


def _message(content: list[Any]) -> dict[str, Any]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"id": "a", "type": "message", "role": "assistant", "model": MODEL, "content": content, "usage": usage}


def _events() -> list[dict[str, Any]]:
    events: list[dict[str, Any]] = [{"type": "message_start", "message": _message([])}]
    for index, (block, delta) in enumerate(BLOCKS):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 1}}
    return [*events, ending, {"type": "message_stop"}]
