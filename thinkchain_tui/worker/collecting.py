"""Finds the tools in a module or an object, whatever their shapes."""

import inspect
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from thinkchain_tui.toolkit import BaseTool, ToolError
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.shapes import (
    LIBRARIES,
    agent_sdk,
    classes,
    functions,
    langchain,
    library_of,
    lookalikes,
    plain,
)
from thinkchain_tui.worker.shapes.base import Found, LeftOut, LoadedTool


class Collector:
    """Gives the tools of each of a project's sources. An object that several of them hold is read once."""

    def __init__(self, project: Project, sources: Sequence[Any], *, is_tool_file: bool) -> None:
        self._project, self._is_tool_file = project, is_tool_file
        self._seen: dict[int, tuple[object, list[Found]]] = {}
        held = [item for source in sources for value in _public(source).values() for item in _items(value)]
        self._wrapped = {id(part): part for part in _parts_within(held)}
        """What an agent or a toolset holds. It is offered as that offers it, and not a second time."""

    def collect(self, source: Any, dispatcher: Any, library: str) -> list[Found]:
        """`library` is the one that defines its plain functions, if any."""
        if not (dispatcher is None or callable(dispatcher) or isinstance(dispatcher, Mapping | types.ModuleType)):
            raise ToolError("`call` must name a function such as run_tool(name, arguments), a dict or a module")
        if isinstance(source, types.ModuleType):
            found = self._in_module(source, dispatcher, library)
            is_covered = any(id(item) in self._wrapped for value in _public(source).values() for item in _items(value))
        else:
            found = [each for item in _items(source) for each in self._in_named(item, dispatcher, library)]
            is_covered = False
        if not (found or is_covered or self._is_tool_file):
            raise ToolError("no tool was found in it")
        return found

    def _in_named(self, value: Any, dispatcher: Any, library: str) -> list[Found]:
        """The user has said that it is a tool, so a function is one, and a class is made."""
        if definition := plain.as_definition(value):
            return [plain.from_definition(definition, dispatcher)]
        if functions.is_function(value):
            return self._in_function(value, library)
        is_to_make = _is_class(value) and not _is_ours(value)
        found = self._in_class(value) if is_to_make else self._in_object(value)
        return found or [LeftOut(f"{value!r:.100} is not a tool, a definition, a toolset or a server with tools")]

    def _in_module(self, module: types.ModuleType, dispatcher: Any, library: str) -> list[Found]:
        found = [tool for each in classes.classes_in(module) for tool in self._in_object(each)]
        if found and self._is_tool_file:  # whatever else such a file holds is its own business
            return found
        public = _public(module)
        items = [item for value in public.values() for item in _items(value)]
        made = [item for item in items if not (_is_class(item) or _is_ours(item) or id(item) in self._wrapped)]
        found += [tool for item in made for tool in self._in_object(item)]
        found += self._in_classes(module, made, _names(found))
        definitions = list(filter(None, map(plain.as_definition, items)))
        if dispatcher or (definitions and not found):
            dispatcher = dispatcher or plain.dispatcher_in(module)
            return found + [plain.from_definition(each, dispatcher) for each in definitions]
        lists = [value for name, value in public.items() if "tool" in name.lower() and type(value) in (list, tuple)]
        given = {getattr(part, "function", None) for part in self._wrapped.values()}
        listed = [item for value in lists for item in value if functions.is_function(item) and item not in given]
        names = _names(found)
        return found + [
            tool for each in listed if each.__name__ not in names for tool in self._in_function(each, library)
        ]

    def _in_classes(self, module: types.ModuleType, made: list[Any], names: set[str]) -> Iterator[Found]:
        """The module's own tool classes, unless it has made an instance."""
        kinds = [each for each in _public(module).values() if _is_class(each) and each.__module__ == module.__name__]
        for kind in dict.fromkeys(kinds):
            if library_of(kind) == "langchain_core":
                if (name := langchain.default_name(kind)) and name not in names:
                    yield from self._in_class(kind, name)
            elif _is_lookalike_class(kind) and not any(isinstance(each, kind) for each in made):
                is_only_a_base = any(kind in other.__bases__ for other in kinds) and not _has_name(kind)
                if not is_only_a_base:
                    yield from self._in_class(kind, str(getattr(kind, "name", "")))

    def _in_class(self, kind: type, name: str = "") -> list[Found]:
        if needed := ", ".join(lookalikes.required_arguments(kind)):
            return [LeftOut(f"class {kind.__name__} needs {needed} to be made. Put an instance in a variable", name)]
        return self._in_object(kind())

    def _in_function(self, function: Any, library: str) -> list[Found]:
        annotations = str(getattr(function, "__annotations__", ""))
        by_context = [
            name for name, each in LIBRARIES.items() if each.context_type and each.context_type in annotations
        ]
        chosen = max(by_context, key=lambda name: len(LIBRARIES[name].context_type), default=library)
        if chosen and (decorate := LIBRARIES[chosen].decorate):
            return self._in_object(decorate(function))
        return [functions.from_function(function)]

    def _in_object(self, value: Any) -> list[Found]:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, list(self._make(value))
        return self._seen[id(value)][1]

    def _make(self, value: Any) -> Iterator[Found]:
        if _is_ours(value):
            yield classes.from_instance(value() if isinstance(value, type) else value)
        elif server := agent_sdk.server_in(value):
            yield from self._in_object(server)
        elif (package := library_of(type(value))) and (found := [*LIBRARIES[package].tools_in(value, self._project)]):
            yield from found
        elif lookalikes.is_lookalike(value) and not isinstance(value, types.ModuleType):
            yield lookalikes.from_lookalike(value)


def _public(source: Any) -> dict[str, Any]:
    if not isinstance(source, types.ModuleType):
        return {"": source}
    return {name: value for name, value in vars(source).items() if not name.startswith("_")}


def _items(value: Any) -> Sequence[Any]:
    """What a list holds, or a dict of tools by name, or else the value alone."""
    if type(value) is dict and value and all(plain.as_definition(each) or _is_made(each) for each in value.values()):
        return list(value.values())
    return list(value) if type(value) in (list, tuple) else [value]


def _parts_within(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if package := library_of(type(value)):
            parts = list(LIBRARIES[package].parts_of(value))
            yield from parts
            yield from _parts_within(parts)


def _names(found: Iterable[Found]) -> set[str]:
    return {each.name for each in found if isinstance(each, LoadedTool)}


def _is_class(value: Any) -> bool:
    return issubclass(type(value), type)


def _is_made(value: Any) -> bool:
    return bool(library_of(type(value))) or lookalikes.is_lookalike(value)


def _is_ours(value: Any) -> bool:
    return issubclass(value if _is_class(value) else type(value), BaseTool)


def _is_lookalike_class(kind: type) -> bool:
    is_interface = inspect.isabstract(kind) or getattr(kind, "_is_protocol", False)
    return lookalikes.is_lookalike(kind) and not (_is_ours(kind) or is_interface) and bool(getattr(kind, "name", None))


def _has_name(kind: type) -> bool:
    return isinstance(vars(kind).get("name"), str)
