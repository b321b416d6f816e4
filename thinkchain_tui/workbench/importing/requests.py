"""Reads a request body of the Messages API."""

import itertools
from typing import Any

from thinkchain_tui.core.journal.records import Json, Options
from thinkchain_tui.workbench.importing.builder import Builder, blocks_of, text_in
from thinkchain_tui.workbench.importing.document import Malformed

USED = ("messages", "system", "tools", "model", "max_tokens", "thinking", "stream", "cache_control")


def read_request(body: Json, builder: Builder) -> None:
    for key in ("messages", "tools"):
        if not isinstance(body.get(key) or [], list):
            raise Malformed(f"{key} must be a list", body)
    builder.system = text_in(body, "system")
    for entry in body.get("tools") or ():
        builder.define(entry)
    builder.skipped.update(f"field ({key})" for key, value in body.items() if key not in USED and value is not None)
    read_messages(body["messages"] or [], builder, _options(body))


def read_messages(messages: list[Any], builder: Builder, options: Options) -> None:
    """The API joins messages of one role that follow each other, and so does this."""
    for role, group in itertools.groupby(messages, _role):
        if role == "user":
            builder.user([block for message in group for block in blocks_of(message)])
        elif role == "assistant":
            builder.assistant([block for message in group for block in blocks_of(message)], options)
        elif builder.entries:
            builder.skipped.update("message (system, in mid-conversation)" for _ in group)
        else:
            builder.system = "\n\n".join(filter(None, [builder.system, *map(text_in, group)]))


def _role(message: Any) -> str:
    if not isinstance(message, dict):
        raise Malformed(f"a message must be an object, not {str(message)[:40]!r}", message)
    role = str(message.get("role")).strip().lower()
    if role == "tool" or message.get("tool_calls"):
        raise Malformed("this is a Chat Completions message, and only the Messages API's can be imported", message)
    if role not in ("user", "assistant", "system") or "content" not in message:
        raise Malformed("a message needs content, and a role of user or assistant", message)
    return role


def _options(body: Json) -> Options:
    max_tokens, thinking = body.get("max_tokens"), body.get("thinking")
    return Options(
        str(body.get("model") or ""),
        max_tokens if isinstance(max_tokens, int) else 0,
        thinking if isinstance(thinking, dict) and "type" in thinking else None,
    )
