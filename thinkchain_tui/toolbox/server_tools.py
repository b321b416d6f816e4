"""The tools that the API runs itself, and which of them a request needs."""

from collections.abc import Collection, Iterator

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.server_calls import CODE_EXECUTION, SEARCH_PREFIX, search_tool, server_tool
from thinkchain_tui.toolbox.api_fields import code_callers

# The web tools are the basic versions, which need no code execution, so every model takes them.
SERVER_TOOLS = {
    spec.name: spec
    for spec in (
        server_tool("web_search_20250305", "web_search"),
        server_tool("web_fetch_20250910", "web_fetch", citations={"enabled": True}),
        server_tool("code_execution_20260120", CODE_EXECUTION),
        search_tool("bm25"),
        search_tool("regex"),
    )
}


def server_tools_for(specs: Collection[ToolSpec], wanted: Collection[str], search: str) -> Iterator[ToolSpec]:
    """Those that are wanted or that the definitions depend on, unless the project has its own entry for one."""
    written = {spec.name for spec in specs if not spec.is_custom}
    needed = {name: spec for name, spec in SERVER_TOOLS.items() if name in wanted}
    if callers := [caller for spec in specs if spec.is_custom for caller in code_callers(spec)]:
        needed[CODE_EXECUTION] = server_tool(max(callers), CODE_EXECUTION)
    has_search = any(name.startswith(SEARCH_PREFIX) for name in (*written, *needed))
    if not has_search and any(spec.is_deferred for spec in specs):
        needed[SEARCH_PREFIX + search] = search_tool(search)
    return (spec for name, spec in needed.items() if name not in written)
