"""Imports what the app names, and collects the tools in it."""

import ast
import importlib
import os
import re
import sys
import types
from collections.abc import Iterator, Sequence
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.toolkit import BaseTool, ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.collecting import Collector
from thinkchain_tui.worker.imports import Importer
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import failure
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.shapes.base import Found, LeftOut, LoadedTool

MODEL_KEY = re.compile(r"\b(ANTHROPIC|OPENAI|GOOGLE|GEMINI|GROQ|MISTRAL|OPENROUTER)_API_KEY\b")
PLACEHOLDER = "placeholder-from-thinkchain-tui"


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
        self._project = Project(importer.sources)
        self.tools: dict[str, LoadedTool] = {}
        self.labels: dict[str, str] = {}
        """By a tool's name, the entry that gave it."""
        self.failures: dict[str, Message] = {}
        """By an entry's label."""

    def load(self, entries: Sequence[Message]) -> None:
        imported = []
        for entry in entries:  # all are imported first, since one may add tools to another's server
            try:
                value = self._value_without_key(entry)
                if entry["is_context"]:
                    self._project.make_context(value)
                else:
                    imported.append((entry, value, entry["call"] and self._value(entry["call"])))
            except BaseException as error:
                self._fail(entry, error)
        collector = Collector(self._project, [value for _, value, _ in imported], is_tool_file=self._is_tool_file)
        left_out: dict[str, list[LeftOut]] = {}
        for entry, value, dispatcher in imported:
            try:
                found = collector.collect(value, dispatcher, entry["library"])
                left_out[entry["label"]] = list(self._add(entry["label"], found))
            except BaseException as error:
                self._fail(entry, error)
        for label, missed in left_out.items():
            if reasons := dict.fromkeys(each.reason for each in missed if each.name not in self.tools):
                self.failures[label] = {"message": "; ".join(reasons)}

    def _fail(self, entry: Message, error: BaseException) -> None:
        self.failures[entry["label"]] = found = failure(error, self._importer.own)
        if entry["is_context"]:
            self._project.context_fault = found["message"]

    def _value_without_key(self, entry: Message) -> Any:
        """A module that makes its agent as it loads may insist on a key for a model that we will never ask."""
        while True:
            try:
                return self._value(entry)
            except (Exception, SystemExit) as error:
                if not (key := MODEL_KEY.search(str(error))) or os.environ.get(key[0]):
                    raise
                os.environ[key[0]] = PLACEHOLDER

    def _value(self, entry: Message) -> Any:
        path, name, attribute = entry["path"], entry["module"], entry["attribute"]
        if self._is_tool_file and not entry["is_context"]:
            return self._importer.execute(path, name)
        module = self._importer.import_file(path, name) if path else importlib.import_module(name)
        try:
            expression = ast.parse(attribute or "_", mode="eval").body
        except SyntaxError:
            raise ToolError(f"{attribute} is neither a name nor a call such as build(debug=True)") from None
        return _evaluated(expression, module) if attribute else module

    def _add(self, label: str, found: list[Found]) -> Iterator[LeftOut]:
        """Gives what it could not add."""
        for tool in found:
            if isinstance(tool, LeftOut):
                yield tool
                continue
            holder = self.tools.setdefault(tool.name, tool)
            self.labels.setdefault(tool.name, label)
            if (holder.code is None and tool.code) or (tool.call and not holder.call):
                self.tools[tool.name] = tool  # a tool, and the server or the list of definitions that also has it
            elif (tool.code != holder.code and tool.code is not None) or (
                holder is not tool and holder.code is None and holder.definition() != tool.definition()
            ):
                yield LeftOut(f"two tools are both named {tool.name}: rename one")


def _evaluated(node: ast.expr, module: types.ModuleType) -> Any:
    """A dotted name in the module, any part of which may be called with literals or other such names."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            holder = _evaluated(node.value, module) if isinstance(node, ast.Attribute) else module
            if not hasattr(holder, name):
                raise ToolError(f"{module.__name__} has no {ast.unparse(node)}")
            return getattr(holder, name)
        case ast.Call(function, arguments, keywords):
            named = {str(each.arg): _evaluated(each.value, module) for each in keywords}
            result = _evaluated(function, module)(*(_evaluated(each, module) for each in arguments), **named)
            return main_thread.result(result)
        case ast.List(items):
            return [_evaluated(each, module) for each in items]
    return ast.literal_eval(node)
