"""The source that a suite's `setup` or `check` depends on, found without running it."""

import ast
from collections.abc import Iterator, Sequence
from importlib.util import decode_source
from pathlib import Path


def source_of(path: Path, function: str, *, helpers: Path | None, root: Path) -> list[str]:
    """The statements of the file that the function uses, then each module in `helpers` that those import.

    So a new function beside it is no change. A file that cannot be parsed counts whole.
    """
    text, statements = _parsed(path)
    if not statements:
        return [text]
    used, lines = _used_by(function, statements), text.split("\n")
    found = [_text_of(statement, lines) for statement in used]
    waiting, seen = list(_imported(used, [path.parent, root])), {path}
    for module in waiting:
        if helpers and module.is_relative_to(helpers) and module not in seen:
            seen.add(module)
            text, statements = _parsed(module)
            found.append(text)
            waiting += _imported(statements, [module.parent, path.parent, root])
    return found


def _parsed(path: Path) -> tuple[str, list[ast.stmt]]:
    data = path.read_bytes()
    try:
        return (text := decode_source(data)), ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError):
        return data.decode(errors="replace").replace("\r\n", "\n"), []


def _used_by(function: str, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """A statement that does more than give something a name is always used."""
    names, used = {function}, set[ast.stmt]()
    while new := [each for each in statements if each not in used and _is_needed(each, names)]:
        used.update(new)
        names.update(node.id for each in new for node in ast.walk(each) if isinstance(node, ast.Name))
    return [each for each in statements if each in used]


def _is_needed(statement: ast.stmt, names: set[str]) -> bool:
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return statement.name in names or bool(statement.decorator_list)
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return name in names
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            return any((each.asname or each.name).partition(".")[0] in (*names, "*") for each in aliases)
        case ast.Expr(ast.Constant()):
            return False
    return True


def _text_of(statement: ast.stmt, lines: Sequence[str]) -> str:
    """As it was written, since a syntax tree differs between versions of Python."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return "\n".join(lines[first - 1 : statement.end_lineno])


def _imported(statements: Sequence[ast.stmt], folders: Sequence[Path]) -> Iterator[Path]:
    for node in (node for statement in statements for node in ast.walk(statement)):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package = getattr(node, "module", None) or ""
        for name in filter(None, [package, *(f"{package}.{alias.name}" for alias in node.names)]):
            for base in (folder.joinpath(*name.split(".")) for folder in folders):
                yield from (file for file in (Path(f"{base}.py"), base / "__init__.py") if file.is_file())
