"""Reads a Claude Code transcript: a tree of lines, in which one message may have a line for each block."""

import itertools
import re

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json, Options
from thinkchain_tui.workbench.importing.builder import Builder, blocks_of, text_in
from thinkchain_tui.workbench.importing.document import Malformed, object_in, reading
from thinkchain_tui.workbench.importing.foreign import seconds
from thinkchain_tui.workbench.importing.requests import usage_in

TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
"""The kinds of line that name the conversation, with the field that does."""
EXPANDING_TOOLS = ("Skill", "SlashCommand")
LINKS = ("uuid", "parentUuid", "logicalParentUuid")
CAVEATS = ("<local-command-caveat>", "Caveat: ")


def sessions(lines: list[Json]) -> list[list[Json]]:
    """Splits a file that holds several. A session that was resumed under a new id goes on from its parent line."""
    found: list[list[Json]] = [[]]
    homes: dict[str, list[Json]] = {}  # by the id of a session or of a line
    current, has_session = found[0], False
    for line in lines:
        if session := str(line.get("sessionId") or line.get("session_id") or ""):
            links = [session, *(str(line[key]) for key in LINKS if line.get(key))]
            home = next((homes[link] for link in links if link in homes), None)
            if home is None and has_session:
                found.append(home := [])
            current, has_session = current if home is None else home, True
            homes[session] = current
        current.append(line)
        if line.get("uuid"):
            homes[str(line["uuid"])] = current
    return found


def read_transcript(lines: list[Json], builder: Builder) -> None:
    lines = list(map(_with_queued_prompt, _without_repeats(lines, builder)))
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
    main = [line for line in said if not _is_subagents(line)] or said  # a subagent's own file has no other lines
    branch = _last_branch(lines, main)
    spoken = _without_internal(branch)
    builder.skipped["line (of a subagent)"] += len(said) - len(main)
    builder.skipped["line (on another branch)"] += len(main) - len(branch)
    builder.skipped["line (Claude Code's own)"] += len(branch) - len(spoken)
    for message in _messages(_as_compacted(lines, spoken)):
        with reading(message[-1]):
            _add(message, builder)


def _without_repeats(lines: list[Json], builder: Builder) -> list[Json]:
    """Lines that share an id count as one, unless their messages differ in content."""
    once: dict[object, Json] = {}
    for line in lines:
        content = object_in(line, "message").get("content")
        once.setdefault(digest(id=line["uuid"], content=content) if line.get("uuid") else id(line), line)
    builder.skipped["line (repeated)"] += len(lines) - len(once)
    return list(once.values())


def _with_queued_prompt(line: Json) -> Json:
    """What the user types during a turn is stored as an attachment."""
    match line:
        case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}:
            return line | {"type": "user", "message": {"role": "user", "content": prompt}, "isMeta": False}
    return line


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


def _without_internal(branch: list[Json]) -> list[Json]:
    """Of the lines that the user never saw, it keeps the text that a slash command or a skill stood for."""
    spoken, skills, may_expand = [], set(), False
    for line in branch:
        message = line["message"]
        if line.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            continue
        if not line.get("isMeta"):
            skills |= {str(block.get("id")) for block in blocks_of(message) if block.get("name") in EXPANDING_TOOLS}
            is_command = line["type"] == "user" and "<command-name>" in text_in(message)
            may_expand = is_command or not skills.isdisjoint(_call_ids(line, "tool_use_id"))
        elif not (may_expand or line.get("sourceToolUseID")) or text_in(message).startswith(CAVEATS):
            continue
        spoken.append(line)
    return spoken


def _as_compacted(lines: list[Json], spoken: list[Json]) -> list[Json]:
    """Moves what a compaction preserved to after its summary, where the model saw it."""
    ordered: list[Json] = []
    segment: Json = {}
    for line in lines:
        ordered.append(line)
        if line.get("subtype") == "compact_boundary":
            segment = object_in(object_in(line, "compactMetadata"), "preservedSegment")
        elif line.get("isCompactSummary") and segment:
            head, tail = (_last_place(ordered, segment.get(end)) for end in ("headUuid", "tailUuid"))
            if head is not None and tail is not None:
                ordered[head:] = [*ordered[max(tail + 1, head) :], *ordered[head : tail + 1]]
            segment = {}
    wanted = set(map(id, spoken))
    return [line for line in ordered if id(line) in wanted]


def _last_place(lines: list[Json], uuid: object) -> int | None:
    return next((index for index in reversed(range(len(lines))) if uuid and lines[index].get("uuid") == uuid), None)


def _messages(lines: list[Json]) -> list[list[Json]]:
    """The lines of each message. Those of one reply are joined even where a result stands between them."""
    messages: dict[object, list[Json]] = {}
    key: object = None
    for line in lines:
        is_expansion = line.get("isMeta") and key in messages and messages[key][0]["type"] == "user"
        key = key if is_expansion and not _has_results(messages[key]) else _reply_id(line) or id(line)
        messages.setdefault(key, []).append(line)
    runs = itertools.groupby(messages.values(), lambda message: _is_prompt_or_result(message[0]))
    # A prompt ends the calls before it, so the results that stand beside it come first.
    return [message for _, run in runs for message in sorted(run, key=lambda message: not _has_results(message))]


def _add(lines: list[Json], builder: Builder) -> None:
    last, blocks = lines[-1], [block for line in lines for block in blocks_of(line["message"])]
    builder.now = seconds(last.get("timestamp")) or builder.now
    if last["type"] == "assistant":
        for block in blocks:
            if block["type"] == "tool_use" and isinstance(block.get("name"), str):
                block["name"] = re.sub(r"^mcp__(.+?)__", r"mcp_\1_", block["name"])  # as a server's tool is named here
        builder.assistant(blocks, Options(str(last["message"].get("model") or ""), 0), usage_in(last["message"]))
    elif last.get("isCompactSummary"):
        builder.summary(text_in(last["message"]))
    else:
        builder.user(blocks)


def _is_subagents(line: Json) -> bool:
    return bool(line.get("isSidechain") or line.get("parent_tool_use_id"))


def _is_prompt_or_result(line: Json) -> bool:
    return line["type"] == "user" and not line.get("isCompactSummary")


def _has_results(message: list[Json]) -> bool:
    return message[0]["type"] == "user" and bool(_call_ids(message[0], "tool_use_id"))


def _reply_id(line: Json) -> str | None:
    return str(line["message"]["id"]) if line["type"] == "assistant" and line["message"].get("id") else None


def _call_ids(line: Json, key: str) -> set[str]:
    return {str(block[key]) for block in blocks_of(line["message"]) if key in block}
