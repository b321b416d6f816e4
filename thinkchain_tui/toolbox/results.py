"""The one gate that every result passes before it is stored, so that none can make a request invalid."""

import base64
import binascii
from collections.abc import Sequence

from thinkchain_tui.core.blocks import text_block, text_of, well_formed
from thinkchain_tui.core.records import Json

TEXT_LIMIT = 100_000
KEPT_LIMIT = 10_000_000
MEDIA_LIMIT = 5 * 2**20
MEDIA_COUNT = 20
SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"%PDF-": "application/pdf",
}


def media_type(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for signature, kind in SIGNATURES.items() if data.startswith(signature)), None)


def media_block(data: bytes) -> Json:
    """An image or PDF as the API takes it, or a line of text that says why it was left out."""
    kind, encoded = media_type(data), base64.b64encode(data).decode()
    if kind is None:
        return text_block("[A file was left out: it is not a JPEG, PNG, GIF, WebP or PDF.]")
    if len(encoded) > MEDIA_LIMIT:
        return text_block(f"[A file was left out: encoded, it is over the limit of {MEDIA_LIMIT // 2**20} MB.]")
    source = {"type": "base64", "media_type": kind, "data": encoded}
    return {"type": "image" if kind.startswith("image/") else "document", "source": source}


def admit(content: Sequence[Json]) -> tuple[tuple[Json, ...], str]:
    """The blocks to send, and the whole text if they hold only part of it."""
    blocks = [_checked(block) for block in well_formed(list(content))]
    blocks = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    media = [block for block in blocks if block["type"] != "text"]
    text = text_of(block for block in blocks if block["type"] == "text")
    if len(text) <= TEXT_LIMIT and len(media) <= MEDIA_COUNT:
        return tuple(blocks) or (text_block("(no output)"),), ""
    notes = [f"[Cut: only the first {TEXT_LIMIT:,} of {len(text):,} characters are shown.]"] * (len(text) > TEXT_LIMIT)
    notes += [f"[Cut: only the first {MEDIA_COUNT} of {len(media)} files are shown.]"] * (len(media) > MEDIA_COUNT)
    return (text_block("\n".join([text[:TEXT_LIMIT], *notes])), *media[:MEDIA_COUNT]), text[:KEPT_LIMIT]


def _checked(block: Json) -> Json:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "document", "source": {"type": "text", "data": str(text)}}:
            return text_block(text)
        case {"source": {"type": "base64", "data": str(data)}}:
            try:
                return media_block(base64.b64decode(data))
            except (binascii.Error, ValueError):
                return text_block("[A file was left out: its data is not base64.]")
        case {"source": {"type": "url", "url": str(url)}}:  # one dead link would fail every later request
            return text_block(f"[A file at {url}]")
    return text_block(f"[A block of type {block.get('type')} was left out: the API does not take it.]")
