"""The tools in one Python file, as items for `sources`."""

import ast
import functools
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, module_of, project_roots, read
from thinkchain_tui.toolbox.sources.outlines import (
    DECORATORS,
    Function,
    assignments,
    is_lookalike,
    last_name,
    makes_tool,
    outline,
    parse,
)
from thinkchain_tui.toolbox.survey import syntax
from thinkchain_tui.toolbox.survey.finds import Find, PassedOver, SourceFind
from thinkchain_tui.worker.shapes import LIBRARIES

TOOLSET_BASES = {"BaseToolkit", "FunctionToolset", "AbstractToolset", "FastMCP", "MCPServer"}
WRAPPERS = {*DECORATORS, "Tool", "from_function"}
"""Given a function alone, each makes the tool that the library's agent would make of it."""
SIGNS = re.compile(
    rb"@[\w.]*tool|[._]tools?\(|Tool(set|Node)?(\[.*\])?[(.]|Base(Tool|Toolkit)\b|Toolset[)\[]"
    rb"|\btool(set)?s ?= ?[\w\[(]|\btool\(|_agent\(|add_function|on_list_tools|(FastMCP|Server)[()\[]"
    rb"|input_?[sS]chema|def _a?run\b|[\"'](parameters|function)[\"']|^(?i:\w*tool\w*)(:.*)? ?= ?[\[(]",
    re.MULTILINE,
)
"""Code with none of these neither makes a tool nor hands one on."""
MCP_CALLS = re.compile(rb"\b(FastMCP|MCPServer|Server)[(\[]|\.(add_)?tool\(|@\w+\.tool\b")
MAKES_TOOLS = re.compile(rb"^\s*@(\w+\.)*(function_|beta_)?tool\b|\.add_tool\(", re.MULTILINE)
UNKNOWN = "it seems to make tools, but imports none of the libraries that are supported"
UNPARSED = (
    f"it is too large, or is not valid in this app's Python {platform.python_version()}. "
    "If it is written for a later one, add it to `sources` yourself"
)
OWN_FILE = "Put what it makes in a variable, in a file of your own, and list that"


