"""Loads a tool file from the source that the app sent, which is the last good one and never a stale .pyc."""

import importlib
import linecache
import sys
import types
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import decode_source, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.toolkit import BaseTool, ToolError

OPTIONAL = {"read_only": bool, "on_by_default": bool, "category": str, "guidance": str, "thought_argument": str}


def load(path: Path, sources: dict[str, str], folders: list[str], import_roots: list[str]) -> dict[str, BaseTool]:
    """`sources` holds the bytes of each file as Latin-1 text."""

    class SentSource(SourceFileLoader):
        def get_code(self, name: str) -> types.CodeType:
            source = sources[self.path].encode("latin-1") if self.path in sources else self.get_data(self.path)
            compiled = compile(source, self.path, "exec", dont_inherit=True)
            linecache.cache[self.path] = (len(source), None, decode_source(source).splitlines(True), self.path)
            return compiled

    for folder in folders:
        sys.path_importer_cache[folder] = FileFinder(folder, (SentSource, [".py"]))
    sys.path += import_roots
    _register_tools_package(folders)
    name = f"tools.{path.stem.replace('.', '_')}"
    spec = spec_from_file_location(name, path, loader=(loader := SentSource(name, str(path))))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return _instances(module)


def describe(tool: BaseTool) -> dict[str, Any]:
    # An older tool may use one of the optional names for something else of its own.
    optional = {name: value for name, kind in OPTIONAL.items() if isinstance(value := getattr(tool, name, None), kind)}
    timeout = tool.timeout if isinstance(tool.timeout, int | float) and tool.timeout > 0 else None
    return {
        "name": tool.name,
        "description": tool.description,
        "input_schema": tool.input_schema,
        "class": type(tool).__name__,
        "timeout": timeout,
        **optional,
    }


def _register_tools_package(folders: list[str]) -> None:
    package = types.ModuleType("tools")
    package.__path__ = folders
    vars(package).update(BaseTool=BaseTool, ToolError=ToolError, base=toolkit)
    sys.modules.update({"tools": package, "tools.base": toolkit})
    importlib.invalidate_caches()


def _instances(module: types.ModuleType) -> dict[str, BaseTool]:
    own = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__]
    classes = [each for each in dict.fromkeys(own) if issubclass(each, BaseTool)]
    tools: dict[str, BaseTool] = {}
    for each in classes:
        is_base = each.__name__.startswith("_") or any(each in other.__bases__ for other in classes)
        if getattr(each, "__abstractmethods__", None) or (is_base and not _is_whole(each)):
            continue
        tool = each()
        missing = [name for name in ("name", "description", "input_schema") if not hasattr(tool, name)]
        if missing := missing + ["execute"] * (each.execute is BaseTool.execute):
            raise ToolError(f"class {each.__name__} needs {' and '.join(missing)}")
        if not isinstance(tool.name, str):
            raise ToolError(f"the name of class {each.__name__} must be text")
        if tools.setdefault(tool.name, tool) is not tool:
            raise ToolError(f"two classes in this file are both named {tool.name}: rename one")
    return tools


def _is_whole(tool_class: type[BaseTool]) -> bool:
    return bool(getattr(tool_class, "name", None)) and tool_class.execute is not BaseTool.execute
