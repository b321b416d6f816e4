"""Images and PDFs, in the form that the API takes. One that it refused would fail every later request too."""

import base64
import contextlib
import io
import warnings
from typing import TYPE_CHECKING

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError

if TYPE_CHECKING:
    from PIL.Image import Image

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
PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
ORIENTATION_TAG = 0x112
TURNS = dict(
    enumerate(
        ("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90"), 2
    )
)
"""What sets a photo upright. Pillow's `exif_transpose` also rewrites the other tags, and fails on a mistyped one."""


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


def _fitted(data: bytes, kind: str) -> bytes:
    """The same bytes, unless the image has to be scaled down or compressed."""
    from PIL import Image

    if len(data) > IMAGE_BYTES:
        raise UserError(f"it is over the limit of {IMAGE_BYTES // 2**20} MB")
    warnings.filterwarnings("ignore", module="PIL")  # `catch_warnings` is not safe in a thread
    try:
        with Image.open(io.BytesIO(data), formats=[kind]) as image:
            if image.width * image.height > MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            if max(image.size) > LONGEST_SIDE or len(data) > MEDIA_BYTES:
                return _reduced(image, kind)
            image.load()
            return data
    except Image.DecompressionBombError:
        raise UserError(f"it is over the limit of {MEGAPIXELS} megapixels") from None
    except Exception as error:  # Pillow's decoders raise errors of every kind
        if kind == "png" and (bare := _without_metadata(data)) != data:
            return _fitted(bare, kind)
        raise UserError("the image is damaged or cut short") from error


def _without_metadata(png: bytes) -> bytes:
    """Viewers pass over a damaged colour profile or comment, for which Pillow refuses the whole picture."""
    start = 8
    kept = bytearray(png[:start])
    while start < len(png):
        end = start + 12 + int.from_bytes(png[start : start + 4])  # a chunk is its length, name, data and checksum
        if png[start + 4 : start + 8] in PNG_PICTURE_CHUNKS:
            kept += png[start:end]
        start = end
    return bytes(kept)


def _reduced(image: "Image", kind: str) -> bytes:
    from PIL.Image import Transpose

    turn = None
    with contextlib.suppress(Exception):  # damaged tags must not cost the picture
        turn = TURNS.get(image.getexif().get(ORIENTATION_TAG, 1))
    if image.mode.startswith("I"):  # 16 bits a pixel
        image = image.convert("I").point(lambda level: level / 256).convert("L")
    elif image.mode in ("1", "P"):  # scaled as they are, these would lose thin lines
        image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if turn:
        image = image.transpose(Transpose[turn])
    image.save(smaller := io.BytesIO(), kind)
    if smaller.tell() > MEDIA_BYTES:
        image.convert("RGB").save(smaller := io.BytesIO(), "jpeg")
    return smaller.getvalue()
