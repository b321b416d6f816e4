"""The MCP servers that a project is itself, as entries for mcp_config.json."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from thinkchain_tui.config.files import ConfigError, parse_toml, read_text
from thinkchain_tui.config.redaction import secret_values
from thinkchain_tui.config.secrets import SECRET_NAME
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.mcp.config.config_file import servers_written_in
from thinkchain_tui.toolbox.mcp.config.entries import Address
from thinkchain_tui.toolbox.mcp.config.packages import find_entry_point, python_scripts, table_in
from thinkchain_tui.toolbox.mcp.config.scripts import find_module
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, module_of, project_roots, read
from thinkchain_tui.toolbox.survey.finds import Find, PassedOver, ServerFind
from thinkchain_tui.toolbox.survey.python_file import PythonFile

NODE_PACKAGES = re.compile(r"@modelcontextprotocol/(sdk|server)|fastmcp|mcp-framework|xmcp")
OVER_HTTP = re.compile(rb"""["'](sse|http|streamable[-_]http)["']|uvicorn""")
OVER_STDIO = re.compile(rb"stdio|\.run\(\)")
BETWEEN = r'(?:",\s*"| )'
"""What parts two words of a command, in JSON or in a shell."""
RUNS = re.compile(rb"\.run(_stdio_async|_async)?\(")


def in_client_file(project: Path) -> Iterator[Find]:
    """Those in Claude Code's .mcp.json that run the project's own code. It mostly names other people's."""
    try:
        servers = servers_written_in(read_text(project / ".mcp.json"))
    except ConfigError as error:
        yield PassedOver(".mcp.json", str(error))
        return
    for name, entry in servers.items():
        if not (isinstance(entry, dict) and (program := _own_program(project, entry))):
            reason = "it runs no code of this project. To use it, copy its entry to mcp_config.json"
            yield PassedOver(f"{name} in .mcp.json", reason)
        elif Address(command=_words(entry)).secrets:
            reason = "its command holds a secret. Put that in .env, write ${NAME} in its place, and run init again"
            yield PassedOver(f"{name} in .mcp.json", reason)
        else:
            code = _code_behind(project, program) if program.suffix == ".py" else frozenset()
            yield ServerFind(name, *_without_secrets(entry), code=code)


def in_package_json(project: Path, path: Path) -> Iterator[Find]:
    folder, place = path.parent, str(path.relative_to(project))
    try:
        manifest = table_in(json.loads(read_text(path)))
    except (ConfigError, ValueError, RecursionError) as error:
        yield PassedOver(place, f"it cannot be read as JSON: {error}")
        return
    needed = table_in(manifest, "dependencies") | table_in(manifest, "devDependencies")
    if not (any(map(NODE_PACKAGES.fullmatch, needed)) or "mcpName" in manifest):
        return
    scripts, programs = table_in(manifest, "scripts"), table_in(manifest, "bin").values() or [manifest.get("bin")]
    program = next((each for each in programs if isinstance(each, str)), "")
    if not program and "start" in scripts:
        entry: Json = {"command": "npm", "args": ["start", "--silent"]}
    elif program := program or str(manifest.get("main", "")):
        entry = {"command": "node", "args": [os.path.normpath(program)]}
    else:
        yield PassedOver(place, "it uses an MCP library, but has no bin, start script or main to run")
        return
    has_sources = (folder / "tsconfig.json").is_file() or (program and not (folder / program).exists())
    entry |= {"build": "npm run build"} if "build" in scripts and has_sources else {}
    is_installed = any((each / "node_modules").is_dir() for each in (folder, project))
    advice = "" if is_installed else f"Run `npm install` beside {place} first."
    name = str(manifest.get("name") or folder.name)
    entry = _with_transport(entry, folder, name) if program else entry
    yield ServerFind(_name(name), entry | _placed(project, folder), advice)


def behind_script(project: Path, pyproject: Path, servers: list[PythonFile]) -> ServerFind | None:
    """The package's script entry that starts one of these servers on stdio, if it has one."""
    folder, scripts = pyproject.parent, {}
    with contextlib.suppress(ConfigError):
        scripts = python_scripts(parse_toml(read_text(pyproject), pyproject.name))
    for name in sorted(scripts, key=lambda name: not re.search("mcp|serve", name)):
        module, _, function = (part.strip() for part in str(scripts[name]).partition(":"))
        script = find_module(module, folder)
        code = _code_behind(folder, script.path) if script else frozenset()
        if _serves_stdio([each for each in servers if each.path in code], code):
            entry = _with_transport(_script_entry(folder, name, module=module, function=function), folder, name)
            return ServerFind(_name(name), entry | _placed(project, folder), code=code)
    return None


def as_program(project: Path, file: PythonFile) -> ServerFind | None:
    """A file that starts its server on stdio when it is run."""
    is_program = file.outline.work_line or b"__main__" in file.source
    if not (is_program and RUNS.search(file.source) and _serves_stdio([file], [file.path])):
        return None
    return _program(project, file.path)


def behind_main(project: Path, main: Path, servers: list[PythonFile]) -> ServerFind | None:
    """A package's __main__.py, if it starts one of these servers on stdio."""
    find = _program(project, main)
    return find if _serves_stdio([each for each in servers if each.path in find.code], find.code) else None


def _program(project: Path, path: Path) -> ServerFind:
    module, base = module_of(path, project_roots(project))
    python = ".venv/bin/python" if (project / ".venv").exists() else "python3"
    entry: Json = {"command": python, "args": [str(path.relative_to(project))]}
    if "." in module:
        entry |= {"args": ["-m", module], "env": {"PYTHONPATH": os.path.relpath(base, project)}}
    name = _name(module.partition(".")[0])
    return ServerFind(name, entry | _placed(project, project), code=_code_behind(project, path))


def _code_behind(folder: Path, start: Path) -> frozenset[Path]:
    """What a program imports, and the rest of its package, which it may import by computed names."""
    module, base = module_of(start, project_roots(folder))
    graph = ImportGraph([*project_roots(folder), base])
    graph.add_file(start)
    return frozenset({*graph.sources, *(base / module.partition(".")[0]).rglob("*.py")})


def _serves_stdio(servers: list[PythonFile], code: Iterable[Path]) -> bool:
    starters = b"".join(filter(RUNS.search, (read(path) or b"" for path in code)))
    return bool(servers) and bool(OVER_STDIO.search(starters) or not OVER_HTTP.search(starters))


def _script_entry(folder: Path, name: str, *, module: str, function: str) -> Json:
    origins = folder.glob(".venv/lib/*/site-packages/*.dist-info/direct_url.json")
    is_editable = any(re.search(rb'"editable": ?true', read(path) or b"") for path in origins)
    if (folder / ".venv/bin" / name).exists() and is_editable:
        return {"command": f".venv/bin/{name}"}
    if not (folder / ".venv").exists():
        return {"command": "uv", "args": ["run", name]}
    # The environment does not run this folder's code, and `uv run` would change it.
    top = "src" if (folder / "src").is_dir() else "."
    return {
        "command": ".venv/bin/python",
        "args": ["-c", f"import {module}; {module}.{function}()"],
        "env": {"PYTHONPATH": top},
        "watch": ["src/**/*.py" if top == "src" else f"{module.partition('.')[0]}/**/*.py", "*.py"],
    }


def _with_transport(entry: Json, folder: Path, name: str) -> Json:
    """Some servers must be told to use stdio. The README then shows how, after the server's name."""
    pattern = (
        rf"{re.escape(name)}(?:@[\w.]+)?{BETWEEN}((?:(?:--transport|-t|serve|run){BETWEEN}|--transport=|--)?stdio)\b"
    )
    shown = re.search(pattern, (read(folder / "README.md") or b"").decode(errors="replace"))
    return entry | {"args": [*entry.get("args", ()), *re.split(BETWEEN, shown[1])]} if shown else entry


def _words(entry: Json) -> tuple[str, ...]:
    arguments = entry["args"] if isinstance(entry.get("args"), list) else []
    return tuple(str(each) for each in (entry.get("command", ""), *arguments))


def _own_program(project: Path, entry: Json) -> Path | None:
    """The file in which the entry's server begins, if that is the project's."""
    words = [re.sub(r"\$\{[^}]*\}(?=/|$)", ".", each) for each in _words(entry)]
    script = find_entry_point(Address(command=tuple(words), cwd=str(project / str(entry.get("cwd", "")))))
    path = Path(os.path.normpath(script.path)) if script else None
    return path if path and path.is_relative_to(project) and "node_modules" not in path.parts else None


def _without_secrets(entry: Json) -> tuple[Json, str]:
    """The entry, and advice if it has changed. That file may be kept out of version control, and ours is not."""
    variables = table_in(entry, "env")
    secret = [key for key, value in variables.items() if _holds_secret(key, str(value or ""))]
    if not secret:
        return entry, ""
    named = variables | {key: f"${{{key}}}" for key in secret}
    return entry | {"env": named}, f"Put {', '.join(secret)} in .env: its value was not copied."


def _holds_secret(variable: str, value: str) -> bool:
    is_named_so = SECRET_NAME.search(variable) and value and "${" not in value
    return bool(is_named_so) or any(secret_values({variable: value}))


def _placed(project: Path, folder: Path) -> Json:
    return {"prefix": False} | ({} if folder == project else {"cwd": str(folder.relative_to(project))})


def _name(package: Any) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", str(package).rpartition("/")[2])
