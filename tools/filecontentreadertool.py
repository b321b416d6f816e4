"""Reads text files and whole folders, within a budget."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools._files import explained, path_of, read_document
from tools._text import guess_views, split_lines
from tools._walk import project_files
from tools._words import plural
from tools.base import BaseTool, Block, ToolError, text

MAX_CHARACTERS = 80_000
MAX_SKIPPED = 100
MAX_SHOWN = 8


@dataclass(frozen=True)
class Excerpt:
    path: Path
    extent: str
    content: str
    guess: str

    @property
    def heading(self) -> str:
        return f"==> {self.path} ({self.extent}) <==\n" + (f"[{self.guess}]\n" if self.guess else "")

    def __str__(self) -> str:
        return self.heading + self.content


@dataclass
class Reading:
    """What one call has read and skipped so far, and how many characters it has room for."""

    excerpts: list[Excerpt] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    room: int = MAX_CHARACTERS

    def skip(self, path: Path | str, error: ToolError) -> None:
        """A refusal does not say which file it was about."""
        self.skipped.append(str(error) if str(error).startswith(str(path)) else f"{path}: {error}")

    def __str__(self) -> str:
        notes = ["Not read:\n" + "\n".join(self.skipped)] if self.skipped else []
        return "\n".join([*map(str, self.excerpts), *notes]) or "No files, other than hidden or ignored ones."


class FileContentReader(BaseTool):
    name = "filecontentreadertool"
    description = (
        "Read text files, or all the text files under a folder. A folder leaves out hidden files and those in "
        f".gitignore; name one to read it. Returns up to {MAX_CHARACTERS:,} characters and says where to continue."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "file_paths": {
                "type": "array",
                "items": {"type": "string"},
                "minItems": 1,
                "description": "Files or folders, absolute or relative to the working folder.",
            },
            "start_line": {"type": "integer", "minimum": 1, "description": "First line of each file, from 1."},
            "end_line": {"type": "integer", "minimum": 1, "description": "Last line of each file, inclusive."},
            "line_numbers": {"type": "boolean", "description": "Number the lines, as for an edit by line range."},
        },
        "required": ["file_paths"],
    }
    category = "files"
    read_only = True

    def execute(
        self, file_paths: list[str], start_line: int = 1, end_line: int | None = None, line_numbers: bool = False
    ) -> Reading:
        if end_line is not None and end_line < start_line:
            raise ToolError(f"end_line {end_line} comes before start_line {start_line}.")
        reading = Reading()
        wanted = slice(int(start_line) - 1, end_line and int(end_line))
        for name in dict.fromkeys(file_paths):
            try:
                path = path_of(name)
                self.context.before_read(path)
                with explained(path):
                    (self._read_folder if path.is_dir() else _read_file)(path, reading, wanted, line_numbers)
            except ToolError as error:
                reading.skip(name, error)
        if reading.skipped and not reading.excerpts:
            raise ToolError("\n".join(reading.skipped))
        return reading

    def _read_folder(self, folder: Path, reading: Reading, wanted: slice, numbered: bool) -> None:
        unlisted = 0
        for path in project_files(folder, reading.skipped.append):
            try:
                if reading.room > 0:
                    self.context.before_read(path)
                _read_file(path, reading, wanted, numbered)
            except ToolError as error:
                if len(reading.skipped) < MAX_SKIPPED:
                    reading.skip(path, error)
                else:
                    unlisted += 1
        if unlisted:
            reading.skipped.append(f"And {plural(unlisted, 'more file')} under {folder}.")

    def render(self, arguments: dict[str, Any], result: Reading | None) -> list[Block]:
        if result is None:
            return []
        lines = [f"{excerpt.path} · {excerpt.extent}" for excerpt in result.excerpts[:MAX_SHOWN]]
        if len(result.excerpts) > MAX_SHOWN:
            lines.append(f"and {plural(len(result.excerpts) - MAX_SHOWN, 'more file')}")
        if result.skipped:
            lines.append(f"Not read: {result.skipped[0]}" + (" And others." if result.skipped[1:] else ""))
        return [text("\n".join(lines) or str(result)), *guess_views(*(each.guess for each in result.excerpts))]


def _read_file(path: Path, reading: Reading, wanted: slice, numbered: bool) -> None:
    if reading.room <= 0:
        raise ToolError(f"{path}: no room left in this call.")
    document = read_document(path)
    lines = split_lines(document.text)
    first = wanted.start + 1
    if first > max(len(lines), 1):
        raise ToolError(f"{path} has only {plural(len(lines), 'line')}.")
    kept: list[str] = []
    note = ""
    for number, line in enumerate(lines[wanted], first):
        line = f"{number}\t{line}" if numbered else line
        reading.room -= len(line)
        if reading.room >= 0:
            kept.append(line)
        elif kept:
            note = f"; continue with start_line={number}"
            break
        elif reading.excerpts:
            raise ToolError(f"{path}: no room left in this call.")
        else:
            kept.append(line[:MAX_CHARACTERS])
            note = f"; line {number} is cut at {MAX_CHARACTERS:,} of {len(line):,} characters"
            break
    whole = len(kept) == len(lines)
    extent = plural(len(lines), "line") if whole else f"lines {first}-{first + len(kept) - 1} of {len(lines)}"
    reading.excerpts.append(Excerpt(path, extent + note, "".join(kept), document.source.note(path)))
    reading.room -= len(reading.excerpts[-1].heading) + 1
