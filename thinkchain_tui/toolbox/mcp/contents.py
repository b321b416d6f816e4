"""Content in MCP's form and in the Messages API's, each from the other."""

import base64
import contextlib
import json
from collections.abc import Iterable
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.core.journal.records import Json, Result, Status
from thinkchain_tui.core.request.blocks import text_block, text_of
from thinkchain_tui.decoding import decode
from thinkchain_tui.toolbox.tool import Outcome

SHOWN_LIMIT = 20_000
STRUCTURED_LIMIT = 1_000_000


def outcome_of(result: Json) -> Outcome:
    """Converts a tool's result. The model gets structured content only where there is no text to sum it up."""
    blocks = [block_of(item) for item in result.get("content", ())]
    status: Status = "error" if result.get("isError") else "ok"
    if (structured := result.get("structuredContent")) is None:
        return Outcome(status, blocks)
    text = json.dumps(structured, indent=2, ensure_ascii=False)
    said = [item["text"] for item in result.get("content", ()) if item["type"] == "text" and item["text"].strip()]
    blocks += [] if said else [text_block(text)]
    if len(blocks) == 1 and (not said or _is_json_for(structured, said[0])):
        display = [toolkit.code(text, "json")] if len(text) <= SHOWN_LIMIT else []
        return Outcome(status, blocks, display, is_structured=True)
    cut = f"\n[Cut: only the first {STRUCTURED_LIMIT:,} characters were kept.]" if text[STRUCTURED_LIMIT:] else ""
    return Outcome(status, blocks, structured=text[:STRUCTURED_LIMIT] + cut)


def spoken_blocks(messages: Iterable[Json]) -> list[Json]:
    """Joins a server's messages into one of the user's, in which the assistant's turns are quoted."""
    blocks = []
    for message in messages:
        for block in map(block_of, content if isinstance(content := message["content"], list) else [content]):
            is_quoted = message["role"] == "assistant" and block["type"] == "text"
            blocks.append(text_block(f"<assistant>\n{block['text']}\n</assistant>") if is_quoted else block)
    return blocks


def block_of(item: Json) -> Json:
    match item:
        case {"type": "text", "text": text}:
            return text_block(text)
        case {"type": "image", "data": data}:
            return _file_block(data)
        case {"type": "resource", "resource": resource}:
            return resource_block(resource)
        case {"type": "resource_link", "uri": uri}:
            about = ": ".join(filter(None, (item.get("name"), item.get("description"))))
            return text_block(f"[A resource at {uri}] {about}")
    return text_block(f"[Content of type {item.get('type')} was left out: the API does not take it.]")


def resource_block(resource: Json) -> Json:
    text, kind = resource.get("text"), resource.get("mimeType", "")
    if text is None and not kind.startswith(("text/", "application/json")):
        return _file_block(resource["blob"])
    if text is None:
        text = decode(_bytes(resource["blob"])).text_with_note("This resource")
    return text_block(f'<resource uri="{resource["uri"]}">\n{text}\n</resource>')


def item_of(block: Json) -> Json:
    """Converts a block that has passed `admit`, for an MCP client."""
    match block:
        case {"type": "image", "source": {"data": data, "media_type": kind}}:
            return {"type": "image", "data": data, "mimeType": kind}
        case {"type": "document", "source": {"data": data, "media_type": kind}}:
            return {"type": "resource", "resource": {"uri": "result:document.pdf", "blob": data, "mimeType": kind}}
    return text_block(text_of([block]))


def _is_json_for(value: object, text: str) -> bool:
    try:
        return bool(json.loads(text) == value)
    except (ValueError, RecursionError):
        return False


def _file_block(data: str) -> Json:
    """`admit` finds out from the bytes what kind of file it is."""
    return {"type": "document", "source": {"type": "base64", "data": data}}


def _bytes(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        return b""


def structured_content(result: Result) -> Any:
    """It is None if there was none, or if a limit has cut it."""
    text = result.full_text or text_of(result.content) if result.is_structured else result.structured
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return None
