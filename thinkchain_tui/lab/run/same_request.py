"""When two requests count as the same, so that a stored reply may answer both: for batches and recordings alike.

Honest reruns differ in their ids, cache marks, signatures and folders, and in how a cloud spells the model's name. All
else counts.
"""

import json
import re
from collections.abc import Iterator, Mapping

from thinkchain_tui.claude.models import claude_name
from thinkchain_tui.core.journal.records import Json

Parts = dict[str, str]
"""The text of each part of a request, under a name for it that a message can use."""
NO_CONTENT = ("stream", "cache_control", "metadata", "container")
"""Fields of a request that the model never sees."""
PER_REPLY = ("cache_control", "signature", "id", "tool_use_id", "caller")
"""Fields of a block that differ from one run to the next."""


def parts_of(body: Json) -> Parts:
    """The parts of a request's body that decide its reply, in the order in which a person would check them."""
    fields = {key: value for key, value in body.items() if key not in NO_CONTENT and value is not None}
    if isinstance(model := fields.get("model"), str):
        fields["model"] = claude_name(model) or model
    setup = {"the system prompt": _text(fields.pop("system", "")), **dict(_tool_parts(_objects(fields, "tools")))}
    messages = dict(_message_parts(_objects(fields, "messages")))
    return {f"the request's {key}": _json(fields[key]) for key in sorted(fields)} | setup | messages


def _objects(fields: Json, key: str) -> list[Json]:
    """Takes out a list of objects. Anything else stays, since the user's own agent may have written it."""
    value = fields.get(key)
    return fields.pop(key) if isinstance(value, list) and all(isinstance(each, dict) for each in value) else []


def _tool_parts(tools: list[Json]) -> Iterator[tuple[str, str]]:
    for tool in tools:
        rest = {key: value for key, value in tool.items() if key not in ("description", "cache_control")}
        yield f"the definition of {tool.get('name')}", _json(rest)
        yield f"the description of {tool.get('name')}", _text(tool.get("description") or "")
    if tools:
        yield "the order of the tools", ", ".join(str(tool.get("name")) for tool in tools)


def _message_parts(messages: list[Json]) -> Iterator[tuple[str, str]]:
    calls: dict[str, tuple[int, str]] = {}
    for number, message in enumerate(messages, 1):
        for position, block in enumerate(_blocks(message.get("content")), 1):
            place = f"message {number}" if position == 1 else f"message {number}, block {position}"
            if "id" in block:
                calls[str(block["id"])] = len(calls) + 1, str(block.get("name"))
            if block.get("type") == "tool_result":
                call, tool = calls.get(str(block.get("tool_use_id")), (0, "a tool"))
                kind = "error" if block.get("is_error") else "result"
                yield f"the {kind} of {tool} (call {call}, {place})", _without_ids(_text(block.get("content")), calls)
            else:
                yield f"the {message.get('role')}'s {place}", _without_ids(_text([block]), calls)


def _without_ids(text: str, calls: Mapping[str, tuple[int, str]]) -> str:
    if "toolu_" not in text:
        return text
    return re.sub(r"\w*toolu_\w+", lambda found: f"call {calls[found[0]][0]}" if found[0] in calls else found[0], text)


def _blocks(content: object) -> list[Json]:
    items = content if isinstance(content, list | tuple) else [content or ""]
    return [each if isinstance(each, dict) else {"type": "text", "text": each} for each in items]


def _text(content: object) -> str:
    """Content as text, the same for a string as for one block that holds it."""
    blocks = list(map(_bare, _blocks(content)))
    match blocks:
        case [{"type": "text", "text": str(text), **others}] if not others:
            return text
    return _json(blocks)


def _bare(block: Json) -> Json:
    dropped = (*PER_REPLY, "data") if block.get("type") == "redacted_thinking" else PER_REPLY
    return {key: value for key, value in block.items() if key not in dropped and value is not None}


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
