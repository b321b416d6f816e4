"""What a Python file imports and defines, found by reading it and never by running it."""

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from thinkchain_tui.worker.shapes.plain import NAME_PARAMETERS

SIZE_LIMIT = 4 * 2**20
DECORATORS = {"beta_tool", "beta_async_tool", "tool", "tool_plain", "function_tool"}
SERVERS = {"FastMCP", "MCPServer", "Server"}
MAKERS = {*DECORATORS, "Tool", "StructuredTool", "from_function", "FunctionToolset"}
MAKERS |= {*SERVERS, "FunctionTool", "create_sdk_mcp_server"}
AGENTS = {"Agent", "create_agent", "create_react_agent", "ToolNode"}
TAKES_TOOLS_AT = {"create_agent": 1, "create_react_agent": 1, "ToolNode": 0, "bind_tools": 0, "FunctionToolset": 0}
DEFINITION_KEYS = (
    {"name", "input_schema"},
    {"name", "inputSchema"},
    {"type", "function"},
    {"name", "description", "parameters"},
)
PATCHERS = {"environ.setdefault", "environ.update", "os.putenv", "monkey.patch_all", "eventlet.monkey_patch"}
PATCHERS |= {"environ.pop", "path.insert"}
ENV_LOADERS = {"load_dotenv", "read_env", "read_dotenv"}
WORK = {"run", "run_sync", "main", "serve", "input", "invoke", "tool_runner", "until_done", "parse_args"}
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, slots=True)
class ImportStatement:
    module: str
    names: tuple[str, ...]
    level: int
    line: int
    is_eager: bool
    """It runs whenever the file is loaded."""
    is_optional: bool
    """It stands under a `try` or an `if`."""


@dataclass(frozen=True, slots=True)
class Outline:
    parses: bool = False
    imports: tuple[ImportStatement, ...] = ()
    patch_line: int | None = None
    """Where it first sets a variable or applies a patch that a package may heed as it is imported."""
    patching: frozenset[str] = frozenset()
    """Its functions that would do so."""
    call_lines: dict[str, int] = field(default_factory=dict)
    """By a function's name, where the file first calls it as it is imported."""
    work_line: int | None = None
    """Where it starts a server, an agent or a request as it is imported, as a script does."""
    derives: bool = False
    """It has a class with a base."""
    makes_tools: bool = False
    """At the top level, it uses a name by which one of the libraries makes a tool or a server."""
    definitions: tuple[str, ...] = ()
    """The variables that hold tool definitions as plain dicts."""
    dispatcher: str = ""
    """Its one function like `run_tool(name, arguments)`."""
    is_data: bool = False
    """It calls nothing."""
    class_lines: dict[str, int] = field(default_factory=dict)


def parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source) if len(source) <= SIZE_LIMIT else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@functools.lru_cache(maxsize=4096)
def outline(source: bytes) -> Outline:
    try:
        return (
            _outline(tree, may_patch=bool(re.search(rb"env|patch", source))) if (tree := parse(source)) else Outline()
        )
    except RecursionError:  # as under hundreds of `elif`. Loading it will tell.
        return Outline()


def _outline(tree: ast.Module, *, may_patch: bool) -> Outline:
    statements = list(_statements(tree.body))
    classes = [node for node, _, _ in statements if isinstance(node, ast.ClassDef)]
    loaded = [node for node, is_eager, _ in statements if is_eager]
    dispatchers = [node.name for node in tree.body if isinstance(node, Function) and _dispatches(node)]
    definitions = tuple(name for name, value in assignments(loaded) if _holds_definitions(value))
    run, functions = list(_as_loaded(tree)), [node for node in tree.body if may_patch and isinstance(node, Function)]
    return Outline(
        parses=True,
        imports=tuple(each for statement in statements for each in _imports(*statement)),
        patch_line=min((getattr(node, "lineno", 0) for node in run if _patches(node)), default=None),
        patching=frozenset(node.name for node in functions if any(map(_patches, ast.walk(node)))),
        call_lines=_call_lines(run),
        work_line=next((node.lineno for node in loaded if works(node)), None),
        derives=any(node.bases for node in classes),
        makes_tools=any(map(makes_tool, loaded)),
        definitions=definitions,
        dispatcher=dispatchers[0] if len(dispatchers) == 1 else "",
        is_data=bool(definitions) and not any(isinstance(node, ast.Call) for node in ast.walk(tree)),
        class_lines={node.name: node.lineno for node in classes},
    )


