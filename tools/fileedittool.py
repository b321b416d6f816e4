"""Rewrites a file, a range of its lines, or every match of a pattern."""

import re
from typing import Any

from tools._edits import Edit
from tools._files import path_of, read_document
from tools._text import Replacement, split_lines, with_lf
from tools._words import plural
from tools.base import BaseTool, Block, ToolError


class FileEditor(BaseTool):
    name = "fileedittool"
    description = (
        "Edit an existing text file: replace all of it (full), or (partial) a range of lines or else every match of "
        "a regular expression. The file's encoding and line ends are kept."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "file_path": {"type": "string", "description": "The file to edit."},
            "edit_type": {
                "type": "string",
                "enum": ["full", "partial"],
                "description": "full takes new_content. partial takes start_line, end_line and new_content, "
                "or search_pattern and replacement_text.",
            },
            "new_content": {"type": "string", "description": "The new file or lines. Empty deletes them."},
            "start_line": {"type": "integer", "minimum": 1, "description": "First line to replace, from 1."},
            "end_line": {"type": "integer", "minimum": 1, "description": "Last line to replace, inclusive."},
            "search_pattern": {"type": "string", "description": "A Python regex; ^ and $ match at each line."},
            "replacement_text": {
                "type": "string",
                "description": r"Replaces each match. \1 is a group and \\ a backslash. Empty deletes the match.",
            },
        },
        "required": ["file_path", "edit_type"],
    }
    category = "files"
    timeout = 60  # a pattern can backtrack for ever

    def execute(self, **arguments: Any) -> Edit:
        self.context.before_read(path_of(arguments["file_path"]))
        return plan(arguments).save(self.context)

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        return plan(arguments).views

    def render(self, arguments: dict[str, Any], result: Edit | None) -> list[Block]:
        return result.views if result else []


def plan(arguments: dict[str, Any]) -> Edit:
    path = path_of(arguments["file_path"])
    document = read_document(path)
    match arguments:
        case {"edit_type": "full"} if arguments.keys() & {"start_line", "end_line", "search_pattern"}:
            raise ToolError("A full edit replaces the whole file. For a range or a pattern, use edit_type partial.")
        case {"edit_type": "full", "new_content": new}:
            replacements = [(0, len(document.text), new)]
        case {"edit_type": "full"}:
            raise ToolError("A full edit needs new_content.")
        case {"start_line": first, "end_line": last, "new_content": new}:
            replacements = [_line_range(document.text, int(first), int(last), with_lf(new))]
        case {"search_pattern": pattern, "replacement_text": template} if pattern:
            if arguments.keys() & {"start_line", "end_line"}:
                raise ToolError("A pattern applies to the whole file. Leave out start_line and end_line.")
            replacements = _matches(document.text, pattern, template)
        case _:
            raise ToolError(
                "A partial edit needs start_line, end_line and new_content, or search_pattern and replacement_text."
            )
    return Edit(path, document, document.replace(replacements))


def _line_range(text: str, first: int, last: int, new: str) -> Replacement:
    lines = split_lines(text)
    if not 1 <= first <= last <= len(lines):
        raise ToolError(f"Lines {first}-{last} are not a range in this file, which has {plural(len(lines), 'line')}.")
    if new:  # the range ends as it did, with or without a newline
        new = new.removesuffix("\n") + ("\n" if lines[last - 1].endswith("\n") else "")
    return sum(map(len, lines[: first - 1])), sum(map(len, lines[:last])), new


def _matches(text: str, pattern: str, template: str) -> list[Replacement]:
    try:
        found = [(*match.span(), match.expand(template)) for match in re.finditer(pattern, text, re.MULTILINE)]
    except (re.error, IndexError) as error:
        raise ToolError(f"search_pattern or replacement_text is not valid: {error}.") from None
    if not found:
        raise ToolError("search_pattern matches nothing, so the file is unchanged.")
    return found
