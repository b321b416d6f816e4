"""Images and PDFs, in the form that the API takes. One that it refused would fail every later request too."""

import base64
import io
import warnings

from thinkchain_tui.core.blocks import text_block
from thinkchain_tui.core.records import Json
from thinkchain_tui.errors import UserError

MEDIA_LIMIT = 5 * 2**20
MEDIA_BYTES = MEDIA_LIMIT * 3 // 4
"""The same limit, before encoding."""
IMAGE_BYTES, MEGAPIXELS = 32 * 2**20, 64
"""For an image as it comes, before it is made to fit."""
LONGEST_SIDE = 2000
"""The API takes longer ones only until the conversation holds more than 20 images."""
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
    """Raises UserError, with a clause that says why, if the API would not take it."""
    if (kind := media_type(data)) is None:
        raise UserError("it is not a JPEG, PNG, GIF, WebP or PDF")
    is_image = kind.startswith("image/")
    if is_image:
        data = _fitted(data, kind.removeprefix("image/"))
    if len(data) > MEDIA_BYTES:
        raise UserError(f"encoded, it is over the limit of {MEDIA_LIMIT // 2**20} MB")
    source = {"type": "base64", "media_type": media_type(data), "data": base64.b64encode(data).decode()}
    return {"type": "image" if is_image else "document", "source": source}


def media_or_note(data: bytes) -> Json:
    try:
        return media_block(data)
    except UserError as error:
        return text_block(f"[A file was left out: {error}.]")


def _fitted(data: bytes, kind: str) -> bytes:
    """The same bytes, unless the image has to be scaled down or compressed."""
    from PIL import Image, ImageOps

    if len(data) > IMAGE_BYTES:
        raise UserError(f"it is over the limit of {IMAGE_BYTES // 2**20} MB")
    too_large = UserError(f"it is over the limit of {MEGAPIXELS} megapixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=[kind]) as image:
            if image.width * image.height > MEGAPIXELS * 10**6:
                raise too_large
            if max(image.size) <= LONGEST_SIDE and len(data) <= MEDIA_BYTES:
                image.load()
                return data
            image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            upright = ImageOps.exif_transpose(image)
            upright.save(smaller := io.BytesIO(), kind)
            if smaller.tell() > MEDIA_BYTES:
                upright.convert("RGB").save(smaller := io.BytesIO(), "jpeg")
            return smaller.getvalue()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UserError("the image is damaged or cut short") from error