def last_name(node: ast.expr) -> str:
    """`tool` for each of `tool`, `server.tool` and `server.tool(...)`."""
    match node:
        case ast.Call(func=called) | ast.Subscript(value=called):
            return last_name(called)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def _statements(
    body: list[ast.stmt], is_eager: bool = True, is_optional: bool = False
) -> Iterator[tuple[ast.stmt, bool, bool]]:
    for node in body:
        yield node, is_eager, is_optional
        is_guarded = is_optional or isinstance(node, ast.Try | ast.If)
        runs = is_eager and isinstance(node, ast.Try | ast.With)
        yield from _statements(getattr(node, "body", []), runs, is_guarded)
        branches = [each.body for each in (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))]
        for branch in (*branches, getattr(node, "orelse", []), getattr(node, "finalbody", [])):
            yield from _statements(branch, False, is_guarded)


def _imports(node: ast.stmt, is_eager: bool, is_optional: bool) -> Iterator[ImportStatement]:
    if isinstance(node, ast.Import):
        yield from (ImportStatement(alias.name, (), 0, node.lineno, is_eager, is_optional) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        names = tuple(alias.name for alias in node.names if alias.name != "*")
        yield ImportStatement(node.module or "", names, node.level, node.lineno, is_eager, is_optional)


def assignments(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for node in statements:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value


def _call_lines(loaded: list[ast.AST]) -> dict[str, int]:
    return {last_name(node): node.lineno for node in reversed(loaded) if isinstance(node, ast.Call)}


def _as_loaded(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that may run as the file is imported."""
    is_guard = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
    if not (is_guard or isinstance(node, Function | ast.Lambda)):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _as_loaded(child)


def _patches(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(holder, ctx=ast.Store() | ast.Del()) | ast.AugAssign(holder):
            return last_name(holder) == "environ"
        case ast.Call(ast.Attribute(holder, method)) if f"{last_name(holder)}.{method}" in PATCHERS:
            return True
        case ast.Call():
            return last_name(node) in ENV_LOADERS
    return False


def works(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign | ast.For | ast.While):
        return False
    called = [each.func for each in ast.walk(node) if isinstance(each, ast.Call)]
    holders = (last_name(each.value) for each in called if isinstance(each, ast.Attribute) and each.attr == "create")
    return "messages" in holders or any(last_name(each) in WORK and not _is_subprocess(each) for each in called)


def _is_subprocess(called: ast.expr) -> bool:
    return isinstance(called, ast.Attribute) and last_name(called.value) == "subprocess"


def makes_tool(node: ast.stmt) -> bool:
    if isinstance(node, Function):
        return any(last_name(each) in DECORATORS for each in node.decorator_list)
    if isinstance(node, ast.ClassDef):
        is_langchain_s = bool(node.bases) and "name" in _members(node) and bool({"_run", "_arun"} & _members(node))
        return is_langchain_s or any(last_name(base) == "BaseTool" for base in node.bases)
    return any(
        isinstance(item, ast.Call) and (last_name(item) in MAKERS or (last_name(item) in AGENTS and handed_tools(item)))
        for _, value in assignments([node])
        for item in _items(value)
    )


def handed_tools(node: ast.AST) -> list[ast.expr]:
    """The arguments in which a call is given tools."""
    if not isinstance(node, ast.Call):
        return []
    position = TAKES_TOOLS_AT.get(last_name(node), len(node.args))
    named = [each.value for each in node.keywords if each.arg in ("tools", "toolsets")]
    takes_functions = last_name(node) in {*AGENTS, *TAKES_TOOLS_AT, "tool_runner"} or last_name(node).endswith("Agent")
    return [*node.args[position : position + 1], *named] if takes_functions else []


def is_lookalike(node: ast.stmt) -> bool:
    """Whether it is a tool class that needs no library. It may inherit its description."""
    members = _members(node) if isinstance(node, ast.ClassDef) else set()
    return {"name", "input_schema", "execute"} <= members and "abstractmethod" not in ast.unparse(node)


def _members(node: ast.ClassDef) -> set[str]:
    """The names of its methods, and of its attributes that have a value."""
    targets: list[ast.expr] = [each.target for each in node.body if isinstance(each, ast.AnnAssign) and each.value]
    targets += [item for each in node.body if isinstance(each, ast.Assign) for item in _items(each.targets[0])]
    return {*map(last_name, targets), *(each.name for each in node.body if isinstance(each, Function))}


def _holds_definitions(value: ast.expr) -> bool:
    dicts = (item for item in _items(value) if isinstance(item, ast.Dict))
    keys = ({key.value for key in each.keys if isinstance(key, ast.Constant)} for each in dicts)
    return any(wanted <= each for each in keys for wanted in DEFINITION_KEYS)


def _items(value: ast.expr) -> list[ast.expr]:
    return value.elts if isinstance(value, ast.List | ast.Tuple) else [value]


def _dispatches(function: Function) -> bool:
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    return len(names) == 2 and names[0] in NAME_PARAMETERS and not function.name.startswith("_")
