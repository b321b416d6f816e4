"""Images and PDFs, in the form that the API takes. One that it refused would fail every later request too."""

import base64
import contextlib
import io
import threading
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.fitting import PAGES
from thinkchain_tui.core.request.pdfs import read_pdf
from thinkchain_tui.errors import UserError

if TYPE_CHECKING:
    from PIL.Image import Image

PDF = "application/pdf"
IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MEDIA_LIMIT = 5 * 2**20
MEDIA_BYTES = MEDIA_LIMIT * 3 // 4
"""The same limit, before encoding."""
IMAGE_BYTES, MEGAPIXELS = 32 * 2**20, 64
"""For an image as it comes, before it is made to fit."""
LONGEST_SIDE = 2000
"""The API takes longer ones only until the conversation holds more than 20 images."""
_decoding = threading.Lock()  # Pillow's leniency is one switch for the whole process


def media_type(data: bytes) -> str | None:
    """What the data begins as, whole or not. None unless the API takes that kind of file."""
    from PIL import Image, WebPImagePlugin  # noqa: F401 (importing a plugin registers it)

    Image.preinit()
    for name in IMAGE_FORMATS:
        if (accepts := Image.OPEN[name][1]) and accepts(data[:16]):
            return Image.MIME[name]
    return PDF if data.startswith(b"%PDF-") else None


def media_block(data: bytes) -> Json:
    """The file as a content block. Raises UserError, with a clause that says why, if the API would not take it."""
    if (kind := media_type(data)) is None:
        raise UserError("it is not a JPEG, PNG, GIF, WebP or PDF")
    if kind != PDF:
        data = _fitted(data, kind.removeprefix("image/"))
    if len(data) > MEDIA_BYTES:
        raise UserError(f"encoded, it is over the limit of {MEDIA_LIMIT // 2**20} MB")
    encoded = base64.b64encode(data).decode()
    if kind == PDF and ((pdf := read_pdf(encoded)).fault or pdf.pages > PAGES):
        raise UserError(pdf.fault or f"its {pdf.pages:,} pages are over the limit of {PAGES}")
    source = {"type": "base64", "media_type": media_type(data), "data": encoded}
    return {"type": "document" if kind == PDF else "image", "source": source}


def _fitted(data: bytes, kind: str) -> bytes:
    """The same bytes, unless the image has to be scaled down, compressed or rid of damaged metadata."""
    if len(data) > IMAGE_BYTES:
        raise UserError(f"it is over the limit of {IMAGE_BYTES // 2**20} MB")
    warnings.filterwarnings("ignore", module="PIL")  # `catch_warnings` is not safe in a thread
    with _decoding:
        try:
            with _opened(data, kind) as image:
                if max(image.size) > LONGEST_SIDE or len(data) > MEDIA_BYTES:
                    return _rewritten(image, kind)
                image.load()
                return data
        except _Damaged:
            if kind != "png":
                raise
            return _without_damaged_metadata(data)


class _Damaged(UserError):
    """Pillow could not decode the image."""


@contextlib.contextmanager
def _opened(data: bytes, kind: str) -> Iterator["Image"]:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=[kind]) as image:
            if image.width * image.height > MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise UserError(f"it is over the limit of {MEGAPIXELS} megapixels") from None
    except Exception as error:  # Pillow's decoders raise errors of every kind
        raise _Damaged("the image is damaged or cut short") from error


def _without_damaged_metadata(png: bytes) -> bytes:
    """Viewers pass over a damaged colour profile or comment. Pillow does so only when told to be lenient."""
    from PIL import ImageFile

    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        with _opened(png, "png") as image:
            image.verify()  # the picture itself must still be whole
        with _opened(png, "png") as image:
            image.load()
            image.info.pop("icc_profile", None)
            return _rewritten(image, "png")
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def _rewritten(image: "Image", kind: str) -> bytes:
    """The image upright, and within the limits on its sides and bytes."""
    from PIL import ExifTags, ImageOps

    orientation = 1
    with contextlib.suppress(Exception):  # damaged tags must not cost the picture
        orientation = int(image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode.startswith("I"):  # 16 bits a pixel
        image = image.convert("I").point(lambda level: level / 256).convert("L")
    elif image.mode in ("1", "P"):  # scaled as they are, these would lose thin lines
        image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    # `exif_transpose` rewrites every tag and fails on a mistyped one, so it gets a copy with this tag alone.
    image = image.copy()
    image.info = {key: image.info[key] for key in ("icc_profile", "transparency") if key in image.info}
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    image.save(smaller := io.BytesIO(), kind)
    if smaller.tell() > MEDIA_BYTES:
        image.convert("RGB").save(smaller := io.BytesIO(), "jpeg")
    return smaller.getvalue()
