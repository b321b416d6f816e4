"""Writes whole files."""

import base64
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools._files import make_folders, path_of, read_document, write_bytes
from tools._words import plural
from tools.base import BaseTool, Block, ToolError, diff, text

FILE = {
    "type": "object",
    "properties": {
        "path": {"type": "string", "description": "Where to write, absolute or relative to the working folder."},
        "content": {"type": ["string", "object", "array"], "description": "Text, or data to be written as JSON."},
        "binary": {"type": "boolean", "description": "content is base64, to be written as bytes."},
        "encoding": {"type": "string", "description": "The text encoding. Default utf-8."},
    },
    "required": ["path", "content"],
}


@dataclass(frozen=True)
class Draft:
    path: Path
    data: bytes
    replaces: bool
    view: Block

    def __str__(self) -> str:
        return f"{'Replaced' if self.replaces else 'Created'} {self.path} ({plural(len(self.data), 'byte')})"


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
                blocks.append(plan(file).view)
            except ToolError as error:  # the others will still be written, so they must still be shown
                blocks.append(text(f"Cannot write {file['path']}: {error}"))
        return blocks

    def render(self, arguments: dict[str, Any], result: Written | None) -> list[Block]:
        return [draft.view for draft in result.drafts] if result else []


def _listed(files: dict[str, Any] | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return files if isinstance(files, list) else [files]


def plan(file: dict[str, Any]) -> Draft:
    path, content = path_of(file["path"]), file["content"]
    if file["path"].endswith("/"):
        raise ToolError("The path names a folder. Add a file name.")
    if not isinstance(content, str):
        content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    data = _from_base64(content) if file.get("binary") else _encoded(content, file.get("encoding") or "utf-8")
    replaces = os.path.lexists(path)
    before = _text_in(path) if replaces else ""
    if not file.get("binary") and before is not None and (change := diff(before, content, str(path)))["text"]:
        return Draft(path, data, replaces, change)
    return Draft(
        path, data, replaces, text(f"{path}: {'replaced' if replaces else 'new'}, {plural(len(data), 'byte')}")
    )


def _text_in(path: Path) -> str | None:
    try:
        return read_document(path).text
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
