"""Display blocks: the few that the app adds to the toolkit's, and the check of those from tools and old journals."""

import json

from thinkchain_tui import toolkit
from thinkchain_tui.core.journal.records import Json, Result


def heading(text: str) -> Json:
    return {"type": "heading", "text": text}


def styled(text: str, style: str) -> Json:
    return {"type": "text", "text": text, "style": style}


def hint(text: str) -> Json:
    return styled(text, "muted")


def warning_blocks(*texts: str) -> list[Json]:
    """One block for each text that is not empty."""
    return [styled(text, "warning") for text in texts if text]


def unsent_blocks(result: Result) -> list[Json]:
    """Shows what a call left that the model was not sent."""
    blocks = [heading("Structured content"), toolkit.code(result.structured, "json")] if result.structured else []
    if result.prints:
        blocks += [heading("Prints"), toolkit.code(result.prints.rstrip("\n"))]
    if result.traceback:
        blocks += [heading("Traceback"), toolkit.code(result.traceback.rstrip("\n"), "pytb")]
    return blocks


def valid_block(block: object) -> Json:
    """The block with every key of its type. Any other value becomes a text block.

    Text and cells are left as they came, so that the screen need clean only those that it draws.
    """
    match block:
        case {"type": "code", "text": str(text), **rest}:
            return {"type": "code", "text": text, "language": as_text(rest.get("language", ""))}
        case {"type": "diff", "text": str(text), **rest}:
            return {"type": "diff", "text": text, "path": as_text(rest.get("path") or "")}
        case {"type": "table", "columns": [_, *_] as columns, "rows": [*rows]} if all(map(_is_list, rows)):
            return {"type": "table", "columns": columns, "rows": rows}
        case {"type": "fields", "fields": [*pairs], **rest} if all(_is_list(pair) and len(pair) == 2 for pair in pairs):
            return {"type": "fields", "title": as_text(rest.get("title") or ""), "fields": pairs}
        case {"type": "heading" | "markdown" as kind, "text": str(text), **rest}:
            return {"type": kind, "text": text, "style": as_text(rest.get("style", ""))}
        case {"text": str(text), **rest}:
            return styled(text, as_text(rest.get("style", "")))
    return styled(as_text(block), "")


def as_text(value: object, indent: int | None = None) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    except (TypeError, ValueError, RecursionError):
        return f"({type(value).__name__} that cannot be shown)"


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)
