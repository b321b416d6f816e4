"""Reads a Claude Code transcript: a tree of lines, in which one message may have a line for each block."""

import contextlib
import re
from datetime import datetime

from thinkchain_tui.core.journal.records import Json, Options
from thinkchain_tui.workbench.importing.builder import Builder, blocks_of, text_in
from thinkchain_tui.workbench.importing.document import Malformed
from thinkchain_tui.workbench.importing.requests import usage_in

TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
"""The kinds of line that name the conversation, with the field that does."""


def read_transcript(lines: list[Json], builder: Builder) -> None:
    said = []
    for line in lines:
        kind = str(line.get("type"))
        if kind in TITLES:
            builder.title = str(line.get(TITLES[kind]) or "")
        elif kind not in ("user", "assistant"):
            builder.skipped[f"line ({kind})"] += 1
        elif not isinstance(line.get("message"), dict):
            raise Malformed(f"a line of type {kind} needs a message", line)
        else:
            said.append(line)
    main = [line for line in said if not line.get("isSidechain")] or said  # a subagent's own file has no other lines
    branch = _last_branch(lines, main)
    spoken = [line for line in branch if not _is_internal(line)]
    builder.skipped["line (of a subagent)"] += len(said) - len(main)
    builder.skipped["line (on another branch)"] += len(main) - len(branch)
    builder.skipped["line (Claude Code's own)"] += len(branch) - len(spoken)
    for message in _messages(spoken):
        _add(message, builder)


def _last_branch(lines: list[Json], said: list[Json]) -> list[Json]:
    """The last message and its ancestors, in the file's order, with the calls and results that ran beside them."""
    places = {str(line["uuid"]): index for index, line in enumerate(lines) if line.get("uuid")}
    index = next((index for index, line in enumerate(lines) if said and line is said[-1]), -1)
    ancestors = set()
    while index >= 0:
        ancestors.add(id(line := lines[index]))
        parent = line.get("parentUuid", "unknown") or line.get("logicalParentUuid")
        index = min(places.get(str(parent), index), index - 1) if parent else -1  # a lost parent is the line before
    replies = {_reply_id(line) for line in said if id(line) in ancestors} - {None}
    kept = ancestors | {id(line) for line in said if _reply_id(line) in replies}
    calls = {each for line in said if id(line) in kept for each in _call_ids(line, "id")}
    return [line for line in said if id(line) in kept or _call_ids(line, "tool_use_id") & calls]


def _messages(lines: list[Json]) -> list[list[Json]]:
    """The lines of each message. Those of one reply are joined even where a result stands between them."""
    messages: dict[object, list[Json]] = {}
    for line in lines:
        messages.setdefault(_reply_id(line) or id(line), []).append(line)
    return list(messages.values())


def _add(lines: list[Json], builder: Builder) -> None:
    last, blocks = lines[-1], [block for line in lines for block in blocks_of(line["message"])]
    with contextlib.suppress(ValueError):
        builder.now = datetime.fromisoformat(str(last.get("timestamp"))).timestamp()
    if last["type"] == "assistant":
        for block in blocks:
            if block["type"] == "tool_use" and isinstance(block.get("name"), str):
                block["name"] = re.sub(r"^mcp__(.+?)__", r"mcp_\1_", block["name"])  # as a server's tool is named here
        builder.assistant(blocks, Options(str(last["message"].get("model") or ""), 0), usage_in(last["message"]))
    elif last.get("isCompactSummary"):
        builder.summary(text_in(last["message"]))
    else:
        builder.user(blocks)


def _is_internal(line: Json) -> bool:
    return bool(line.get("isMeta") or line.get("isApiErrorMessage")) or line["message"].get("model") == "<synthetic>"


def _reply_id(line: Json) -> str | None:
    return str(line["message"]["id"]) if line["type"] == "assistant" and line["message"].get("id") else None


def _call_ids(line: Json, key: str) -> set[str]:
    return {str(block[key]) for block in blocks_of(line["message"]) if key in block}
