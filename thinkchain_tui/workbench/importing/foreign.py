"""What the readers of other libraries' formats share: the Messages API's blocks, and times."""

import contextlib
import json
import re
from datetime import UTC, datetime
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.workbench.importing.document import unpacked
from thinkchain_tui.workbench.importing.requests import token_count

LATEST_TIME = 4e9
_DATA_URL = re.compile(r"data:([^;,]*)[^,]*;base64,")
_URL_SAFE = str.maketrans("-_", "+/")


def call_block(call_id: Any, name: Any, arguments: Any) -> Json:
    """Arguments that are not a JSON object are often the very fault to study, so their text is kept."""
    given = {} if arguments in (None, "") else unpacked(arguments)
    given = given if isinstance(given, dict) else {"INVALID_JSON": as_text(arguments)}
    return {"type": "tool_use", "id": str(call_id or name), "name": name, "input": given}


def result_block(call_id: Any, content: Any, *, is_error: bool = False) -> Json:
    return {"type": "tool_result", "tool_use_id": str(call_id), "content": content, "is_error": is_error}


def thinking_block(text: Any) -> Json:
    return {"type": "thinking", "thinking": as_text(text)}


def data_block(data: Any, media_type: Any) -> Json:
    """A file in either alphabet of base64. The builder finds its real type from its bytes."""
    kind = "image" if str(media_type).startswith("image/") else "document"
    source = {"type": "base64", "media_type": str(media_type), "data": str(data).translate(_URL_SAFE)}
    return {"type": kind, "source": source}


def url_block(url: Any) -> Json:
    if inline := _DATA_URL.match(str(url)):
        return data_block(str(url)[inline.end() :], inline[1])
    return {"type": "image", "source": {"type": "url", "url": str(url)}}


def value_block(value: Any) -> Json:
    return text_block(as_text(value))


def tool_entry(definition: Json) -> Json:
    """Converts a function's definition. One that is in the API's form already is left as it is."""
    if isinstance(definition.get("function"), dict):
        definition = definition["function"]
    elif "input_schema" in definition or definition.get("type") not in (None, "function"):
        return definition
    schema = unpacked(definition.get("parameters")) or {"type": "object", "properties": {}}
    kept = {key: definition[key] for key in ("name", "description", "strict") if definition.get(key)}
    return kept | {"input_schema": schema}


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def token_usage(*, prompt: Any, output: Any, cache_read: Any = 0, cache_write: Any = 0) -> Json:
    """The API's usage. Other libraries count cached tokens within the prompt, and the API counts them apart."""
    prompt, cache_read, cache_write = (token_count(each, None) for each in (prompt, cache_read, cache_write))
    return {
        "input_tokens": prompt - cache_read - cache_write,
        "output_tokens": output,
        "cache_read_input_tokens": cache_read,
        "cache_creation_input_tokens": cache_write,
    }


def seconds(moment: Any) -> float | None:
    """Reads an ISO date, or a count since 1970 in any unit from seconds to nanoseconds."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        count = float(moment)
        return next((count / unit for unit in (1, 1e3, 1e6, 1e9) if 0 < count / unit < LATEST_TIME), None)
    with contextlib.suppress(ValueError, OverflowError):
        date = datetime.fromisoformat(str(moment))
        count = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
        return count if 0 < count < LATEST_TIME else None
    return None
