"""Images and PDFs, in the form that the API takes."""

import base64

from thinkchain_tui.core.blocks import text_block
from thinkchain_tui.core.records import Json

MEDIA_LIMIT = 5 * 2**20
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
