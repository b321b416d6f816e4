"""Content in MCP's form and in the Messages API's, each from the other."""

import base64
import json

from thinkchain_tui import toolkit
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.decoding import decode
from thinkchain_tui.toolbox.tool import Outcome

SHOWN_LIMIT = 20_000


def outcome_of(result: Json) -> Outcome:
    """Structured content is meant to repeat the text, so the model gets it only where there is no text."""
    blocks, display = [block_of(item) for item in result.get("content", ())], []
    if (structured := result.get("structuredContent")) is not None:
        text = json.dumps(structured, indent=2, ensure_ascii=False)
        said = [item["text"] for item in result.get("content", ()) if item["type"] == "text" and item["text"].strip()]
        if not said:
            blocks.append(text_block(text))
        if len(text) <= SHOWN_LIMIT and len(blocks) == 1 and all(each.lstrip()[0] in "[{" for each in said):
            display = [toolkit.code(text, "json")]
    return Outcome("error" if result.get("isError") else "ok", blocks, display)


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
        decoded = decode(_bytes(resource["blob"]))
        text = "\n".join(filter(None, (decoded.note("This resource"), decoded.text)))
    return text_block(f'<resource uri="{resource["uri"]}">\n{text}\n</resource>')


def item_of(block: Json) -> Json:
    """For an MCP client, from a block that has passed `admit`."""
    match block:
        case {"type": "image", "source": {"data": data, "media_type": kind}}:
            return {"type": "image", "data": data, "mimeType": kind}
        case {"type": "document", "source": {"data": data, "media_type": kind}}:
            return {"type": "resource", "resource": {"uri": "result:document.pdf", "blob": data, "mimeType": kind}}
    return text_block(block["text"])


def _file_block(data: str) -> Json:
    """`admit` finds out from the bytes what kind of file it is."""
    return {"type": "document", "source": {"type": "base64", "data": data}}


def _bytes(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        return b""
