"""Reads Pydantic AI's message history, as `all_messages_json()` writes it."""

import json
from collections.abc import Iterable
from typing import Any

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json, Options
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.workbench.importing import foreign
from thinkchain_tui.workbench.importing.builder import Builder
from thinkchain_tui.workbench.importing.document import Malformed, object_in, objects_in, reading
from thinkchain_tui.workbench.importing.requests import usage_in

URL_KINDS = ("image-url", "document-url", "audio-url", "video-url")
FAILED = ("failed", "denied", "interrupted", "retried", "skipped")


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and "parts" in value and value.get("kind") in ("request", "response")


def joined(histories: Iterable[list[Json]]) -> list[list[Json]]:
    """Joins the histories of one conversation. A program saves, after each run, its new messages or all of them."""
    conversations: dict[object, dict[str, Json]] = {}
    for number, history in enumerate(histories):
        key = str(history[0].get("conversation_id") or number)
        messages = conversations.setdefault(key, {})  # each message has its time, so only a copy equals it
        messages |= {digest(message=each): each for each in history}
    return [list(messages.values()) for messages in conversations.values()]


def read_history(messages: list[Any], builder: Builder) -> None:
    instructions = None
    for message in messages:
        if not is_message(message):
            raise Malformed("a message of Pydantic AI needs parts, and a kind of request or response", message)
        builder.now = foreign.seconds(message.get("timestamp")) or builder.now
        with reading(message):
            if message["kind"] == "response":
                _read_response(message, builder)
            else:
                _read_request(message, builder)
                instructions = message.get("instructions") or instructions
    builder.system = "\n\n".join(filter(None, [builder.system, foreign.as_text(instructions)]))


def _read_request(message: Json, builder: Builder) -> None:
    results: list[Json] = []
    said: list[Json] = []
    for part in objects_in(message, "parts"):
        content, call_id = part.get("content"), part.get("tool_call_id")
        match part.get("part_kind"):
            case "system-prompt":
                builder.instructions([foreign.value_block(content)])
            case "user-prompt":
                said += map(_item, content if isinstance(content, list) else [content])
            case "tool-return":
                results.append(
                    foreign.result_block(call_id, _returned(content), is_error=part.get("outcome") in FAILED)
                )
            case "retry-prompt" if part.get("tool_name"):
                results.append(foreign.result_block(call_id, _retry_text(content), is_error=True))
            case "retry-prompt":
                said.append(text_block(_retry_text(content)))
            case "retry-feedback":
                said.append(foreign.value_block(content))
            case kind:
                builder.skipped[f"part ({kind})"] += 1
    builder.user([*results, *said])


def _read_response(message: Json, builder: Builder) -> None:
    blocks = []
    for part in objects_in(message, "parts"):
        match part.get("part_kind"):
            case "text":
                blocks.append(foreign.value_block(part.get("content")))
            case "thinking":
                blocks.append(foreign.thinking_block(part.get("content")))
            case "tool-call":
                blocks.append(foreign.call_block(part.get("tool_call_id"), part.get("tool_name"), part.get("args")))
            case "compaction" if part.get("content"):
                blocks.append({"type": "compaction", "content": part["content"]})
            case kind:
                builder.skipped[f"part ({kind})"] += 1
    counts = object_in(message, "usage")
    usage = foreign.token_usage(
        prompt=counts.get("input_tokens", counts.get("request_tokens")),
        output=counts.get("output_tokens", counts.get("response_tokens")),
        cache_read=counts.get("cache_read_tokens"),
        cache_write=counts.get("cache_write_tokens"),
    )
    builder.assistant(blocks, Options(str(message.get("model_name") or ""), 0), usage_in({"usage": usage}))


def _item(item: Any) -> Json:
    """One item of a prompt. The builder counts one of any other kind as skipped."""
    match item:
        case {"kind": "binary", "data": data, "media_type": media_type}:
            return foreign.data_block(data, media_type)
        case {"kind": kind, "url": url} if kind in URL_KINDS:
            return foreign.url_block(url)
        case {"kind": "text-content" | "structured-content", "content": content}:
            return foreign.value_block(content)
        case {"kind": kind}:
            return {"type": f"{kind} item"}
    return foreign.value_block(item)


def _returned(content: Any) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    if not any(map(_is_file, items)):
        return [foreign.value_block(content)]
    return [_item(each) if _is_file(each) else foreign.value_block(each) for each in items]


def _is_file(item: Any) -> bool:
    match item:
        case {"kind": "binary", "data": str(), "media_type": str()}:
            return True
        case {"kind": kind, "url": str()}:
            return kind in URL_KINDS
    return False


def _retry_text(content: Any) -> str:
    """Earlier releases stored the errors, and added their own words as they sent them."""
    if isinstance(content, list):
        count = f"{len(content)} validation error{'' if len(content) == 1 else 's'}"
        content = f"{count}:\n```json\n{json.dumps(content, indent=2, ensure_ascii=False)}\n```"
    return f"{foreign.as_text(content)}\n\nFix the errors and try again."
