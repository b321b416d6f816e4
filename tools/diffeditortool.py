"""Replaces one exact passage in a file."""

import re
from typing import Any

from tools._edits import Edit
from tools._files import path_of, read_document
from tools._text import with_lf
from tools.base import BaseTool, Block, ToolError


class DiffEditor(BaseTool):
    name = "diffeditortool"
    description = (
        "Replace one exact passage in a text file: the first choice for a small edit. old_text must occur exactly "
        "once. The file's encoding and line ends are kept."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "path": {"type": "string", "description": "The file to edit."},
            "old_text": {
                "type": "string",
                "minLength": 1,
                "description": "The passage, with its exact whitespace and enough around it to be unique.",
            },
            "new_text": {"type": "string", "description": "What takes its place. Empty deletes it."},
        },
        "required": ["path", "old_text", "new_text"],
    }
    category = "files"

    def execute(self, path: str, old_text: str, new_text: str) -> Edit:
        self.context.before_read(path_of(path))
        return plan(path, old_text, new_text).save(self.context)

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        return plan(**arguments).views

    def render(self, arguments: dict[str, Any], result: Edit | None) -> list[Block]:
        return result.views if result else []


def plan(path: str, old_text: str, new_text: str) -> Edit:
    file = path_of(path)
    document = read_document(file)
    old_text = with_lf(old_text)
    starts = [match.start() for match in re.finditer(f"(?={re.escape(old_text)})", document.text)]  # overlaps count
    if not starts:
        raise ToolError(f"old_text has 0 matches in {path}. Read the file and copy the passage, whitespace included.")
    if len(starts) > 1:
        lines = ", ".join(str(document.text.count("\n", 0, start) + 1) for start in starts[:10])
        raise ToolError(
            f"old_text has {len(starts)} matches in {path}, at lines {lines}{' and on' if starts[10:] else ''}. "
            "Include more of the text around the one you mean."
        )
    return Edit(file, document, document.replace([(starts[0], starts[0] + len(old_text), new_text)]))
