"""Which of a platform's features a request needs."""

from collections.abc import Iterator

from thinkchain_tui.config.platforms import Feature, Platform
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import INLINE_TOOLS, Request

BASIC_WEB_SEARCH = "web_search_20250305"
SERVER_TOOLS: tuple[Feature, ...] = ("web_search", "web_fetch", "code_execution")


def require_features(platform: Platform, request: Request) -> None:
    """Raise ModelError, naming the feature and what asks for it, if the platform would refuse the request."""
    for feature, user in _needs(request) if platform.lacks else ():
        if refusal := platform.refusal(feature, user):
            raise ModelError(f"{refusal} Nothing was sent.")


def _needs(request: Request) -> Iterator[tuple[Feature, str]]:
    if INLINE_TOOLS in request.betas:
        yield "inline_tools", ""
    if "compaction" in request.body:
        yield "compaction", ""
    if "format" in request.body.get("output_config", ()):
        yield "structured_output", ""
    for tool in request.body.get("tools", ()):
        yield from ((feature, f"the tool {tool.get('name')}") for feature in _needs_of_tool(tool))


def _needs_of_tool(tool: Json) -> Iterator[Feature]:
    kind = str(tool.get("type"))
    yield from (feature for feature in SERVER_TOOLS if kind.startswith(feature))
    if kind.startswith("web_search") and kind != BASIC_WEB_SEARCH:
        yield "filtered_web_search"
    if any(caller != "direct" for caller in tool.get("allowed_callers") or ()):
        yield "code_execution"
    if tool.get("strict"):
        yield "structured_output"
