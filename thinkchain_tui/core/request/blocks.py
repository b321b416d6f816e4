"""Content blocks: reading them, and choosing those that the API takes back."""

from collections.abc import Iterable
from typing import Any

from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.values import map_texts

THINKING = ("thinking", "redacted_thinking")
MEDIA = ("image", "document")
REFERENCES = ("search_result", "tool_reference")
"""The other blocks that a tool's result may hold."""
BROKE_SCHEMA = "schema_enforcement_failed"
SUMMARY = "This summary stands for our conversation so far.\n\n<summary>\n{}\n</summary>"


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def summary_block(summary: object) -> Json:
    return text_block(SUMMARY.format(summary))


def text_of(blocks: Iterable[Json], separator: str = "\n") -> str:
    """The text of some content, with a word in brackets for each image or document."""
    return separator.join(_text_in(block) for block in blocks if block.get("type") in ("text", *MEDIA, *REFERENCES))


def as_text(block: Json) -> Json:
    """A search result or a tool reference as text, for where the API does not take it. Any other block as it is."""
    return text_block(_text_in(block)) if block["type"] in REFERENCES else block


def _text_in(block: Json) -> str:
    match block:
        case {"type": "text"}:
            return str(block.get("text", ""))
        case {"type": "search_result", "title": title, "source": source, "content": list(passages)}:
            return f"{title} ({source})\n{text_of(passages)}"
        case {"type": "tool_reference", "tool_name": name}:
            return f"[The tool {name}]"
        case {"source": {"type": "url", "url": url}}:
            return f"[{block['type']} at {url}]"
    return f"[{block['type']}]"


def calls_in(reply: Reply) -> list[Json]:
    return [block for block in sendable(reply) if block["type"] == "tool_use"]


def sendable(reply: Reply) -> list[Json]:
    """The reply as later requests carry it. An empty list means that the model is never reminded of it."""
    if reply.stop_reason in ("refusal", BROKE_SCHEMA):
        return []
    blocks = [block for block in reply.content if _is_accepted(block)]
    while blocks and blocks[-1]["type"] in THINKING:  # a message may not end on a thought
        blocks.pop()
    return blocks


def _is_accepted(block: Json) -> bool:
    match block:
        case {"type": "text"}:
            return isinstance(block.get("text"), str) and bool(block["text"].strip())
        case {"type": "thinking"}:
            return bool(block.get("signature"))
        case {"type": "tool_use", "id": str(), "name": str(), "input": dict()}:
            return True
        case {"type": str(kind)}:
            return kind != "tool_use"
    return False


def well_formed(value: Any) -> Any:
    """The same JSON value with no lone surrogate, which no UTF-8 file or request can hold."""
    return map_texts(_without_surrogates, value)


def _without_surrogates(text: str) -> str:
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
