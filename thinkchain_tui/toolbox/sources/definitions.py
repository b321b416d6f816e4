"""Tool definitions as their sources give them: read into one form, checked, and traced to their lines."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.schemas import definition_fault
from thinkchain_tui.toolbox.sources.outlines import Function, last_name, outline, parse
from thinkchain_tui.worker.shapes.plain import as_definition

NOT_DEFINITIONS = (
    "expected the API's or OpenAI's `tools` entries, or an MCP `tools/list` result, each with a name and a schema"
)


def from_json(path: Path, text: str) -> list[Json]:
    """The tools of a JSON file, in the form that a worker describes them in. Raises LoadError."""
    try:
        listed: Any = json.loads(text)
    except json.JSONDecodeError as error:
        raise LoadError(f"it is not valid JSON: {error.msg}", line=error.lineno) from None
    except (RecursionError, ValueError):
        raise LoadError("it is nested too deeply, or holds a number that is too long") from None
    for wrapper in ("result", "tools"):
        listed = listed.get(wrapper, listed) if isinstance(listed, dict) else listed
    entries = listed if isinstance(listed, list) else [listed]
    if odd := [number for number, entry in enumerate(entries, 1) if not as_definition(entry)]:
        raise LoadError(f"item {odd[0]} is not a tool: {NOT_DEFINITIONS}")
    if not entries:
        raise LoadError(f"it lists no tool: {NOT_DEFINITIONS}")
    lines: dict[str, int] = {}
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        for name in re.findall(r'"name"\s*:\s*"([^"]*)"', line):
            lines.setdefault(name, number)
    place = {"label": path.stem, "traits": {}, "has_code": False, "path": str(path)}
    converted = filter(None, map(as_definition, entries))
    return [{"entry": entry, "line": lines.get(entry["name"]), **place} for entry in converted]


def settled(described: Json, sources: Mapping[Path, bytes], home: Path) -> Json:
    """With its entry in the API's form, and the place where it is written. `home` is the file that gave it."""
    entry, traits = well_formed(described["entry"]), well_formed(described["traits"])
    if "inputSchema" in entry:
        hints = entry["annotations"] if isinstance(entry.get("annotations"), dict) else {}
        read_only = hints.get("readOnlyHint") is True
        traits |= {"annotations": hints, "output_schema": entry.get("outputSchema"), "read_only": read_only}
        entry = {"name": entry["name"], "description": entry.get("description"), "input_schema": entry["inputSchema"]}
    path, line = _place(described, sources, home)
    return {"entry": entry, "traits": traits, "has_code": described["has_code"], "path": str(path), "line": line}


def fault_in(entry: Json) -> str:
    """Why the API would refuse the entry, even without its optional fields."""
    return definition_fault(ToolSpec.from_entry(entry))


def _place(described: Json, sources: Mapping[Path, bytes], home: Path) -> tuple[Path, int | None]:
    path, line = Path(described["path"] or ""), described["line"]
    if path.suffix == ".json":
        return path, line
    if path in sources:  # a function's code begins at its first decorator
        after = enumerate(sources[path].splitlines()[line - 1 :], line)
        return path, next((at for at, text in after if re.match(rb"\s*(async\s+)?def\s|.*\blambda\b", text)), line)
    files = sorted(sources, key=lambda each: each != home)
    for file in files if described["class"] else ():
        if line := outline(sources[file]).class_lines.get(described["class"]):
            return file, line
    name = described["entry"]["name"]
    found = [
        (rank, order, line)
        for order, file in enumerate(files)
        if name.encode(errors="replace") in sources[file]
        for rank, line in _mentions(sources[file], name)
    ]
    return (files[min(found)[1]], min(found)[2]) if found else (home, None)


def _mentions(source: bytes, name: str) -> Iterator[tuple[int, int]]:
    """The lines that may define a tool of this name, each with a rank. The lowest is the likeliest."""

    def is_name(node: ast.AST | None, wanted: str = name) -> bool:
        return isinstance(node, ast.Constant) and node.value == wanted

    for node in ast.walk(parse(source) or ast.Module([], [])):
        if isinstance(node, Function):
            decorators = [each for each in node.decorator_list if "tool" in last_name(each)]
            if any(is_name(part) for each in decorators for part in ast.walk(each)):
                yield 0, node.lineno
            elif node.name == name:
                yield 1 if decorators else 4, node.lineno
        elif isinstance(node, ast.Dict):
            if any(is_name(key, "name") and is_name(value) for key, value in zip(node.keys, node.values, strict=True)):
                yield 2, node.lineno
        elif isinstance(node, ast.keyword) and node.arg == "name" and is_name(node.value):
            yield 3, node.lineno
