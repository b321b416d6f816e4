"""Digests of messages, by which a request is known to go on from an earlier one.

They cover only what every client sends back unchanged. Cache marks, thinking, citations and the way in which a reply's
text is split into blocks all differ between what a client received and what it repeats.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.importing.builder import blocks_of
from thinkchain_tui.workbench.importing.requests import role_of

NOTHING = ""
"""The digest of no messages."""


def prefix_digests(messages: Iterable[Json], before: str = NOTHING) -> list[str]:
    """Item N stands for the first N messages, together with those that `before` stands for."""
    digests = [before]
    for message in messages:
        role, blocks = role_of(message), blocks_of(message)
        essence = _said(blocks) if role == "assistant" else list(map(_given, blocks))
        digests.append(digest(before=digests[-1], role=role, content=essence))
    return digests


def calls_digest(blocks: Sequence[Json]) -> str:
    """Stands for a reply's calls alone, if it made any. Their ids tell it from every other reply."""
    return digest(calls=calls) if (calls := _calls(blocks)) else NOTHING


def _said(blocks: Sequence[Json]) -> list[Any]:
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return ["".join(text.split()), _calls(blocks)]


def _calls(blocks: Sequence[Json]) -> list[Any]:
    return [[block.get("id"), block.get("name")] for block in blocks if block["type"] == "tool_use"]


def _given(block: Json) -> Any:
    match block["type"]:
        case "text":
            return block["text"]
        case "tool_result":
            return [block.get("tool_use_id"), bool(block.get("is_error")), list(map(_given, blocks_of(block)))]
    return {key: value for key, value in block.items() if key != "cache_control"}
