"""An edit to a text file: planned first, so that the preview and the write cannot differ."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tools._files import read_bytes, write_bytes
from tools._text import Document, guess_views
from tools._words import clipped
from tools.base import Block, Context, ToolError, diff, text

MAX_DIFF = 4000


@dataclass(frozen=True)
class Edit:
    path: Path
    before: Document
    after: Document

    def save(self, context: Context) -> "Edit":
        if self.after != self.before:
            context.before_write(self.path)
            if read_bytes(self.path) != self.before.encode():  # the user may have taken a while to agree
                raise ToolError(f"{self.path} changed while the edit was waiting. Read it again.")
            write_bytes(self.path, self.after.encode())
        return self

    @cached_property
    def view(self) -> Block:
        change = diff(self.before.text, self.after.text, str(self.path))
        if change["text"]:
            return change
        return text("No change." if self.after == self.before else "Only a line end changes.")

    @property
    def views(self) -> list[Block]:
        return [self.view, *guess_views(self.before.source.note(self.path))]

    def __str__(self) -> str:
        if self.after == self.before:
            return f"{self.path} already reads that way. Nothing was written."
        report = f"Edited {self.path}.", self.before.source.note(self.path), clipped(self.view["text"], MAX_DIFF)
        return "\n".join(filter(None, report))
