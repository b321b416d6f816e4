"""The blocks of tools that the API runs itself, and what a request needs in order to carry them."""

from collections.abc import Collection, Iterable, Iterator

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import text_block

SEARCH_PREFIX, CODE_EXECUTION = "tool_search_tool_", "code_execution"
GOES_ON = ("tool_use", "pause_turn")
"""After these stop reasons, the next reply may bring the result of a server call that has none yet."""
UNFINISHED = "[A {} call was stopped here, before it gave a result.]"
GONE = "This tool is no longer available. Do not call it."


def server_tool(kind: str, name: str, **options: object) -> ToolSpec:
    return ToolSpec(name, "", {}, {"type": kind, **options})


def search_tool(method: str) -> ToolSpec:
    """The tool that finds deferred tools, by `bm25` or `regex`."""
    return server_tool(f"{SEARCH_PREFIX}{method}_20251119", SEARCH_PREFIX + method)


def answered_id(block: Json) -> str:
    """The id of the server call whose result this block is, or "" for any other block."""
    return str(block.get("tool_use_id", "")) if str(block.get("type")).endswith("_tool_result") else ""


def caller_id(block: Json) -> str:
    """The id of the server call whose code made this call, or "" if the model made it."""
    match block:
        case {"caller": {"tool_id": str(found)}}:
            return found
    return ""


def found_in(blocks: Iterable[Json]) -> Iterator[str]:
    """The tools that the results of tool searches name."""
    for block in blocks:
        match block:
            case {"type": "tool_search_tool_result", "content": {"tool_references": [*references]}}:
                yield from (str(each.get("tool_name")) for each in references if isinstance(each, dict))
            case {"type": "tool_reference", "tool_name": str(name)}:  # in the result of the project's own search
                yield name


def without_caller(block: Json, gone: Collection[str]) -> Json:
    """A call may not name code that the request no longer holds, so it then reads as a direct one."""
    return {key: value for key, value in block.items() if key != "caller"} if caller_id(block) in gone else block


def without_server_calls(message: Json, ids: Collection[str]) -> Json:
    """The message with a note in place of each of these calls. If it has none, it stays the same object."""
    content = [
        text_block(UNFINISHED.format(block.get("name"))) if block.get("id") in ids else without_caller(block, ids)
        for block in message["content"]
    ]
    return message if content == message["content"] else {**message, "content": content}


def with_placeholders(tools: list[ToolSpec], missing: Iterable[str]) -> list[ToolSpec]:
    """Defines tools that are gone but that an old search result names, since the API refuses it otherwise."""
    placeholders = [ToolSpec(name, GONE, {"type": "object"}, {"defer_loading": True}) for name in missing]
    needs_search = placeholders and all(spec.is_deferred for spec in tools)  # one tool must be loaded
    return [*tools, *placeholders, *([search_tool("bm25")] if needs_search else [])]
