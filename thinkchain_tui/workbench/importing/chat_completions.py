"""Converts OpenAI's Chat Completions to the Messages API's form. What is in that form already passes unchanged."""

from collections import Counter
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.workbench.importing import foreign
from thinkchain_tui.workbench.importing.builder import blocks_of
from thinkchain_tui.workbench.importing.document import Malformed, object_in, objects_in, reading

READ = ("role", "content", "tool_calls", "function_call", "refusal", "reasoning_content", "tool_call_id")
OF_A_REPLY = ("id", "type", "model", "usage", "stop_reason", "stop_sequence", "stop_details", "cache_control")
"""People put the API's whole reply in their history."""
RENAMED = {"max_completion_tokens": "max_tokens", "functions": "tools", "function_call": "tool_choice"}
CHOICES = {"auto": "auto", "none": "none", "required": "any", "any": "any"}
STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def as_request(body: Json, skipped: Counter[str]) -> Json:
    request = {RENAMED.get(key, key): value for key, value in body.items() if value is not None}
    request["messages"] = as_messages(body.get("messages") or [], skipped, within=body)
    if isinstance(tools := request.get("tools"), list):
        request["tools"] = [foreign.tool_entry(each) if isinstance(each, dict) else each for each in tools]
    if stop := request.pop("stop", None):
        request["stop_sequences"] = stop if isinstance(stop, list) else [stop]
    is_serial = request.pop("parallel_tool_calls", True) is False and bool(tools)
    if choice := _tool_choice(request.pop("tool_choice", "auto" if is_serial else None), skipped):
        one_at_a_time = {"disable_parallel_tool_use": True} if is_serial and choice["type"] != "none" else {}
        request["tool_choice"] = choice | one_at_a_time
    request.pop("stream_options", None)
    return request


def as_messages(messages: Any, skipped: Counter[str], within: object = None) -> list[Json]:
    if not isinstance(messages, list):
        raise Malformed("messages must be a list", within)
    return [_message(each, skipped) if isinstance(each, dict) else each for each in messages]


def as_reply(completion: Json, skipped: Counter[str]) -> Json | None:
    if not (choices := objects_in(completion, "choices")) or not object_in(choices[0], "message"):
        return None
    skipped["choice (after the first)"] += len(choices) - 1
    usage = object_in(completion, "usage")
    return {
        "id": completion.get("id"),
        "content": _message({"role": "assistant", **choices[0]["message"]}, skipped).get("content"),
        "stop_reason": STOP_REASONS.get(str(choices[0].get("finish_reason"))),
        "usage": foreign.token_usage(
            prompt=usage.get("prompt_tokens"),
            output=usage.get("completion_tokens"),
            cache_read=object_in(usage, "prompt_tokens_details").get("cached_tokens"),
        ),
    }


def _message(message: Json, skipped: Counter[str]) -> Json:
    role = str(message.get("role")).strip().lower()
    is_result = role in ("tool", "function")
    known = (*READ, *OF_A_REPLY, "name") if is_result else (*READ, *OF_A_REPLY)
    skipped.update(f"field ({key}, of a message)" for key, value in message.items() if value and key not in known)
    with reading(message):
        if is_result:
            return {"role": "user", "content": [_result(message)]}
        if role not in ("user", "assistant", "system", "developer"):
            raise Malformed(f"a message needs a role such as user or assistant, not {role[:40]!r}", message)
        if message.keys().isdisjoint(READ[1:]):
            raise Malformed("a message needs content", message)
        blocks = [*_asides(message), *map(_part, blocks_of(message)), *_calls(message)]
    return {"role": "system" if role == "developer" else role, "content": blocks}


def _result(message: Json) -> Json:
    content = message.get("content")
    has_parts = isinstance(content, list) and all(isinstance(each, dict) and _is_part(each) for each in content)
    blocks = list(map(_part, blocks_of(message))) if has_parts else [foreign.value_block(content)]
    return foreign.result_block(message.get("tool_call_id") or message.get("name"), blocks)


def _is_part(value: Json) -> bool:
    return value.get("type") in ("text", "image", "image_url", "document", "file")


def _asides(message: Json) -> list[Json]:
    thought, refusal = message.get("reasoning_content"), message.get("refusal")
    blocks = [foreign.thinking_block(thought)] if thought else []
    return [*blocks, foreign.value_block(refusal)] if refusal else blocks


def _calls(message: Json) -> list[Json]:
    older = [{"function": message["function_call"]}] if message.get("function_call") else []
    blocks = []
    for call in (*objects_in(message, "tool_calls"), *older):
        function = object_in(call, "function") or object_in(call, "custom")
        if not isinstance(function.get("name"), str):
            raise Malformed("a tool call needs a function with a name", call)
        arguments = function.get("arguments", function.get("input"))
        blocks.append(foreign.call_block(call.get("id"), function["name"], arguments))
    return blocks


def _part(part: Json) -> Json:
    match part:
        case {"type": "image_url", "image_url": {"url": url} | url} | {"type": "file", "file": {"file_data": url}}:
            return foreign.url_block(url)
        case {"type": "refusal", "refusal": str(text)}:
            return text_block(text)
    return part


def _tool_choice(choice: Any, skipped: Counter[str]) -> Json | None:
    match choice:
        case None:
            return None
        case str() if choice.strip().lower() in CHOICES:
            return {"type": CHOICES[choice.strip().lower()]}
        case {"type": "auto" | "any" | "none" | "tool"}:
            return dict(choice)
        case {"function": {"name": str(name)}} | {"name": str(name)}:
            return {"type": "tool", "name": name}
    skipped["field (tool_choice)"] += 1
    return None
