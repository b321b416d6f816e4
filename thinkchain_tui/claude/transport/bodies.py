"""The bodies of requests, in the form that goes on the wire."""

import json

from thinkchain_tui.claude.models import describe
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.building import Request

OLDER_VERSION, OLDER_BEDROCK_VERSION, OLDER_VERTEX_VERSION = "2023-06-01", "bedrock-2023-05-31", "vertex-2023-10-16"
SAMPLING = ("temperature", "top_p", "top_k")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class BodyEncoder:
    """Encodes only the messages that are new since the previous request.

    It relies on a history never changing a message once it is in, so that the same object means the same bytes.
    """

    def __init__(self) -> None:
        self._previous: dict[int, tuple[Json, bytes]] = {}

    def encode(self, body: Json) -> bytes:
        known = self._previous
        encoded = [known.get(id(message)) or (message, as_bytes(message)) for message in body["messages"]]
        self._previous = {id(each[0]): each for each in encoded}  # holding a message keeps its id from being reused
        rest = as_bytes({key: value for key, value in body.items() if key != "messages"})
        return b'%s,"messages":[%s]}' % (rest[:-1], b",".join([data for _, data in encoded]))


def as_bytes(value: Json) -> bytes:
    return _encode(value).encode(errors="replace")


def needs_older_version(request: Request) -> bool:
    """The SDK's version of the API refuses the sampling fields, which a user's agent or an imported step may set.

    An agent that asks for a later version is refused here as it would be in production.
    """
    return request.version in ("", OLDER_VERSION) and any(field in request.body for field in SAMPLING)


def for_bedrock(body: Json) -> Json:
    """Bedrock serves the models before 4.7 by an older version of the API, where only a block can ask for caching."""
    if not describe(body["model"], is_claude=True).before_4_7:
        return body
    older = {**body, "anthropic_version": OLDER_BEDROCK_VERSION}
    *earlier, last = body["messages"]
    if (mark := older.pop("cache_control", None)) and last["role"] == "user":
        *blocks, final = [text_block(last["content"])] if isinstance(last["content"], str) else last["content"]
        older["messages"] = [*earlier, {**last, "content": [*blocks, {**final, "cache_control": mark}]}]
    return older
