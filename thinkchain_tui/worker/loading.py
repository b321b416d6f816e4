"""Imports what the app names, and collects the tools in it."""

import functools
import importlib
import inspect
import sys
import types
from collections.abc import Iterator, Sequence
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.toolkit import BaseTool, ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.imports import Importer
from thinkchain_tui.worker.outcomes import failure
from thinkchain_tui.worker.shapes import LIBRARIES, agent_sdk, classes, plain
from thinkchain_tui.worker.shapes.base import LoadedTool


def prepare_imports(order: Message) -> None:
    """Put the project on the import path, and the toolkit at `tools.base`."""
    installed = (index for index, folder in enumerate(sys.path) if folder.endswith("-packages"))
    place = len(sys.path) if order["is_tool_file"] else next(installed, len(sys.path))
    sys.path[place:place] = order["roots"]
    if order["folders"]:
        package = sys.modules["tools"] = types.ModuleType("tools")
        package.__path__ = order["folders"]
        vars(package).update(BaseTool=BaseTool, ToolError=ToolError, base=toolkit)
    if order["folders"] or not any(f"{root}/tools/base.py" in order["sources"] for root in order["roots"]):
        sys.modules["tools.base"] = toolkit


class Loader:
    """Loads entries. Each names a module or an object in one, and one that fails does not stop the others."""

    def __init__(self, importer: Importer, *, is_tool_file: bool) -> None:
        self._importer, self._is_tool_file = importer, is_tool_file
        self.tools: dict[str, LoadedTool] = {}
        self.labels: dict[str, str] = {}
        """By a tool's name, the entry that gave it."""
        self.failures: dict[str, Message] = {}
        """By an entry's label."""
        self._seen: dict[int, tuple[object, list[LoadedTool]]] = {}

    def load(self, entries: Sequence[Message]) -> None:
        values = {}
        for entry in entries:  # all are imported first, since one may add tools to another's server
            try:
                values[entry["label"]] = self._value(entry), entry["call"] and self._value(entry["call"])
            except BaseException as error:
                self.failures[entry["label"]] = failure(error, self._importer.own)
        for label, (value, dispatcher) in values.items():
            try:
                self._add(label, value, dispatcher)
            except BaseException as error:
                self.failures[label] = failure(error, self._importer.own)

    def _value(self, entry: Message) -> Any:
        if self._is_tool_file:
            return self._importer.execute(entry["path"], entry["module"])
        path, name = entry["path"], entry["module"]
        module = self._importer.import_file(path, name) if path else importlib.import_module(name)
        try:
            return functools.reduce(getattr, filter(None, entry["attribute"].split(".")), module)
        except AttributeError:
            raise ToolError(f"{name} has no {entry['attribute']}") from None

    def _add(self, label: str, value: Any, dispatcher: Any) -> None:
        if dispatcher is not None and not callable(dispatcher):
            raise ToolError("`call` must name a function such as run_tool(name, arguments)")
        if isinstance(value, types.ModuleType):
            found = self._in_module(value, dispatcher)
        else:
            found = [*self._in_object(value), *(plain.from_definition(each, dispatcher) for each in _dicts(value))]
            if odd := [each for each in _items(value) if not (self._in_object(each) or any(_dicts(each)))]:
                raise ToolError(f"{odd[0]!r:.100} is not a tool, a definition, a toolset or a server with tools")
        if not found and not self._is_tool_file:
            raise ToolError("no tool was found in it")
        for tool in found:
            holder = self.tools.setdefault(tool.name, tool)
            self.labels.setdefault(tool.name, label)
            if holder.code is None and tool.code:  # a tool, and the server that it was also given to
                self.tools[tool.name] = tool
            elif (tool.code is not holder.code and tool.code is not None) or (
                holder is not tool and holder.code is None and holder.definition() != tool.definition()
            ):
                raise ToolError(f"two tools are both named {tool.name}: rename one")

    def _in_module(self, module: types.ModuleType, dispatcher: Any) -> list[LoadedTool]:
        found = [tool for each in classes.classes_in(module) for tool in self._in_object(each)]
        if found and self._is_tool_file:  # whatever else such a file holds is its own business
            return found
        values = [value for name, value in vars(module).items() if not name.startswith("_")]
        made = [item for value in values for item in _items(value) if not _is_ours(item)]
        found += [tool for item in made if not issubclass(type(item), type) for tool in self._in_object(item)]
        names = {tool.name for tool in found}
        kinds = [each for each in values if issubclass(type(each), type) and each.__module__ == module.__name__]
        found += [
            tool for each in kinds if _default_name(each) not in (None, *names) for tool in self._in_object(each())
        ]
        if found and not dispatcher:
            return found
        dispatcher = dispatcher or plain.dispatcher_in(module)
        return found + [plain.from_definition(each, dispatcher) for value in values for each in _dicts(value)]

    def _in_object(self, value: Any) -> list[LoadedTool]:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, list(self._make(value))
        return self._seen[id(value)][1]

    def _make(self, value: Any) -> Iterator[LoadedTool]:
        kind = type(value)
        if kind in (list, tuple):
            yield from (tool for item in _items(value) if type(item) is not kind for tool in self._in_object(item))
        elif _is_ours(value):
            yield classes.from_instance(value() if isinstance(value, type) else value)
        elif server := agent_sdk.server_in(value):
            yield from self._in_object(server)
        elif package := _library_of(kind):
            yield from LIBRARIES[package].tools_in(value)


def _is_ours(value: Any) -> bool:
    return issubclass(value if issubclass(type(value), type) else type(value), BaseTool)


def _library_of(kind: type) -> str | None:
    packages = (str(each.__module__).partition(".")[0] for each in kind.__mro__)
    return next((package for package in packages if package in LIBRARIES), None)


def _default_name(kind: type) -> str | None:
    """The name of a LangChain tool class that can be made without arguments."""
    if _library_of(kind) != "langchain_core" or inspect.isabstract(kind) or not hasattr(kind, "tool_call_schema"):
        return None
    fields = getattr(kind, "model_fields", {})
    return None if any(field.is_required() for field in fields.values()) else str(fields["name"].default)


def _items(value: Any) -> Sequence[Any]:
    return list(value) if type(value) in (list, tuple) else [value]


def _dicts(value: Any) -> Iterator[Message]:
    return (item for item in _items(value) if type(item) is dict and plain.is_definition(item))
