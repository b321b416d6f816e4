"""Which arguments a tool's `execute` reads, found in its source without running it."""

import ast
import functools
import warnings
from collections.abc import Iterator


@functools.lru_cache(maxsize=1024)
def arguments_read(source: bytes) -> dict[int, list[str]]:
    """By the line of each class that has an `execute` of its own."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {
        node.lineno: list(dict.fromkeys(_read_by(method)))
        for node in tree.body
        if isinstance(node, ast.ClassDef)
        for method in node.body
        if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef) and method.name == "execute"
    }


def _read_by(method: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    signature = method.args
    is_static = any(isinstance(each, ast.Name) and each.id == "staticmethod" for each in method.decorator_list)
    named = [*signature.posonlyargs, *signature.args][0 if is_static else 1 :]
    yield from (argument.arg for argument in (*named, *signature.kwonlyargs))
    for node in ast.walk(method) if signature.kwarg else ():
        match node:
            case (
                ast.Subscript(ast.Name(holder), ast.Constant(str(key)), ast.Load())
                | ast.Call(ast.Attribute(ast.Name(holder), "get" | "pop"), [ast.Constant(str(key)), *_])
                | ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [ast.Name(holder)])
            ) if signature.kwarg and holder == signature.kwarg.arg:
                yield key
