"""Leaving blocks out of the messages. A note takes the place of each, so the model knows what it no longer sees."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import summary_block, text_block
from thinkchain_tui.core.request.server_calls import without_caller

NOTE = "[Left out, because the request could not hold it: {}.]"
EXCERPT = 400
"""How much is kept at each end of a long text."""


def digest(block: Json) -> str:
    """The name of a block in the journal. Unlike a position, it holds even if a damaged line is skipped."""
    return hashlib.sha256(json.dumps(block, sort_keys=True).encode()).hexdigest()[:16]


def blocks_in(messages: Iterable[Json]) -> Iterator[Json]:
    """Every block in order, each tool result followed by those that it holds."""
    for message in messages:
        for block in message["content"]:
            yield block
            if block["type"] == "tool_result":
                yield from block["content"]


def is_note(block: Json) -> bool:
    return block["type"] == "text" and str(block["text"]).startswith(NOTE.partition("{")[0])


def without_blocks(messages: Sequence[Json], digests: Iterable[str]) -> list[Json]:
    """Each digest takes the oldest block that has it. A message that loses nothing stays the same object."""
    wanted = Counter(digests)
    calls: set[str] = set()

    def kept(block: Json) -> Json:
        if wanted.total() and wanted[name := digest(block)]:
            wanted[name] -= 1
            calls.update(_call_ids(block))
            return _stand_in(block)
        if block["type"] == "tool_result":
            return {**block, "content": [kept(inner) for inner in block["content"]]}
        return block

    def rebuilt(message: Json, content: list[Json]) -> Json:
        # A call and its result are valid only together, and results come first.
        content = [_stand_in(block) if _call_ids(block) & calls else without_caller(block, calls) for block in content]
        if content == message["content"]:
            return message
        role = "user" if message["content"][0]["type"] == "compaction" else message["role"]
        return {"role": role, "content": sorted(content, key=lambda block: block["type"] != "tool_result")}

    contents = [[kept(block) for block in message["content"]] for message in messages]
    return list(map(rebuilt, messages, contents))


def kind_of(block: Json) -> str:
    """What the block is, as a noun for the user and the model."""
    nouns = {"document": "PDF", "text": "text", "image": "image", "tool_result": "tool result"}
    if block["type"] == "tool_use":
        return f"{block['name']} call"
    return nouns.get(block["type"], f"{block['type']} block")


def _call_ids(block: Json) -> set[str]:
    call_id = block.get("id") if block["type"].endswith("tool_use") else block.get("tool_use_id")
    return {call_id} if isinstance(call_id, str) else set()


def _stand_in(block: Json) -> Json:
    match block:
        case {"type": "compaction"}:
            return summary_block(block.get("content"))
        case {"type": "text", "text": str(text)} if len(text) > 4 * EXCERPT:
            gap = NOTE.format(f"{len(text) - 2 * EXCERPT:,} characters")
            return text_block(f"{text[:EXCERPT]}\n{gap}\n{text[-EXCERPT:]}")
    return text_block(NOTE.format(f"one {kind_of(block)}"))
