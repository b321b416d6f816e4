"""Finds the edits that may give a tool or a parameter another description, the likeliest first.

Each library reads a definition in its own way, so nothing here is sure. Loading an edit tells whether it is right.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import libcst as cst

from thinkchain_tui.lab.improve.applying.docstrings import Docstring, first_docstring
from thinkchain_tui.lab.improve.applying.literals import same_words
from thinkchain_tui.lab.improve.applying.source import Source, SourceEdit, Splice, spliced, walk

Finder = Callable[[Source, cst.CSTNode], Iterator[SourceEdit]]
MODULES = {"Annotated": "typing", "Field": "pydantic"}
SCHEMA_KEYS = ("input_schema", "inputSchema")


@dataclass(frozen=True, slots=True)
class Places:
    """Looks for one text of one tool."""

    sources: Sequence[Source]
    tool: str
    code_name: str
    """That of its function or class, which may not be the tool's."""
    parameter: str = ""
    old: str = ""
    new: str = ""

    def definitions(self) -> list[tuple[Source, cst.CSTNode]]:
        """Each piece of code that may be the tool's definition."""
        homes = [each for each in self.sources if self.tool in each.text or (self.code_name or self.tool) in each.text]
        return [(source, node) for source in homes for node in source.nodes if self._defines(source, node)]

    def edits(self) -> Iterator[SourceEdit]:
        """First where the old text stands, and then where a new one could."""
        definitions = self.definitions()
        for find in (self._in_parameter(self._rewrite), self._rewrite_entry) if self.parameter else (self._rewrite,):
            for source, node in definitions if self.old else ():
                yield from self._following(source, node, find)
        for source, node in definitions:
            if not self.parameter:
                yield from self._add_to_tool(source, node)
            elif not self.old or any(self._rewrite_entry(source, node)):
                yield from self._add_entry(source, node)
                yield from self._following(source, node, self._in_parameter(self._add_to_parameter, deep=False))

    # The way from a tool to its text

    def _defines(self, source: Source, node: cst.CSTNode) -> bool:
        match node:
            case cst.FunctionDef() | cst.ClassDef() if node.name.value in (self.tool, self.code_name):
                return True
            case cst.FunctionDef():
                return any(source.string(part) == self.tool for each in node.decorators for part in walk(each))
            case cst.Dict():
                return source.string(source.entries(node).get("name")) == self.tool
            case cst.DictElement():
                return not source.is_json and source.string(node.key) == self.tool
            case cst.Tuple():
                return any(source.string(each.value) == self.tool for each in node.elements)
            case cst.Call():
                given = (each.value for each in node.args)
                return any(source.string(each) == self.tool or self._is_function(each) for each in given)
        return False

    def _is_function(self, node: cst.CSTNode) -> bool:
        return _name(node) in (self.tool, self.code_name or self.tool)

    def _following(
        self, source: Source, top: cst.CSTNode, find: Finder, seen: set[str] | None = None
    ) -> Iterator[SourceEdit]:
        """What `find` makes of each part of the node, and then of the constants and classes that it names."""
        parts, seen = list(_outside_code(top)), seen or set()
        for node in parts:
            yield from find(source, node)
        tables = [node.value for node in parts if isinstance(node, cst.Subscript)]  # too much to copy for one entry
        for use in parts:
            if isinstance(use, cst.Name | cst.Attribute) and (name := _name(use)) not in seen:
                seen.add(name)
                for home, value in self._meanings(name):
                    for edit in self._following(home, value, find, seen):
                        if use not in tables and self._is_shared(name):
                            yield from self._own_copy(source, use, home, value, edit)
                        yield edit

    def _meanings(self, name: str) -> Iterator[tuple[Source, cst.CSTNode]]:
        definition = re.compile(rf"^[ \t]*(class +{name}\b|(self\.)?{name} *[:=])", re.MULTILINE)
        for source in self.sources:
            for node in source.nodes if definition.search(source.text) else ():
                match node:
                    case cst.Assign([cst.AssignTarget(target)], value) | cst.AnnAssign(target, _, value) if value:
                        if _name(target) == name:
                            yield source, value
                    case cst.ClassDef() if node.name.value == name:
                        yield source, node

    def _is_shared(self, name: str) -> bool:
        """Whether it is written anywhere but at its definition and in this one use."""
        return sum(each.mentions[name] for each in self.sources if name in each.text) > 2

    def _own_copy(
        self, source: Source, use: cst.BaseExpression, home: Source, value: cst.CSTNode, edit: SourceEdit
    ) -> Iterator[SourceEdit]:
        """Others use the value too, so this tool gets an edited copy in place of the name."""
        (start, end), (at, to) = home.span(value), source.span(use)
        is_within = edit.source is home and all(start <= each.start and each.end <= end for each in edit.splices)
        if home.string(value) is not None:
            yield source.replacing(use, self.new)
        elif isinstance(value, cst.BaseExpression) and is_within:
            copy = spliced(home.code(value), edit.splices, start)
            yield source.splicing(at, to, copy.replace(f"\n{home.indent(start)}", f"\n{source.indent(at)}"))

    def _in_parameter(self, find: Finder, *, deep: bool = True) -> Finder:
        def within(source: Source, node: cst.CSTNode) -> Iterator[SourceEdit]:
            match node:
                case cst.Param(name=name) | cst.AnnAssign(target=name) if _name(name) == self.parameter:
                    yield from self._following(source, node, find) if deep else find(source, node)
                case cst.DictElement(key, value) if source.string(key) == self.parameter:
                    yield from self._following(source, value, find)
                    yield from () if deep else self._annotate(source, value, "{}")

        return within

    # Where the text stands

    def _rewrite(self, source: Source, node: cst.CSTNode) -> Iterator[SourceEdit]:
        if (text := source.string(node)) is not None and same_words(text, self.old):
            assert isinstance(node, cst.BaseExpression)
            yield source.replacing(node, self.new)
        elif (docstring := Docstring.of(source, node)) and not ("\n" in self.new and _sends_docstring_as_is(source)):
            yield from docstring.describing(self.old, self.new)

    def _rewrite_entry(self, source: Source, node: cst.CSTNode) -> Iterator[SourceEdit]:
        if docstring := Docstring.of(source, node):
            yield from docstring.describing_parameter(self.parameter, self.old, self.new)

    # Where it could stand

    def _add_to_tool(self, source: Source, node: cst.CSTNode) -> Iterator[SourceEdit]:
        """A docstring cannot carry every text through its library, so an argument may have to."""
        match node:
            case cst.Dict() if not self.old and source.entries(node).keys() & SCHEMA_KEYS:
                yield from self._describe(source, node)
            case cst.FunctionDef():
                if not self.old and not Docstring.of(source, node):
                    yield from first_docstring(source, node, self.new)
                for decorator in source.tool_decorators(node):
                    yield from self._describe(source, decorator)
            case cst.Call() if "tool" in source.code(node.func).lower():
                if any(self._is_function(each.value) for each in node.args):
                    yield from self._describe(source, node)

    def _add_entry(self, source: Source, node: cst.CSTNode) -> Iterator[SourceEdit]:
        docstring = Docstring.of(source, node) if isinstance(node, cst.FunctionDef) else None
        if docstring and not self.old and not _sends_docstring_as_is(source):
            yield docstring.adding_parameter(self.parameter, self.new)

    def _add_to_parameter(self, source: Source, node: cst.CSTNode) -> Iterator[SourceEdit]:
        match node:
            case cst.Dict():
                yield from self._describe(source, node)
            case cst.Param(annotation=cst.Annotation(kind)) | cst.AnnAssign(annotation=cst.Annotation(kind)):
                for call in walk(node):
                    if isinstance(call, cst.Call) and _name(call.func) == "Field":
                        yield from self._describe(source, call)
                yield from self._annotate(source, kind, "Field(description={})")

    def _describe(self, source: Source, holder: cst.BaseExpression) -> Iterator[SourceEdit]:
        """A description that is computed is left alone."""
        if (present := source.entries(holder).get("description")) is None:
            yield source.adding(holder, "description", partial(source.literal, self.new))
        elif source.string(present) == "" or _name(present) in ("None", "null"):
            yield source.replacing(present, self.new)

    def _annotate(self, source: Source, kind: cst.BaseExpression, form: str) -> Iterator[SourceEdit]:
        if source.is_json or isinstance(kind, cst.Dict):
            return
        start, end = source.span(kind)
        note = form.format(source.literal(self.new, end))
        imports = [
            line
            for line in source.module.body
            if isinstance(line, cst.SimpleStatementLine)
            and isinstance(line.body[0], cst.Import | cst.ImportFrom)
            and source.span(line)[1] < start
        ]
        known = {each.evaluated_name for line in imports for each in walk(line) if isinstance(each, cst.ImportAlias)}
        needed = [name for name in MODULES if name in f"Annotated {form}" and name not in known]
        at = source.text.index("\n", source.span(imports[-1])[1]) + 1 if imports else 0
        lines = "".join(f"from {MODULES[name]} import {name}\n" for name in needed)
        yield SourceEdit(source, [Splice(at, at, lines), Splice(start, end, f"Annotated[{source.code(kind)}, {note}]")])


