"""Makes a failed `assert` tell its values. Each is noted as it is worked out, so nothing is evaluated twice."""

import ast
import inspect
import linecache
import traceback
import types
from typing import Any

NOTES = "@assert"
"""The local variable that holds an assert's values. No source can spell this name."""
ALWAYS_TRUE = "an assert of a tuple is always true. Take out the brackets around its test and its message."
LONGEST_REPR = 100_000
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NOTED = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Await, ast.BinOp, ast.NamedExpr, ast.JoinedStr)
_LOOKED_INTO = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.IfExp, ast.List, ast.Tuple, ast.Set, ast.Dict)


def compile_noting_values(source: str, path: str) -> types.CodeType:
    tree = _Asserts().visit(ast.parse(source, path))
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True, optimize=0)


def explain(error: AssertionError) -> dict[str, Any]:
    """The message and the source of the assert that failed, and a source and a repr for each of its values."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    path = frame.f_code.co_filename
    statement = _statement(path, line)
    if not statement:
        return {"assertion": str(error) or linecache.getline(path, line).strip()}
    noted = sorted(frame.f_locals.get(NOTES, {}).items(), key=lambda note: note[0])
    values = [(source, safe_repr(value)) for (_, source), value in noted if _is_data(value)]
    return {
        "assertion": f"{error}; {statement}" if str(error) else statement,
        "values": [(source, shown) for source, shown in dict.fromkeys(values) if source != shown],
    }


def _statement(path: str, line: int) -> str:
    """The assert at that line, on one line and without its message. Empty if there is none."""
    try:
        tree = ast.parse("".join(linecache.getlines(path)))
    except (SyntaxError, ValueError):  # the error came from compiled or generated code
        return ""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            return f"assert {ast.unparse(node.test)}"
    return ""


def _is_data(value: object) -> bool:
    return not any(test(value) for test in (inspect.ismodule, inspect.isclass, inspect.isroutine, inspect.isgenerator))


def safe_repr(value: object) -> str:
    try:
        return repr(value)[:LONGEST_REPR]
    except Exception as error:
        return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"


class _Asserts(ast.NodeTransformer):
    """Rewrites the asserts of functions. In a module or a class, a new variable would be seen by other code."""

    def __init__(self) -> None:
        self._in_function = False

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Assert) and self._in_function:
            if isinstance(node.test, ast.Tuple) and node.test.elts:
                error = ast.Call(ast.Name("TypeError", ast.Load()), [ast.Constant(ALWAYS_TRUE)], [])
                return ast.copy_location(ast.Raise(error), node)
            node.test = _Values().visit(node.test)
            before = ast.Assign([ast.Name(NOTES, ast.Store())], ast.Dict([], []))
            after = ast.Delete([ast.Name(NOTES, ast.Del())])
            return [ast.copy_location(before, node), node, ast.copy_location(after, node)]
        outer = self._in_function
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self._in_function = not isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        self._in_function = outer
        return node


class _Values(ast.NodeTransformer):
    """Turns each telling part `x` of a test into `NOTES.setdefault(key, x)`, which gives `x` back."""

    def __init__(self) -> None:
        self._count = 0

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, (*_NOTED, *_COMPREHENSIONS)):
            is_open = isinstance(node, (*_LOOKED_INTO, ast.Starred, ast.keyword))
            return self.generic_visit(node) if is_open else node
        self._count += 1
        key = ast.Tuple([ast.Constant(self._count), ast.Constant(ast.unparse(node))], ast.Load())
        if isinstance(node, ast.Call):
            node.args = [self.visit(each) for each in node.args]
            node.keywords = [self.visit(each) for each in node.keywords]
            if isinstance(node.func, ast.Attribute):
                node.func.value = self.visit(node.func.value)
        elif isinstance(node, _COMPREHENSIONS):  # the rest of it runs many times, in a scope of its own
            node.generators[0].iter = self.visit(node.generators[0].iter)
        elif isinstance(node, _LOOKED_INTO):
            self.generic_visit(node)
        note = ast.Attribute(ast.Name(NOTES, ast.Load()), "setdefault", ast.Load())
        return ast.copy_location(ast.Call(note, [key, node], []), node)
