"""The survey of a whole project: which files are read, and which of their finds are kept."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from thinkchain_tui.config.paths import BUNDLED
from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.decoding import decode
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.project_files import walk
from thinkchain_tui.toolbox.sources.definitions import from_json
from thinkchain_tui.toolbox.sources.discovery import ToolFolder
from thinkchain_tui.toolbox.sources.import_graph import read
from thinkchain_tui.toolbox.survey import servers
from thinkchain_tui.toolbox.survey.finds import Find, PassedOver, ServerFind, SourceFind
from thinkchain_tui.toolbox.survey.python_file import SIGNS, PythonFile

FILES_LIMIT = 20_000
NOT_TOOLS = {"build", "dist", "evals", "test", "tests", "tool_tests"}
EXAMPLES = {"example", "examples", "docs", "samples", "cookbook", "benchmarks"}
TAKES_CONTEXT = re.compile(rb"\b(RunContext|RunContextWrapper|ToolRuntime|InjectedToolArg|InjectedState)\b")


class Survey:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._skipped: list[str] = []
        self._paths = list(itertools.islice(self._walk(), FILES_LIMIT))
        candidates = ToolFolder(project / "tools", BUNDLED / "tools", project).candidates()
        self.tool_files = [each.snapshot.path for each in candidates if each.defines_tools]
        """Those in tools/ that load with no listing."""
        self.takes_context = False
        """Whether a tool among the finds so far seems to."""

    def finds(self) -> Iterator[Find]:
        """A project's examples count only if it has no tools of its own, and one name is given to one tool."""
        examples = [path for path in self._paths if EXAMPLES & {*path.relative_to(self._project).parts[:-1]}]
        others = sorted({*self._paths} - {*examples, *self.tool_files})
        found = list(self._in(others))
        if self.tool_files or any(not isinstance(each, PassedOver) for each in found):
            folders = dict.fromkeys(
                path.relative_to(self._project).parent.parts[0] for path in examples if _is_python(path)
            )
            found += [PassedOver(f"examples under {name}/", "the project has tools of its own") for name in folders]
        else:
            found += self._in(examples)
        yield from _without_clashes(dict.fromkeys(each for each in found if not isinstance(each, ServerFind)))
        yield from {each.name: each for each in found if isinstance(each, ServerFind)}.values()
        if self._skipped:
            yield PassedOver(", ".join(self._skipped[:5]), "tests and build output are not searched")
        if len(self._paths) == FILES_LIMIT:
            yield PassedOver(
                "the rest of the project", f"only the first {FILES_LIMIT:,} files and folders are searched"
            )

    def _walk(self) -> Iterator[Path]:
        """Its folders too, so that the limit bounds the walk."""
        for folder, folders, names in walk(self._project):
            self._skipped += [f"{(folder / name).relative_to(self._project)}/" for name in folders if name in NOT_TOOLS]
            folders[:] = [name for name in folders if name not in NOT_TOOLS]
            yield folder
            yield from (folder / name for name in names if not name.startswith(("test_", "conftest")))

    def _in(self, paths: list[Path]) -> Iterator[Find]:
        signed = (path for path in paths if _is_python(path) and SIGNS.search(read(path) or b""))
        files = [PythonFile(self._project, path) for path in signed]
        started = list(self._servers(paths, [file for file in files if file.is_mcp]))
        yield from started
        served = {path for each in started if isinstance(each, ServerFind) for path in each.code}
        code = b""
        for file in (each for each in files if each.path not in served):
            found = file.finds()
            code += file.source + b"\n" if any(isinstance(each, SourceFind) for each in found) else b""
            yield from (self._with_code(each, paths) if isinstance(each, SourceFind) else each for each in found)
        self.takes_context |= bool(TAKES_CONTEXT.search(code))
        yield from self._in_json(paths, code, has_server=any(isinstance(each, ServerFind) for each in started))

    def _with_code(self, find: SourceFind, paths: list[Path]) -> SourceFind:
        """Definitions are often kept apart from the code that runs them."""
        names = [name.encode(errors="replace") for name in find.tool_names]
        for path in filter(_is_python, paths if find.lacks_code else ()):
            if any(name in (read(path) or b"") for name in names):
                file = PythonFile(self._project, path)
                if not file.outline.work_line and (call := file.taker_of(find.tool_names)):
                    return SourceFind(DispatchedSource(find.name, call), find.tool_names)
        return find

    def _in_json(self, paths: list[Path], code: bytes, *, has_server: bool) -> Iterator[Find]:
        """A JSON file counts if it has a tool that the listed code does not name."""
        for path in (each for each in paths if each.suffix == ".json"):
            place = str(path.relative_to(self._project))
            names = frozenset(name for name in _names_in_json(path) if name.encode(errors="replace") not in code)
            if names and has_server:
                yield PassedOver(place, "its definitions would hide the server's tools")
            elif names:
                yield SourceFind(place, names)

    def _servers(self, paths: list[Path], files: list[PythonFile]) -> Iterator[Find]:
        """A Python server is started as a program only if importing it will not do: a source reloads faster."""
        named = list(servers.in_client_file(self._project)) if self._project in paths else []
        yield from named
        if any(isinstance(each, ServerFind) for each in named):
            return
        for path in (each for each in paths if each.name == "package.json"):
            yield from servers.in_package_json(self._project, path)
        wanting = [file for file in files if file.registers_later or file.outline.work_line]
        scripts = [
            servers.behind_script(self._project, path, wanting) for path in paths if path.name == "pyproject.toml"
        ]
        programs = (servers.as_program(self._project, file) for file in files)
        needed = (each for each in programs if each and any(file.path in each.code for file in wanting))
        yield from [each for each in scripts if each] or [*itertools.islice(needed, 1)] or self._mains(paths, wanting)

    def _mains(self, paths: list[Path], files: list[PythonFile]) -> list[ServerFind]:
        """The last resort for servers that no source can reach, since `python -m` may do other things."""
        unlisted = [file for file in files if not any(isinstance(each, SourceFind) for each in file.finds())]
        mains = (path for path in paths if unlisted and path.name == "__main__.py")
        return list(filter(None, (servers.behind_main(self._project, path, unlisted) for path in mains)))


def _without_clashes(finds: Iterable[Find]) -> Iterator[Find]:
    holders: dict[str, str] = {}
    for find in finds:
        if not isinstance(find, SourceFind):
            yield find
        elif taken := sorted(find.tool_names & holders.keys()):
            yield PassedOver(find.name, f"{holders[taken[0]]} also has a tool named {taken[0]}")
        else:
            holders |= dict.fromkeys(find.tool_names, find.name)
            yield find


def _is_python(path: Path) -> bool:
    return path.suffix == ".py"


def _names_in_json(path: Path) -> list[str]:
    source = read(path) or b""
    try:
        tools = from_json(path, decode(source).text) if SIGNS.search(source) else []
    except LoadError:
        return []
    return [tool["entry"]["name"] for tool in tools]
