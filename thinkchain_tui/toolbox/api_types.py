"""The API's own types of tool, such as `web_search_20250305`, and what an entry of each may hold."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from thinkchain_tui.core.journal.records import ToolSpec

VERSIONED = re.compile(r"\w+_\d{8}")
GENERAL_KEYS = ("type", "strict", "input_examples", "defer_loading", "allowed_callers", "cache_control")
"""The keys that `api_fields` checks, for a tool of any type."""
KINDS = {int: "a whole number", bool: "true or false", str: "text", list: "a list", dict: "an object"}


@dataclass(frozen=True, slots=True)
class ApiType:
    """The name that the API gives a type of tool, and the options that it takes."""

    name: str
    options: Mapping[str, type] = field(default_factory=dict)
    required: tuple[str, ...] = ()


_WEB = {"max_uses": int, "allowed_domains": list, "blocked_domains": list}
_SEARCH = _WEB | {"user_location": dict}
_FETCH = _WEB | {"citations": dict, "max_content_tokens": int, "url_sources": dict}
_DISPLAY = ("display_width_px", "display_height_px")
_COMPUTER = dict.fromkeys((*_DISPLAY, "display_number"), int)
API_TYPES = {
    "advisor_20260301": ApiType(
        "advisor", {"model": str, "max_uses": int, "max_tokens": int, "caching": dict}, ("model",)
    ),
    "bash_20241022": ApiType("bash"),
    "bash_20250124": ApiType("bash"),
    "code_execution_20250522": ApiType("code_execution"),
    "code_execution_20250825": ApiType("code_execution"),
    "code_execution_20260120": ApiType("code_execution"),
    "code_execution_20260521": ApiType("code_execution"),
    "computer_20241022": ApiType("computer", _COMPUTER, _DISPLAY),
    "computer_20250124": ApiType("computer", _COMPUTER, _DISPLAY),
    "computer_20251124": ApiType("computer", _COMPUTER | {"enable_zoom": bool}, _DISPLAY),
    "memory_20250818": ApiType("memory"),
    "text_editor_20241022": ApiType("str_replace_editor"),
    "text_editor_20250124": ApiType("str_replace_editor"),
    "text_editor_20250429": ApiType("str_replace_based_edit_tool"),
    "text_editor_20250728": ApiType("str_replace_based_edit_tool", {"max_characters": int}),
    "tool_search_tool_bm25": ApiType("tool_search_tool_bm25"),
    "tool_search_tool_bm25_20251119": ApiType("tool_search_tool_bm25"),
    "tool_search_tool_regex": ApiType("tool_search_tool_regex"),
    "tool_search_tool_regex_20251119": ApiType("tool_search_tool_regex"),
    "wait_20261101": ApiType("wait", {"max_wait_seconds": int}),
    "web_fetch_20250910": ApiType("web_fetch", _FETCH),
    "web_fetch_20260209": ApiType("web_fetch", _FETCH),
    "web_fetch_20260309": ApiType("web_fetch", _FETCH | {"use_cache": bool}),
    "web_fetch_20260318": ApiType("web_fetch", _FETCH | {"use_cache": bool, "response_inclusion": str}),
    "web_search_20250305": ApiType("web_search", _SEARCH),
    "web_search_20260209": ApiType("web_search", _SEARCH),
    "web_search_20260318": ApiType("web_search", _SEARCH | {"response_inclusion": str}),
}


def entry_fault(spec: ToolSpec) -> str:
    """Why the API would refuse an entry of one of its own types, or "". A version that we do not know passes.

    A faulty option costs the whole tool: sent without a misspelt `allowed_domains`, it would reach too far.
    """
    kind = str(spec.extras["type"])
    if not (known := API_TYPES.get(kind)):
        return "" if VERSIONED.fullmatch(kind) else f"the API has no tool of the type {kind!r}: remove type"
    if spec.name != known.name:
        return f"a tool of the type {kind} must have the name {known.name}"
    for key in (key for key in spec.extras if key not in GENERAL_KEYS):
        if key not in known.options:
            close = difflib.get_close_matches(key, [*known.options, *GENERAL_KEYS], n=1)
            return f"{kind} has no option {key}: " + (f"write {close[0]}, or remove it" if close else "remove it")
        if type(spec.extras[key]) is not known.options[key]:
            return f"{key} must be {KINDS[known.options[key]]}"
    if spec.extras.get("allowed_domains") and spec.extras.get("blocked_domains"):
        return "the API takes allowed_domains or blocked_domains, not both"
    return next((f"{kind} needs {key}" for key in known.required if key not in spec.extras), "")