def _sends_docstring_as_is(source: Source) -> bool:
    """The mcp package takes neither the indentation nor the parameters out of one."""
    return bool(re.search(r"^from mcp\b.* import .*\b(MCPServer|FastMCP)\b", source.text, re.MULTILINE))


def _outside_code(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The node and its parts, without docstrings, keywords, the names that it defines, and what a function runs."""
    yield node
    parts: Sequence[cst.CSTNode | None]
    match node:
        case cst.FunctionDef():
            is_property = any("property" in _name(each.decorator) for each in node.decorators)
            parts = [*node.decorators, node.params, node.body if is_property else None]
        case cst.ClassDef():
            parts = [*node.decorators, node.body, *node.bases]
        case cst.Param():
            parts = [node.annotation, node.default]
        case cst.AnnAssign():
            parts = [node.annotation, node.value]
        case cst.Arg() | cst.Assign() | cst.DictElement():
            parts = [node.value]
        case cst.Expr() | cst.Attribute(value=cst.Name()):
            parts = []
        case _:
            parts = node.children
    for part in filter(None, parts):
        yield from _outside_code(part)


def _name(node: cst.CSTNode) -> str:
    match node:
        case cst.Name(name) | cst.Attribute(attr=cst.Name(name)):
            return name
    return ""
