"""Reads the Messages API's request bodies and replies."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from thinkchain_tui.core.journal.records import Json, Options, Usage
from thinkchain_tui.core.values import is_deeper_than
from thinkchain_tui.workbench.importing.builder import Builder, blocks_of, text_in
from thinkchain_tui.workbench.importing.document import DEPTH_LIMIT, Malformed

KEPT = ("tool_choice", "stop_sequences", "temperature", "top_p", "top_k", "inference_geo")
"""Fields that go as they are with a step that is asked again."""
CONTEXT_BETAS = ("context-management-", "compact-")
"""`context_management` goes too if one of these is known to have been sent, since the API needs that."""
USED = ("messages", "system", "tools", "model", "max_tokens", "thinking", "output_config")
OF_THE_TRANSPORT = ("stream", "cache_control", "thread", "metadata")
CLIENT_BETAS = ("message-threads-", "oauth-", "claude-code-")
"""Betas that belong to the client that sent them, and not to the step."""
MOST_TOKENS = 10**9
TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def read_request(body: Json, builder: Builder) -> None:
    messages = messages_in(body)
    builder.system, builder.options = text_in(body, "system"), options_in(body)
    read_tools(body, builder)
    count_unused_fields(body, builder.options, builder)
    read_messages(messages, builder, builder.options)


def require_shallow(body: Json) -> None:
    if is_deeper_than(body, DEPTH_LIMIT):
        raise Malformed(f"it is nested deeper than the limit of {DEPTH_LIMIT} levels", body)


def messages_in(body: Json) -> list[Json]:
    """The request's messages, once each is known to have a role and content."""
    messages = _list_in(body, "messages")
    for message in messages:
        role_of(message)
    return messages


def read_tools(body: Json, builder: Builder) -> None:
    for entry in _list_in(body, "tools"):
        builder.define(entry)


def count_unused_fields(body: Json, options: Options, builder: Builder) -> None:
    used = (*USED, *OF_THE_TRANSPORT, *options.extras)
    unused = (key for key, value in body.items() if key not in used and value is not None)
    builder.skipped.update(f"field ({key})" for key in unused)


def read_messages(messages: Sequence[Any], builder: Builder, options: Options) -> None:
    """The API joins messages of one role that follow each other, and so does this."""
    for role, group in itertools.groupby(messages, role_of):
        blocks = [block for message in group for block in blocks_of(message)]
        if role == "user":
            builder.user(blocks)
        elif role == "assistant":
            builder.assistant(blocks, options)
        else:
            builder.instructions(blocks)


def role_of(message: Any) -> str:
    if not isinstance(message, dict):
        raise Malformed(f"a message must be an object, not {str(message)[:40]!r}", message)
    role = str(message.get("role")).strip().lower()
    if message.get("tool_calls"):
        raise Malformed("this is a Chat Completions message, and not one of the Messages API", message)
    if role not in ("user", "assistant", "system") or "content" not in message:
        raise Malformed("a message needs content, and a role of user or assistant", message)
    return role


def options_in(body: Json, betas: Sequence[str] = ()) -> Options:
    max_tokens, thinking, config = body.get("max_tokens"), body.get("thinking"), body.get("output_config")
    output = dict(config) if isinstance(config, dict) else {}
    effort = output.pop("effort", None)
    kept = (*KEPT, "context_management") if any(beta.startswith(CONTEXT_BETAS) for beta in betas) else KEPT
    extras = {key: body[key] for key in kept if body.get(key) is not None}
    return Options(
        model=str(body.get("model") or ""),
        max_tokens=token_count(max_tokens, body),
        thinking=thinking if isinstance(thinking, dict) and "type" in thinking else None,
        effort=effort if isinstance(effort, str) else None,
        betas=tuple(beta for beta in betas if not beta.startswith(CLIENT_BETAS)),
        extras=extras | ({"output_config": output} if output else {}),
    )


def usage_in(message: Json) -> Usage:
    """The tokens alone: what was paid elsewhere does not count towards the spending cap."""
    usage = message.get("usage")
    counts = (usage.get(name) if isinstance(usage, dict) else 0 for name in TOKENS)
    return Usage(*(token_count(count, message) for count in counts))


def token_count(given: Any, within: object) -> int:
    """A count that is missing, or that a logger marks as unknown, is 0."""
    if isinstance(given, str) and re.fullmatch(r"\s*\d+(\.\d*)?\s*", given):
        given = float(given)
    if not isinstance(given, int | float):
        return 0
    if given > MOST_TOKENS:
        raise Malformed(f"a count of tokens is above the limit of {MOST_TOKENS:,}", within)
    return max(int(given), 0)


def _list_in(body: Json, key: str) -> list[Any]:
    if not isinstance(found := body.get(key) or [], list):
        raise Malformed(f"{key} must be a list", body)
    return found
