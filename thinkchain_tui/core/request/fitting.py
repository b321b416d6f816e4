"""The API's limits on one request, and the choice of what to leave out so that a request keeps within them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Json, Prompt, Recovery
from thinkchain_tui.core.request.blocks import MEDIA, THINKING, text_block
from thinkchain_tui.core.request.omissions import blocks_in, digest, kind_of
from thinkchain_tui.core.request.pdfs import Pdf, read_pdf
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError

Weight = Callable[[Json], float]

MB = 2**20
MEDIA_BYTES = 24 * MB
"""Once encoded. A request holds 32 MB, and the rest is room for a full context of text."""
IMAGES = 100
PAGES, PAGES_IN_SMALL_CONTEXT = 600, 100
LARGE_CONTEXT = 1_000_000
CHARACTERS_A_TOKEN = 4
"""On the high side, so that a prompt is refused unsent only if it surely cannot fit."""
IMAGE_TOKENS, PAGE_TOKENS = 1600, 2000
BULKY = 2000
"""Shorter text and arguments are the conversation itself, and are never left out to make room."""
HEADROOM = 0.25
"""Freed beyond the need, since each omission costs the prompt cache and the thinking that followed it."""


@dataclass(frozen=True, slots=True)
class RequestLimit:
    name: str
    most: float
    weight: Weight


def media_limits(context: int | None) -> list[RequestLimit]:
    pages = PAGES_IN_SMALL_CONTEXT if context and context < LARGE_CONTEXT else PAGES
    return [
        RequestLimit(f"{pages} PDF pages", pages, lambda block: _pdf(block).pages),
        RequestLimit(f"{IMAGES} images", IMAGES, lambda block: block["type"] == "image"),
        RequestLimit(
            f"{MEDIA_BYTES // MB} MB of encoded images and PDFs", MEDIA_BYTES, lambda block: len(_data(block))
        ),
    ]


def require_fit(prompt: Prompt, context: int | None) -> None:
    """Raises UserError for a prompt that no request could hold, even with nothing else in it."""
    blocks = [text_block(prompt.text), *(block for each in prompt.attachments for block in each["blocks"])]
    room = context or LARGE_CONTEXT
    text = RequestLimit(
        f"{room * CHARACTERS_A_TOKEN:,} characters for a context of {room:,} tokens",
        room * CHARACTERS_A_TOKEN,
        lambda block: len(block.get("text", "")),
    )
    for limit in (text, *media_limits(context)):
        if sum(map(limit.weight, blocks)) > limit.most:
            raise UserError(f"The prompt was not sent: with its attachments, it is over the limit of {limit.name}.")


def fit(messages: Sequence[Json], context: int | None) -> Recovery | None:
    """The next omission that the limits on media call for. Tokens are left to the API, which alone can count them."""
    for block in blocks_in(unanswered(messages)):
        if fault := _pdf(block).fault:
            return omission([block], f"The API cannot open a file, as {fault}.")
    for limit in media_limits(context):
        excess = total(messages, limit.weight) - limit.most
        if excess > 0 and (blocks := to_free(messages, limit.weight, excess, HEADROOM * limit.most)):
            return omission(blocks, f"A request holds at most {limit.name}.")
    return None


def to_free(messages: Sequence[Json], weight: Weight, excess: float, headroom: float) -> list[Json]:
    """The oldest bulky blocks that weigh `excess`, or none if all of them would not do.

    What the model has not seen yet goes only if it must, and then it spares as much of the rest as it can.
    """

    def oldest(among: Sequence[Json], amount: float) -> list[Json]:
        taken = []
        for block in blocks_in(message for message in among if message["role"] != "system"):
            if amount > 0 and _is_bulky(block) and weight(block):
                taken.append(block)
                amount -= weight(block)
        return taken

    blocks = oldest(messages[: len(messages) - len(unanswered(messages))], excess + headroom)
    if sum(map(weight, blocks)) >= excess:
        return blocks
    blocks = oldest(messages, excess)
    if (spare := sum(map(weight, blocks)) - excess) < 0:
        return []
    for position in reversed(range(len(blocks))):
        if weight(blocks[position]) <= spare:
            spare -= weight(blocks.pop(position))
    return blocks


def omission(blocks: Sequence[Json], reason: str) -> Recovery:
    kinds = Counter(map(_label, blocks))
    listed = ", ".join(kind if kind.startswith("@") else plural(count, kind) for kind, count in kinds.items())
    note = f"{reason} Left out from here on: {listed}. The saved conversation keeps everything."
    return Recovery("omit", tuple(map(digest, blocks)), note)


def unanswered(messages: Sequence[Json]) -> Sequence[Json]:
    """The messages since the model last spoke."""
    last = next((index for index in reversed(range(len(messages))) if messages[index]["role"] == "assistant"), -1)
    return messages[last + 1 :]


def size(block: Json) -> int:
    """Roughly its bytes in a request. A tool result has none of its own, since its blocks count by themselves."""
    if block["type"] == "tool_result":
        return 0
    return len(_data(block)) or len(json.dumps(block, ensure_ascii=False).encode(errors="replace"))


def tokens(block: Json) -> float:
    """A rough count, good for comparing blocks."""
    if block["type"] == "image":
        return IMAGE_TOKENS
    return _pdf(block).pages * PAGE_TOKENS or size(block) / CHARACTERS_A_TOKEN


def total(messages: Iterable[Json], weight: Weight) -> float:
    return sum(map(weight, blocks_in(messages)))


def _is_bulky(block: Json) -> bool:
    if block["type"] in (*THINKING, "compaction"):
        return False
    return block["type"] in MEDIA or size(block) > BULKY


def _label(block: Json) -> str:
    """An attached text goes by its name, as the user typed it."""
    text = str(block.get("text", ""))
    return "@" + text.split('"', 2)[1] if text.startswith('<file name="') else kind_of(block)


def _data(block: Json) -> str:
    match block:
        case {"source": {"type": "base64", "data": str(data)}}:
            return data
    return ""


def _pdf(block: Json) -> Pdf:
    return read_pdf(data) if block["type"] == "document" and (data := _data(block)) else Pdf()
