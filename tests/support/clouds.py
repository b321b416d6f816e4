"""The Messages API as Bedrock and Vertex take it."""

import base64
import json
import re
import struct
import zlib
from urllib.parse import unquote

from tests.support.rules import COMPACTION, INLINE_TOOLS, require

BEDROCK = r"/model/(?P<id>[\w-]+\.anthropic\.(?P<name>.+?)(-\d{8}-v1:0)?)/invoke-with-response-stream"
VERTEX = r"/v1/projects/.+/publishers/anthropic/models/(?P<id>(?P<name>[^@]+)(@\d+)?):streamRawPredict"


def read(path, request):
    """Put the request in the Anthropic API's form, whichever platform's path it came to."""
    body, path = request.body, unquote(path)
    if found := re.fullmatch(BEDROCK, path):
        require(not body.keys() & {"model", "stream"}, "model, stream: Extra inputs are not permitted")
        request.betas = set(body.pop("anthropic_beta", []))
        require(COMPACTION not in request.betas, f"{COMPACTION} is not available on this platform")
        if "4-5" in found["name"] or "4-6" in found["name"]:
            require(body.get("anthropic_version") == "bedrock-2023-05-31", "anthropic_version: not for this model")
            require("cache_control" not in body, "cache_control: Extra inputs are not permitted")
    elif found := re.fullmatch(VERTEX, path):
        require("model" not in body, "model: Extra inputs are not permitted")
    if found:
        request.version = body.pop("anthropic_version", "")
        require(request.version, "anthropic_version: Field required")
        body |= {"model": found["name"], "stream": True}
    if found or body["model"].startswith("anthropic."):  # the latter is Mantle's
        require(INLINE_TOOLS not in request.betas, f"{INLINE_TOOLS} is not available on this platform")
        body["model"] = body["model"].removeprefix("anthropic.")
    return request


def frame(event):
    """One server-sent event as a message of Amazon's event stream."""
    data = event.partition(b"data: ")[2].strip()
    if payload := json.loads(data).get("error"):
        fields = {":message-type": "exception", ":exception-type": payload.pop("type")}
    else:
        fields, payload = {":message-type": "event", ":event-type": "chunk"}, {"bytes": base64.b64encode(data).decode()}
    body = json.dumps(payload).encode()
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in {**fields, ":content-type": "application/json"}.items()
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))
