"""Writes whole files."""

import base64
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools._files import make_folders, path_of, read_document, write_bytes
from tools._text import Document, check_encodable, guess_views
from tools._words import plural
from tools.base import BaseTool, Block, ToolError, diff, text

FILE = {
    "type": "object",
    "properties": {
        "path": {"type": "string", "description": "Where to write, absolute or relative to the working folder."},
        "content": {"type": ["string", "object", "array"], "description": "Text, or data to be written as JSON."},
        "binary": {"type": "boolean", "description": "content is base64, to be written as bytes."},
        "encoding": {"type": "string", "description": "The text encoding. Default: the file's own, or utf-8."},
    },
    "required": ["path", "content"],
}


@dataclass(frozen=True)
class Draft:
    """One file as it would be written, with the preview of that."""

    path: Path
    data: bytes
    replaces: bool
    view: Block
    guess: str

    @property
    def views(self) -> list[Block]:
        return [self.view, *guess_views(self.guess)]

    def __str__(self) -> str:
        report = f"{'Replaced' if self.replaces else 'Created'} {self.path} ({plural(len(self.data), 'byte')})"
        return f"{report}. {self.guess}" if self.guess else report


@dataclass(frozen=True)
class Written:
    drafts: list[Draft]

    def __str__(self) -> str:
        return "\n".join(map(str, self.drafts))


class FileCreator(BaseTool):
    name = "filecreatortool"
    description = (
        "Create one or more files with exactly the content given, making any missing folders. "
        "A file that already exists is replaced."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "files": {
                "anyOf": [FILE, {"type": "array", "items": FILE, "minItems": 1}],
                "description": "One file, or a list of files.",
            },
        },
        "required": ["files"],
    }
    category = "files"

    def execute(self, files: dict[str, Any] | list[dict[str, Any]]) -> Written:
        written, failures = [], []
        for file in _listed(files):
            try:
                draft = plan(file)
                make_folders(draft.path.parent, self.context)
                self.context.before_write(draft.path)
                write_bytes(draft.path, draft.data)
                written.append(draft)
            except ToolError as error:
                failures.append(f"Could not write {file['path']}: {error}")
        if failures:
            raise ToolError("\n".join([*map(str, written), *failures]))
        return Written(written)

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        blocks = []
        for file in _listed(arguments["files"]):
            try:
                blocks += plan(file).views
            except ToolError as error:  # the others will still be written, so they must still be shown
                blocks.append(text(f"Cannot write {file['path']}: {error}"))
        return blocks

    def render(self, arguments: dict[str, Any], result: Written | None) -> list[Block]:
        return [view for draft in result.drafts for view in draft.views] if result else []


def _listed(files: dict[str, Any] | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return files if isinstance(files, list) else [files]


def plan(file: dict[str, Any]) -> Draft:
    path, content = path_of(file["path"]), file["content"]
    if file["path"].endswith("/"):
        raise ToolError("The path names a folder. Add a file name.")
    if not isinstance(content, str):
        content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    replaces = os.path.lexists(path)
    before, guess = _document_at(path), ""
    if file.get("binary"):
        data = _from_base64(content)
    elif before and not file.get("encoding"):
        check_encodable(content, before.source)
        data, guess = before.source.bom + content.encode(before.source.encoding), before.source.note(path)
    else:
        data = _encoded(content, file.get("encoding") or "utf-8")
    is_text = not file.get("binary") and (before or not replaces)
    if is_text and (change := diff(before.text if before else "", content, str(path)))["text"]:
        return Draft(path, data, replaces, change, guess)
    size = text(f"{path}: {'replaced' if replaces else 'new'}, {plural(len(data), 'byte')}")
    return Draft(path, data, replaces, size, guess)


def _document_at(path: Path) -> Document | None:
    try:
        return read_document(path)
    except ToolError:
        return None


def _from_base64(content: str) -> bytes:
    try:
        return base64.b64decode("".join(content.split()), validate=True)
    except ValueError:
        raise ToolError("With binary, content must be base64. For text, leave binary out.") from None


def _encoded(content: str, encoding: str) -> bytes:
    try:
        return content.encode(encoding)
    except (LookupError, ValueError) as error:
        raise ToolError(f"The content cannot be written as {encoding}: {error}.") from None
