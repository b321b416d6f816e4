"""Finds the edits that may give a tool other `input_examples`, the likeliest first."""

import json
from collections.abc import Iterable, Iterator

import libcst as cst

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.improve.applying.literals import deeper, quoted
from thinkchain_tui.lab.improve.applying.places import Places
from thinkchain_tui.lab.improve.applying.source import Source, SourceEdit

FIELD = "input_examples"


def example_edits(places: Places, examples: list[Json]) -> Iterator[SourceEdit]:
    for source, node in places.definitions():
        match node:
            case cst.Dict() | cst.Call():
                yield _in_holder(source, node, examples)
            case cst.ClassDef(body=cst.IndentedBlock(body=lines)):
                yield from _in_class(source, lines, examples)
            case cst.FunctionDef():
                for decorator in source.tool_decorators(node):
                    yield _in_holder(source, decorator, examples)


def _in_holder(source: Source, holder: cst.BaseExpression, examples: list[Json]) -> SourceEdit:
    if present := source.entries(holder).get(FIELD):
        return _in_place_of(source, present, examples)
    return source.adding(holder, FIELD, lambda offset: _code(source, examples, offset))


def _in_class(source: Source, lines: Iterable[cst.CSTNode], examples: list[Json]) -> Iterator[SourceEdit]:
    """In place of its attribute, or else after its last one."""
    values = {}
    for line in lines:
        match line:
            case cst.SimpleStatementLine(
                [cst.Assign([cst.AssignTarget(cst.Name(name))], value) | cst.AnnAssign(cst.Name(name), _, value)]
            ) if value:
                values[name] = line, value
    if FIELD in values:
        yield _in_place_of(source, values[FIELD][1], examples)
    elif values:
        start, end = source.span(list(values.values())[-1][0])
        end = f"{source.text}\n".index("\n", end)
        yield source.splicing(end, end, f"\n{source.indent(start)}{FIELD} = {_code(source, examples, start)}")


def _in_place_of(source: Source, node: cst.CSTNode, examples: list[Json]) -> SourceEdit:
    start, end = source.span(node)
    return source.splicing(start, end, _code(source, examples, start))


def _code(source: Source, examples: list[Json], offset: int) -> str:
    """A list with one example to a line."""
    indent = source.indent(offset)
    inner = deeper(indent)
    lines = ",".join(f"\n{inner}{json.dumps(each) if source.is_json else _python(source, each)}" for each in examples)
    return f"[{lines}{'' if source.is_json else ','}\n{indent}]"


def _python(source: Source, value: object) -> str:
    match value:
        case dict():
            return f"{{{', '.join(f'{_python(source, key)}: {_python(source, each)}' for key, each in value.items())}}}"
        case list():
            return f"[{', '.join(_python(source, each) for each in value)}]"
        case str():
            return quoted(value, '"', source.encoding)
    return repr(value)