class PythonFile:
    def __init__(self, project: Path, path: Path) -> None:
        self._project, self.path, self.name = project, path, str(path.relative_to(project))
        self.source = read(path) or b""
        self.outline = outline(self.source)

    @functools.cached_property
    def is_mcp(self) -> bool:
        """Whether it makes a server of the mcp or fastmcp package, or adds tools to one."""
        if not MCP_CALLS.search(self.source):
            return False
        return bool(self._packages & {"mcp", "fastmcp"}) and "pydantic_ai" not in self._packages

    @property
    def registers_later(self) -> bool:
        """Whether importing it is not enough to give its server its tools."""
        called = {last_name(node.value) for node in self._tree.body if isinstance(node, ast.Expr | ast.Assign)}
        return any(syntax.registers_tools(node) for node in self._holders if node.name not in called)

    def taker_of(self, names: frozenset[str]) -> str:
        """What in it takes the calls of these tools, as `call` would name it, if anything does."""
        tables = (name for name, value in self._variables.items() if names & syntax.keys_of(value))
        if taker := self.outline.dispatcher or next(tables, ""):
            return f"{self.name}:{taker}"
        return self.name if names & {*self._functions, *self._imported} else ""

    def finds(self) -> list[Find]:
        if not self.outline.parses:
            return [PassedOver(self.name, UNPARSED)]
        found = list(dict.fromkeys(self._finds()))
        if not found and MAKES_TOOLS.search(self.source) and self._makes_tools and not self._uses_a_library:
            return [PassedOver(self.name, UNKNOWN)]
        line, own = self.outline.work_line, [each for each in found if self._is_loaded_for(each)]
        if not (line and own):
            return found
        reason = f'importing it would run line {line}. Move that under `if __name__ == "__main__":`, and run init again'
        return [*(each for each in found if each not in own), PassedOver(self.name, reason)]

    @functools.cached_property
    def _tree(self) -> ast.Module:
        return parse(self.source) or ast.Module([], [])

    @functools.cached_property
    def _graph(self) -> ImportGraph:
        roots = project_roots(self._project)
        graph = ImportGraph([*roots, module_of(self.path, roots)[1]])
        graph.add_file(self.path, self.source)
        return graph

    @functools.cached_property
    def _packages(self) -> set[str]:
        """The libraries that it imports. Only if it imports none itself are its imports followed, which is slow."""
        named = {each.module.partition(".")[0] for each in self.outline.imports if not each.level}
        return (named & LIBRARIES.keys()) or (self._graph.packages.keys() & LIBRARIES.keys())

    @property
    def _uses_a_library(self) -> bool:
        return bool(self._packages)

    @functools.cached_property
    def _functions(self) -> dict[str, Function]:
        return {node.name: node for node in self._tree.body if isinstance(node, Function)}

    @functools.cached_property
    def _variables(self) -> dict[str, ast.expr]:
        return dict(assignments(self._tree.body))

    @functools.cached_property
    def _holders(self) -> list[Function | ast.ClassDef]:
        """The functions and classes whose text could have to do with tools. To walk them all would be slow."""
        lines = self.source.splitlines()
        nodes = (node for node in self._tree.body if isinstance(node, Function | ast.ClassDef))
        return [node for node in nodes if SIGNS.search(b"\n".join(lines[node.lineno - 1 : node.end_lineno]))]

    @property
    def _makes_tools(self) -> bool:
        return self.outline.makes_tools or any(map(syntax.registers_tools, self._holders))

    @property
    def _is_listed_whole(self) -> bool:
        is_ours = any(each.module == "tools.base" for each in self.outline.imports)
        has_lookalikes = any(is_lookalike(node) for node in self._holders)
        return has_lookalikes or (self.outline.makes_tools and (is_ours or self._uses_a_library))

    def _is_loaded_for(self, find: Find) -> bool:
        return isinstance(find, SourceFind) and find.name.partition(":")[0] == self.name

    def _finds(self) -> Iterator[Find]:
        if self._is_listed_whole and not self.outline.work_line:
            yield SourceFind(self.name, syntax.decorated_names(self._tree))
        elif self._is_listed_whole:
            yield SourceFind(self.name)
            yield from self._handed(self._tree)
        elif self.outline.definitions:
            yield from map(self._definitions, self.outline.definitions)
        else:
            yield from (self._named(name) for name in self._variables if self._is_list_of_functions(name))
            yield from self._handed(self._tree) if self.outline.work_line and self._uses_a_library else ()
        for node in dict.fromkeys([*self._holders, *(self._functions[name] for name in sorted(self._factories))]):
            yield from self._in_class(node) if isinstance(node, ast.ClassDef) else self._in_function(node)

    def _named(self, attribute: str, *tool_names: str) -> SourceFind:
        return SourceFind(f"{self.name}:{attribute}", frozenset(tool_names))

    def _definitions(self, variable: str) -> SourceFind:
        place, names = f"{self.name}:{variable}", syntax.names_in_definitions(self._variables.get(variable))
        call = self.taker_of(names)
        return SourceFind(DispatchedSource(place, call) if call else place, names, lacks_code=not call)

    @property
    def _imported(self) -> set[str]:
        statements = (node for node in self._tree.body if isinstance(node, ast.ImportFrom))
        return {alias.asname or alias.name for node in statements for alias in node.names}

    def _is_list_of_functions(self, variable: str) -> bool:
        value = self._variables[variable]
        if variable.startswith("_") or "tool" not in variable.lower() or not isinstance(value, ast.List | ast.Tuple):
            return False
        return bool(value.elts) and all(isinstance(each, ast.Name) and self._home_of(each.id) for each in value.elts)

    def _home_of(self, name: str) -> "PythonFile | None":
        """The file that defines a plain function of this name: this one, or one that it imports it from."""
        files = [path for path in self._graph.sources if name in self._imported and path.is_relative_to(self._project)]
        others = (
            PythonFile(self._project, path) for path in files if f"def {name}(".encode() in self._graph.sources[path]
        )
        home = next((each for each in (self, *others) if name in each._functions), None)
        return home if home and not makes_tool(home._functions[name]) else None

    def _in_class(self, node: ast.ClassDef) -> Iterator[Find]:
        methods = {each.name for each in node.body if isinstance(each, Function)}
        is_toolset = _is_toolset(node) and self._uses_a_library
        sets_its_fields = {"__init__", "execute"} <= methods and "input_schema" in ast.unparse(node)
        if is_toolset and re.match(r"(Base|Abstract)[A-Z]", node.name):
            yield PassedOver(f"{self.name}:{node.name}", "it seems to be only a base for other toolsets")
        elif is_toolset or (sets_its_fields and not is_lookalike(node) and syntax.has_own_schema(node)):
            yield from self._made_by(node)
        elif syntax.touches_tools(node) and self._uses_a_library:
            yield from list(self._handed(node)) or ([self._unreachable(node)] if syntax.registers_tools(node) else [])

    def _in_function(self, node: Function) -> Iterator[Find]:
        if not ((node.name in self._factories or syntax.touches_tools(node)) and self._uses_a_library):
            return
        handed, registers = list(self._handed(node)), syntax.registers_tools(node)
        has_names = bool(handed) and all(isinstance(each, SourceFind) for each in handed)
        if has_names and not (registers or syntax.is_configured(node)):
            yield from handed
        elif node.name in self._factories:
            yield from self._made_by(node)
        elif node.name not in self.outline.call_lines and not syntax.returns_tools(node):
            yield from handed
            yield from [self._unreachable(node)] if registers else ()

    @functools.cached_property
    def _factories(self) -> set[str]:
        """The functions that return tools. One that only passes on a private one's result stands for that."""
        makers = {node.name for node in self._holders if isinstance(node, Function) and syntax.returns_tools(node)}
        private = {name for name in makers if name.startswith("_")}
        fronts = {name: syntax.delegates_to(node) & private for name, node in self._functions.items() if private}
        return makers.difference(*fronts.values()) | {name for name in fronts if fronts[name]}

    def _made_by(self, node: Function | ast.ClassDef) -> list[Find]:
        """The variables that hold what it has made, or else a call of it."""
        if made := [name for name, value in self._variables.items() if last_name(value) == node.name]:
            return [self._named(name) for name in made]
        if needed := syntax.required_arguments(node):
            call = f"{self.name}:{node.name}({', '.join(f'{name}=...' for name in needed)})"
            return [PassedOver(f"{self.name}:{node.name}", f'it takes arguments. Fill them in, and list "{call}"')]
        called = {last_name(each) for each in ast.walk(node) if isinstance(each, ast.Call)}
        makers = [node, *(self._functions[name] for name in called & self._factories)]
        return [self._named(f"{node.name}()", *(name for each in makers for name in syntax.decorated_names(each)))]

    def _unreachable(self, node: Function | ast.ClassDef) -> PassedOver:
        return PassedOver(f"{self.name}:{node.name}", f"it makes tools only when it is used. {OWN_FILE}")

    def _handed(self, scope: ast.AST) -> Iterator[Find]:
        """What is given to an agent as its tools, by the names that it has at the top level of a file."""
        inner = {node.name for node in ast.walk(scope) if isinstance(node, Function)} - self._functions.keys()
        for item in syntax.given_tools(scope):
            match item:
                case ast.Name(name) if name not in inner:
                    yield from self._handed_name(name)
                case ast.Call(args=[ast.Name(name)], keywords=[]) if last_name(item) in WRAPPERS and name not in inner:
                    yield from self._handed_name(name)
                case ast.Dict():
                    yield PassedOver(f"{self.name}, line {item.lineno}", "put this definition in a top-level variable")
                case ast.Name() | ast.Call() | ast.Attribute():
                    reason = f"{last_name(item)} is given as a tool, but has no name at the top level of a file"
                    yield PassedOver(f"{self.name}, line {item.lineno}", reason)

    def _handed_name(self, name: str) -> Iterator[Find]:
        if home := self._home_of(name):  # through this file if it can be, since its library then defines the function
            yield (home if self.outline.work_line else self)._named(name, name)
        elif name in self._variables and name not in self.outline.definitions and not self._is_listed_whole:
            yield self._named(name)


def _is_toolset(node: ast.ClassDef) -> bool:
    """It may derive from a library's class through one of the project's own."""
    bases = set(map(last_name, node.bases))
    is_derived = any(name.endswith("Toolset") for name in bases) and syntax.registers_tools(node)
    return is_derived or bool(bases & TOOLSET_BASES)
