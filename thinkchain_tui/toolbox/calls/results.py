"""The one gate that every result passes before it is stored, so that none can make a request invalid."""

import asyncio
import base64
from collections.abc import Sequence

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import MEDIA, as_text, text_block, text_of, well_formed
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.media import media_block
from thinkchain_tui.toolbox.schemas import NAME

TEXT_LIMIT = 100_000
KEPT_LIMIT = 10_000_000
MEDIA_COUNT = 20
Admitted = tuple[tuple[Json, ...], str]
"""The blocks to send, and the whole text if they hold only part of it."""


async def admit_aside(content: Sequence[Json]) -> Admitted:
    """Admits files in a thread, since scaling an image takes long enough to freeze the screen."""
    is_text = all(block.get("type") == "text" for block in content)
    return admit(content) if is_text else await asyncio.to_thread(admit, content)


def admit(content: Sequence[Json]) -> Admitted:
    """Caps the content, and puts a note in place of each block that the API would refuse."""
    blocks = [_checked(block) for block in well_formed(list(content))]
    blocks = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    # The API takes these only among their own kind.
    if len({block["type"] for block in blocks}) > 1 or len(text_of(blocks)) > TEXT_LIMIT:
        blocks = list(map(as_text, blocks))
    media = [block for block in blocks if block["type"] in MEDIA]
    text = text_of(block for block in blocks if block["type"] == "text")
    if len(text) <= TEXT_LIMIT and len(media) <= MEDIA_COUNT:
        return tuple(blocks) or (text_block("(no output)"),), ""
    counts = ((TEXT_LIMIT, len(text), "characters"), (MEDIA_COUNT, len(media), "files"))
    notes = [
        f"[Cut: only the first {most:,} of {count:,} {unit} are shown.]" for most, count, unit in counts if count > most
    ]
    return (text_block("\n".join([text[:TEXT_LIMIT], *notes])), *media[:MEDIA_COUNT]), _kept(text)


def _kept(text: str) -> str:
    """The note is part of the text, so every place that shows or prints it says that it was cut."""
    if len(text) <= KEPT_LIMIT:
        return text
    return f"{text[:KEPT_LIMIT]}\n[Cut: only the first {KEPT_LIMIT:,} of {len(text):,} characters were kept.]"


def _checked(block: Json) -> Json:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "document", "source": {"type": "text", "data": str(text)}}:
            return text_block(text)
        case {"source": {"type": "base64", "data": str(data)}}:
            try:
                return media_block(base64.b64decode(data))
            except UserError as error:
                return text_block(f"[A file was left out: {error}.]")
            except ValueError:
                return text_block("[A file was left out: its data is not base64.]")
        case {"type": str(kind), "source": {"type": "url", "url": str(url)}}:
            is_taken = kind in MEDIA and url.startswith("https://")
            return (
                {"type": kind, "source": {"type": "url", "url": url}} if is_taken else text_block(f"[A file at {url}]")
            )
        case {"type": "tool_reference", "tool_name": str(name)} if NAME.fullmatch(name):
            return {"type": "tool_reference", "tool_name": name}
        case {"type": "search_result", "source": str(source), "title": str(title), "content": list(content)}:
            texts = [each.get("text") for each in content if isinstance(each, dict)]
            passages = [text_block(text) for text in texts if isinstance(text, str) and text.strip()]
            if passages and len(texts) == len(content) and None not in texts:
                cited = {"citations": {"enabled": True}} if block.get("citations") == {"enabled": True} else {}
                return {"type": "search_result", "source": source, "title": title, "content": passages, **cited}
    return text_block(f"[A block of type {block.get('type')} was left out: the API does not take it.]")
