"""How many tokens something is, estimated without asking the API."""

import base64
import io
import json
import math

from thinkchain_tui.claude.models import claude_name, describe
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.pdfs import read_pdf

BYTES_A_TOKEN, BYTES_A_TOKEN_BEFORE_4_7, BYTES_A_TOKEN_ELSEWHERE = 2.5, 3.25, 4
IMAGE_TOKENS, IMAGE_TOKENS_BEFORE_4_7 = 4784, 1568
PIXELS_A_PATCH = 28
PAGE_TOKENS = 2300
IMAGE_HEADER = 2**17  # characters of base64


def estimate_tokens(value: object, model: str) -> int:
    """Estimate a text, or any JSON value: a request's body, its messages, or a tool's definition.

    An image counts by its pixels and a PDF by its pages, and neither by its bytes.
    """
    is_older = describe(model).before_4_7
    media = 0

    def without_media(value: object) -> object:
        nonlocal media
        if isinstance(value, list | tuple):
            return [without_media(each) for each in value]
        if not isinstance(value, dict):
            return value
        match value:
            case {"type": "image", "source": dict(source)}:
                media += _image_tokens(source, IMAGE_TOKENS_BEFORE_4_7 if is_older else IMAGE_TOKENS)
            case {"type": "document", "source": {"type": "base64", "data": str(data)}}:
                media += read_pdf(data).pages * PAGE_TOKENS
            case _:  # only messages and their content hold media
                return value | {key: without_media(value[key]) for key in ("messages", "content") if key in value}
        return ""

    text = value if isinstance(value, str) else json.dumps(without_media(value), ensure_ascii=False)
    claude = BYTES_A_TOKEN_BEFORE_4_7 if is_older else BYTES_A_TOKEN
    return media + int(len(text.encode(errors="replace")) / (claude if claude_name(model) else BYTES_A_TOKEN_ELSEWHERE))


def _image_tokens(source: Json, most: int) -> int:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(base64.b64decode(str(source.get("data"))[:IMAGE_HEADER]))) as image:
            return min(most, math.prod(math.ceil(side / PIXELS_A_PATCH) for side in image.size))
    except (OSError, ValueError, Image.DecompressionBombError):
        return most
