"""Keeps a request's `cache_control` marks within the API's rules: four at most, and no long one after a short one."""

from collections.abc import Sequence

from thinkchain_tui.core.journal.records import Json

FIELD = "cache_control"
MARKED_TOOLS = 2
"""The other two are the app's: one for the conversation, and one for the prefix that an evaluation's tasks share."""


def with_valid_marks(tools: Sequence[Json]) -> list[Json]:
    """The definitions, without any mark that the API would refuse."""
    early = marked_too_early(tools)
    marked = [tool["name"] for tool in tools if FIELD in tool and not tool.get("defer_loading")]
    kept = [name for name in marked if name not in early][-MARKED_TOOLS:]
    return [unmarked(tool) if FIELD in tool and tool["name"] not in kept else tool for tool in tools]


def marked_too_early(tools: Sequence[Json]) -> list[str]:
    """The tools whose short mark comes before an hour's mark. That one caches them too."""
    marks = {tool["name"]: tool[FIELD] for tool in tools if tool.get(FIELD) and not tool.get("defer_loading")}
    short: list[str] = []
    early: list[str] = []
    for name, mark in marks.items():
        if mark.get("ttl") == "1h":
            early = short.copy()
        else:
            short.append(name)
    return early


def unmarked(tool: Json) -> Json:
    return {key: value for key, value in tool.items() if key != FIELD}
