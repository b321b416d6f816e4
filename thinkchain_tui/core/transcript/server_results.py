"""The results of the API's own tools, as people read them."""

from typing import Any, NamedTuple

from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.server_calls import answered_id, found_in
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line

LONGEST_LINE = 500


class Reading(NamedTuple):
    text: str
    is_error: bool = False


def server_result(block: Json, name: str, started: float, ended: float) -> Result:
    """The block in the form of any other call's result. It is only shown: requests carry the block itself."""
    text, is_error = read_result(block)
    return Result(answered_id(block), name, "error" if is_error else "ok", (text_block(text),), started, ended)


def read_result(block: Json) -> Reading:
    """A result of a kind that this version does not know reads as its JSON."""
    content: Any = block.get("content")
    match content:
        case {"error_code": code, **rest}:
            return Reading(": ".join(str(each) for each in (code, rest.get("error_message")) if each), True)
        case {"tool_references": [*_]}:
            found = list(found_in([block]))
            return Reading(f"Found {', '.join(found)}" if found else "Found no tool.")
        case [*pages] if block["type"] == "web_search_tool_result":
            return Reading("\n".join(map(_page, pages)) or "Found no page.")
        case {"type": "web_fetch_result", "content": {"source": {**source}, **document}}:
            text = as_text(source.get("data")) if source.get("type") == "text" else f"[{source.get('media_type')}]"
            return Reading(f"{_page(content | document)}\n{text}")
        case {"return_code": code}:
            return Reading(_output(content), code != 0)
        case {"type": "text_editor_code_execution_view_result", "file_type": kind, "content": text}:
            return Reading(as_text(text) if kind == "text" else f"[{kind}]")
        case {"is_file_update": is_update}:
            return Reading("Replaced the file." if is_update else "Created the file.")
        case {"lines": [*lines]}:
            return Reading("\n".join(map(as_text, lines)))
    return Reading(as_text(content, 2), block.get("is_error") is True)


def _page(page: Any) -> str:
    facts = (page.get(key) for key in ("title", "url", "page_age")) if isinstance(page, dict) else [page]
    return " · ".join(one_line(as_text(fact), LONGEST_LINE) for fact in facts if fact)


def _output(run: Json) -> str:
    files = run.get("content") if isinstance(run.get("content"), list) else None
    lines = [
        "(The API encrypted the output.)" if "encrypted_stdout" in run else run.get("stdout"),
        run.get("stderr"),
        run["return_code"] and f"Exit code {run['return_code']}",
        files and f"Made {plural(len(files), 'file')}: {', '.join(map(_file_id, files))}",
    ]
    return "\n".join(as_text(line).rstrip("\n") for line in lines if line) or "(no output)"


def _file_id(file: Any) -> str:
    return as_text(file.get("file_id") if isinstance(file, dict) else file)
