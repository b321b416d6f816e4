"""Replaces a text that stands exactly once in the project: as a string in any language, or as a whole file."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import libcst as cst

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.decoding import decode
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.applying.docstrings import Docstring
from thinkchain_tui.lab.improve.applying.literals import same_words
from thinkchain_tui.lab.improve.applying.source import Source, SourceEdit, walk
from thinkchain_tui.lab.improve.project_files import project_files
from thinkchain_tui.toolbox.mcp.client.source_files import JAVASCRIPT
from thinkchain_tui.toolbox.sources.import_graph import read
from thinkchain_tui.workbench.shared import Shared

NOT_SOURCE = (".md", ".txt", ".rst", ".html", ".jsonl", ".log", ".map")
"""Such a file may be a text, but one that it quotes is not where that is defined."""
JSON_STRINGS = (*JAVASCRIPT, ".json", ".toml", ".yaml", ".yml", ".go", ".java", ".cs", ".rs")
"""These read a string as JSON writes it, and run no part of it."""
QUOTES = r"""(?P<quote>"{3}|'{3}|["'`])"""
NEEDS_ESCAPE = re.compile(r"[\\$]|#\{|[^\S \n]|[\x00-\x08\x0e-\x1f\x7f]")


def searched_files(shared: Shared) -> dict[Path, bytes]:
    """The project's files. A settings file or a prompt file counts even in a hidden folder."""
    project = shared.paths.project
    named = [path for path in map(Path.resolve, shared.preferences.places) if path.is_relative_to(project)]
    return dict(project_files(project)) | {path: content for path in named if (content := read(path))}


def replaced(paths: Paths, files: Mapping[Path, bytes], label: str, text: tuple[str, str]) -> dict[Path, bytes]:
    """The new content of the one file that holds the old text. `label` names it. Raises UserError."""
    old, new = (each.strip() for each in text)
    word = max(re.findall(r"\w+", old, re.ASCII), key=len, default="")
    holders = {path: data for path, data in files.items() if old and word in decode(data).text}
    found = [(path, content) for path, data in holders.items() for content in _edits(path, data, label, (old, new))]
    if not found:
        raise UserError(f"The old text of {label} is computed, or does not stand in this project.")
    names = ", ".join(dict.fromkeys(paths.short(path) for path, _ in found))
    if found[1:]:
        raise UserError(f"The old text of {label} stands {len(found)} times, in {names}.")
    ((path, content),) = found
    if content is None:
        raise UserError(f"The new text of {label} has characters that cannot be written safely in {names}.")
    return {path: content}


def _edits(path: Path, data: bytes, label: str, text: tuple[str, str]) -> Iterator[bytes | None]:
    """The content for each place where the old text stands, or None if that place cannot hold the new."""
    (old, new), stored, suffix = text, decode(data), path.suffix.lower()
    line_end = "\r\n" if "\r\n" in stored.text else "\n"
    if stored.text.replace("\r\n", "\n").strip() == old.replace("\r\n", "\n"):
        whole = stored.text.strip()
        yield stored.encode(stored.text.replace(whole, new.replace("\r\n", "\n").replace("\n", line_end)))
    elif suffix == ".py":
        source = Source(path, data)
        parameter = label.partition(".")[2]
        yield from (source.edited(edit.splices) for edit in _python_edits(source, parameter, old, new))
    elif suffix not in NOT_SOURCE and not stored.is_binary:
        for found in _literal(old).finditer(stored.text):
            literal = _holding(found, new, suffix).replace("\n", line_end)
            yield (
                stored.encode(stored.text[: found.start()] + literal + stored.text[found.end() :]) if literal else None
            )


def _python_edits(source: Source, parameter: str, old: str, new: str) -> Iterator[SourceEdit]:
    within_string: set[cst.CSTNode] = set()
    for node in source.nodes:
        if docstring := Docstring.of(source, node):
            within_string.add(docstring.node)
            found = docstring.describing_parameter(parameter, old, new) if parameter else docstring.describing(old, new)
            yield from list(found)[:1]
        elif node not in within_string and (text := source.string(node)) is not None and same_words(text, old):
            within_string.update(walk(node))
            assert isinstance(node, cst.BaseExpression)
            yield source.replacing(node, new)


def _literal(text: str) -> re.Pattern[str]:
    """Matches a whole string with that value, however its quotes and line breaks are escaped."""
    spellings = {"\n": r"(?:\r?\n|\\n)", "\t": r"(?:\t|\\t)", "\\": r"\\\\?"}
    body = "".join(spellings.get(each) or _spelled(each) for each in text)
    return re.compile(rf"{QUOTES}(?P<lead>\s*){body}(?P<tail>(?:\s|\\n)*)(?P=quote)")


def _spelled(character: str) -> str:
    if character.isascii():
        return rf"\\?{re.escape(character)}" if character in "\"'`$" else re.escape(character)
    return f"(?:{character}|(?i:{re.escape(json.dumps(character)[1:-1])}))"


def _holding(literal: re.Match[str], text: str, suffix: str) -> str:
    """The same string with that text, in its own quotes if they can hold it as it is. Empty if none can."""
    quote = literal["quote"]
    fits = quote not in text and not text.endswith(quote[0]) and (quote not in ("'", '"') or "\n" not in text)
    may_run = suffix not in JSON_STRINGS and "`" in text
    if fits and not may_run and not NEEDS_ESCAPE.search(text):
        return f"{quote}{literal['lead']}{text}{literal['tail']}{quote}"
    return json.dumps(text, ensure_ascii=False) if suffix in JSON_STRINGS else ""
