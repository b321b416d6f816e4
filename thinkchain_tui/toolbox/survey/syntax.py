"""What a function or a class does with tools, as far as its syntax shows."""

import ast
import re
from collections.abc import Iterator

from thinkchain_tui.toolbox.sources.outlines import (
    AGENTS,
    DECORATORS,
    MAKERS,
    SERVERS,
    Function,
    assignments,
    handed_tools,
    last_name,
    makes_tool,
    works,
)

REGISTERING = re.compile(r"add_tool|add_function|_?(register|setup)\w*_tools")
CONTAINERS = {*AGENTS, *SERVERS, "FunctionToolset"}


def given_tools(scope: ast.AST) -> Iterator[ast.expr]:
    """Each item that a call in the scope is given as a tool, with the scope's own lists spread out."""
    body = [] if isinstance(scope, ast.Module) else [each for each in ast.walk(scope) if isinstance(each, ast.stmt)]
    local = dict(assignments(body))

    def spread(value: ast.expr, seen: frozenset[str]) -> Iterator[ast.expr]:
        match value:
            case ast.List(items) | ast.Tuple(items):
                yield from (each for item in items for each in spread(item, seen))
            case ast.BinOp(left, _, right):
                yield from (*spread(left, seen), *spread(right, seen))
            case ast.Starred(inner):
                yield from spread(inner, seen)
            case ast.Name(name) if name in local.keys() - seen:
                yield from spread(local[name], seen | {name})
            case ast.Attribute(ast.Name("self")) if "tools" in value.attr:  # passed on from elsewhere
                pass
            case _:
                yield value

    for node in ast.walk(scope):
        yield from (item for value in handed_tools(node) for item in spread(value, frozenset()))


def is_configured(function: Function) -> bool:
    """Whether it makes an agent that changes its tools, which their names alone would not show."""
    named = {node.arg for node in ast.walk(function) if isinstance(node, ast.keyword)}
    return bool(named & {"toolsets", "prepare_tools", "tool_timeout", "capabilities"}) and returns_tools(function)


def touches_tools(holder: Function | ast.ClassDef) -> bool:
    """Whether it makes tools or hands them on, without being one itself."""
    return not makes_tool(holder) and (registers_tools(holder) or any(given_tools(holder)))


def registers_tools(holder: Function | ast.ClassDef) -> bool:
    for node in (each for statement in holder.body for each in ast.walk(statement)):
        if isinstance(node, Function):
            if any(last_name(each) in {*DECORATORS, "list_tools"} for each in node.decorator_list):
                return True
        elif isinstance(node, ast.Call):
            is_method = isinstance(node.func, ast.Attribute)
            if REGISTERING.fullmatch(last_name(node)) or (is_method and last_name(node) == "tool"):
                return True
        elif isinstance(node, ast.keyword) and node.arg == "on_list_tools":
            return True
    return False


def returns_tools(function: Function) -> bool:
    """Whether it gives a server, a toolset, an agent or tools that it has made, and does no other work."""
    if any(map(works, function.body)) or any("cache" not in last_name(each) for each in function.decorator_list):
        return False
    made = {name: value for name, value in assignments(function.body) if _is_made(value)}
    inner = {each.name for each in function.body if isinstance(each, Function) and makes_tool(each)}
    fills = registers_tools(function) or "regist" in ast.unparse(function) or any(given_tools(function))

    def is_tool(value: ast.expr) -> bool:
        value = made.get(value.id, value) if isinstance(value, ast.Name) else value
        return last_name(value) in inner or (_is_made(value) and (fills or last_name(value) not in CONTAINERS))

    match function.body[-1]:
        case ast.Return(ast.List(items) | ast.Tuple(items)):
            return bool(items) and all(map(is_tool, items))
        case ast.Return(ast.expr() as value):
            return is_tool(value)
    return False


def delegates_to(function: Function) -> set[str]:
    """The functions whose results it returns as they are."""
    returned = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
    return {value.func.id for value in returned if isinstance(value, ast.Call) and isinstance(value.func, ast.Name)}


def _is_made(value: ast.expr) -> bool:
    """The mcp package's Tool is only a definition."""
    if not isinstance(value, ast.Call) or any(each.arg in ("inputSchema", "input_schema") for each in value.keywords):
        return False
    return last_name(value) in MAKERS | AGENTS


def has_own_schema(node: ast.ClassDef) -> bool:
    """A tool has its schema written in it, where a base class or a wrapper is handed one."""
    return any("properties" in keys_of(each) for each in ast.walk(node))


def required_arguments(node: Function | ast.ClassDef) -> list[str]:
    if isinstance(node, Function):
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        named = [each for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default]
        return [each.arg for each in (*positional[: len(positional) - len(arguments.defaults)], *named)]
    if own := [each for each in node.body if isinstance(each, Function) and each.name == "__init__"]:
        return required_arguments(own[0])[1:]
    return [last_name(each.target) for each in node.body if isinstance(each, ast.AnnAssign) and not each.value]


def decorated_names(scope: ast.Module | Function | ast.ClassDef) -> frozenset[str]:
    """Those of the functions that keep their own names as tools."""
    functions = [node for node in scope.body if isinstance(node, Function) and makes_tool(node)]
    renamed = (
        node
        for node in functions
        for each in node.decorator_list
        if isinstance(each, ast.Call)
        and (each.args or any(keyword.arg in ("name", "name_override") for keyword in each.keywords))
    )
    return frozenset(node.name for node in {*functions} - {*renamed})


def keys_of(value: ast.AST | None) -> set[object]:
    return {key.value for key in value.keys if isinstance(key, ast.Constant)} if isinstance(value, ast.Dict) else set()


def names_in_definitions(value: ast.expr | None) -> frozenset[str]:
    dicts = (node for node in ast.walk(value or ast.Dict([], [])) if isinstance(node, ast.Dict))
    pairs = (pair for node in dicts for pair in zip(node.keys, node.values, strict=True))
    constants = [
        (key.value, name.value)
        for key, name in pairs
        if isinstance(key, ast.Constant) and isinstance(name, ast.Constant)
    ]
    return frozenset(str(name) for key, name in constants if key == "name")
