"""The whole request, as a pure function of a branch."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Entry, Json, Options, Reply, SetupChange
from thinkchain_tui.core.request.blocks import summary_block
from thinkchain_tui.core.request.cache_marks import with_valid_marks
from thinkchain_tui.core.request.history import History, change_message, without_thinking
from thinkchain_tui.core.request.references import by_reference
from thinkchain_tui.core.request.server_calls import CODE_EXECUTION, with_placeholders
from thinkchain_tui.core.request.setup import Setup

INLINE_TOOLS = "inline-tools-2026-09-15"
TOOL_REFERENCES = "mid-conversation-tool-changes-2026-07-01"
BINDING_CONTROLS = "thinking-binding-controls-2026-08-01"
COMPACTION = "compact-2026-09-04"


@dataclass(frozen=True, slots=True)
class Request:
    options: Options
    body: Json
    betas: tuple[str, ...]
    is_verbatim: bool = False
    """Another program wrote it, and chose its cache marks."""
    version: str = ""
    """The version of the API that this program asked for, if it named one."""


def next_request(history: History, options: Options, change: SetupChange) -> Request:
    """Builds the request for the next step. Each is a prefix of the next, so signed thinking and the cache survive."""
    inline = options.takes_changes and "rewrite" not in history.remedies
    frozen, rest = history.place(change)
    messages = [*history.messages, change_message(rest)] if rest else history.messages
    if appended := _with_appended_changes(history, frozen, options, messages):
        setup, sent = appended
    else:
        setup, sent = history.current.after(change), [message for message in messages if message["role"] != "system"]
    is_rewritten, messages = len(sent) < len(messages), sent
    if (block := _compaction_block(messages)) and not (options.compacts and (inline or not block.get("tool_changes"))):
        messages[0] = _plain_summary(block)
    is_altered = history.was_edited or "rewrite" in history.remedies or is_rewritten
    mismatched = "drop" in history.remedies or (is_altered and options.binds_thinking)
    if mismatched and "strip" not in history.remedies:
        if options.thinking and options.thinking["type"] in ("adaptive", "enabled"):
            thinking = {**options.thinking, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
            return _request(history, options, setup, messages, thinking, BINDING_CONTROLS)
        messages = without_thinking(messages)
    return _request(history, options, setup, messages, options.thinking)


def fresh_request(history: History, options: Options, setup: Setup) -> Request:
    """What a production client would send: today's definitions in `tools`, and no trace of older ones or of thought."""
    messages = without_thinking(message for message in history.messages if message["role"] != "system")
    if block := _compaction_block(messages):
        messages[0] = _plain_summary(block)
    return _request(history, options, setup, messages, options.thinking)


def request_behind(path: Sequence[Entry]) -> Request:
    """The request that drew the reply at the end of `path`."""
    reply = path[-1].record
    assert isinstance(reply, Reply)
    return next_request(History(entry.record for entry in path[:-1]), reply.options, reply.change)


def asking_to_compact(request: Request, instructions: str) -> Request:
    compaction = {"type": "summarize", **({"instructions": instructions} if instructions else {})}
    betas = tuple(dict.fromkeys([*request.betas, COMPACTION]))
    return dataclasses.replace(request, body={**request.body, "compaction": compaction}, betas=betas)


def _with_appended_changes(
    history: History, frozen: Setup, options: Options, messages: list[Json]
) -> tuple[Setup, list[Json]] | None:
    """The first request's setup, and the messages that change it, if the model and its platform take them."""
    if not history.frozen or "rewrite" in history.remedies:
        return None
    if options.takes_changes:
        return frozen, messages
    has_summarized_changes = (_compaction_block(messages) or {}).get("tool_changes")
    return by_reference(frozen, messages) if options.takes_references and not has_summarized_changes else None


def _request(
    history: History, options: Options, setup: Setup, messages: list[Json], thinking: Json | None, *extra: str
) -> Request:
    betas = [*options.betas, *extra]
    block = _compaction_block(messages)
    if any(message["role"] == "system" for message in messages) or (block and block.get("tool_changes")):
        betas.append(TOOL_REFERENCES if options.takes_references else INLINE_TOOLS)
    if block:
        betas.append(COMPACTION)
    undefined = [name for name in history.found if name not in setup.tools and not _is_defined_in(messages, name)]
    extras = {key: value for key, value in options.extras.items() if setup.tools or key != "tool_choice"}
    tools = [spec.entry for spec in with_placeholders(list(setup.tools.values()), undefined)]
    body = {
        "model": options.model,
        "max_tokens": options.max_tokens,
        "thinking": thinking,
        "output_config": extras.pop("output_config", {}) | ({"effort": options.effort} if options.effort else {}),
        "cache_control": {"type": "ephemeral"},
        "stream": True,
        "system": setup.system,
        "tools": with_valid_marks(tools),
        "container": history.container if history.waiting or CODE_EXECUTION in history.current.tools else "",
        "messages": messages,
    }
    return Request(options, {key: value for key, value in body.items() if value} | extras, tuple(dict.fromkeys(betas)))


def _is_defined_in(messages: list[Json], name: str) -> bool:
    changes = [block for message in messages if message["role"] == "system" for block in message["content"]]
    changes += (_compaction_block(messages) or {}).get("tool_changes") or ()
    return any(block.get("tool", {}).get("definition", {}).get("name") == name for block in changes)


def _compaction_block(messages: list[Json]) -> Json | None:
    first: Json = messages[0]["content"][0] if messages else {}
    return first if first.get("type") == "compaction" else None


def _plain_summary(block: Json) -> Json:
    return {"role": "user", "content": [summary_block(block.get("content"))]}
