"""What a tool returned or raised, as data for the app."""

import json
import traceback
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Any

from thinkchain_tui.toolkit import Block, ToolError

CAUSES_FOLLOWED = 10
VIEW_FAILED = "The tool's view failed, so text is shown instead."
"""The app looks for this among a call's prints, to show the rest of its line beside the result."""
_OWN_CODE = str(Path(__file__).parent)


class Advised(Exception):
    """Adds a sentence of advice to the exception that it is raised from."""


def content_of(result: Any) -> list[Block]:
    if isinstance(result, list) and result and all(map(_is_content, result)):
        return result
    if isinstance(result, bytes | bytearray):
        result = result.decode(errors="replace")
    elif isinstance(result, dict | list | tuple | bool | None):
        try:
            result = json.dumps(result, ensure_ascii=False, default=str)
        except (TypeError, ValueError):
            result = str(result)
    return [{"type": "text", "text": str(result)}]


def _is_content(block: Any) -> bool:
    match block:
        case {"type": "text", "text": str()} | {"type": "image" | "document", "source": dict()}:
            return True
        case {"type": "search_result", "content": list()} | {"type": "tool_reference", "tool_name": str()}:
            return True
    return False


def drawn(draw: Callable[[], Any], *, is_preview: bool = False) -> list[Block]:
    """A view's blocks. One that fails gives none, so the plain text shows, and its traceback joins the prints."""
    try:
        blocks = draw() or []
        blocks = blocks if isinstance(blocks, list | tuple) else [blocks]
        blocks = [{"type": "text", "text": block} if isinstance(block, str) else dict(block) for block in blocks]
        return list(json.loads(json.dumps(blocks, default=str, allow_nan=False)))
    except ToolError as error:
        return [{"type": "text", "text": str(error), "style": "error"}] if is_preview else []
    except (Exception, SystemExit) as error:
        print(f"{VIEW_FAILED} {type(error).__name__}: {error}\n{_traceback(error)}")
        return []


def failure(error: BaseException, own: Container[str]) -> dict[str, Any]:
    """The message, the traceback, the deepest place in the user's own files, and any module that is missing."""
    if isinstance(error, Advised) and error.__cause__:
        found = failure(error.__cause__, own)
        return found | {"message": f"{found['message']}\n{error}"}
    if isinstance(error, ToolError):
        return {"message": str(error) or "The tool failed."}
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        message = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        message = f"The tool called exit({error.code!r}). Return a result or raise ToolError instead."
    elif type(error).__name__ == "BdbQuit":
        message = "pdb has no terminal here. Use breakpoint() instead."
    elif isinstance(error, EOFError):
        message += ". A tool has no terminal to read from: take the value as an argument."
    path, line = next((place for place in _places(error) if place[0] in own), (None, None))
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    return {"message": message, "traceback": _traceback(error), "path": path, "line": line, "missing": missing}


def _places(error: BaseException, depth: int = 0) -> Iterator[tuple[str, int | None]]:
    """Where it was raised, deepest first, and then the same for the errors that a library wrapped in it."""
    if isinstance(error, SyntaxError):
        yield error.filename or "", error.lineno
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        yield frame.f_code.co_filename, line
    for inner in (error.__cause__, *getattr(error, "exceptions", ())) if depth < CAUSES_FOLLOWED else ():
        if isinstance(inner, BaseException):
            yield from _places(inner, depth + 1)


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((_OWN_CODE, "<frozen"))]
    return "".join(report.format())
