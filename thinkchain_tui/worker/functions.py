"""Runs a function from one of the user's files, such as a suite's `setup` or `check`, beside the tools."""

import linecache
import sys
import types
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.imports import Importer
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import failure


class Record(dict[str, Any]):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no {name!r}, only {', '.join(self)}") from None


def names(importer: Importer, order: Message) -> Message:
    return {"names": [name for name, value in vars(_module(importer, order)).items() if callable(value)]}


def call(importer: Importer, order: Message) -> Message:
    function = getattr(_module(importer, order), order["name"], None)
    if not callable(function):
        raise ToolError(f"{order['entry']['label']} has no function named {order['name']}.")
    argument = order["argument"]
    if order["as_object"]:
        argument = Record(argument)
        if "calls" in argument:
            argument["calls"] = [Record(each) for each in argument["calls"]]
    try:
        result = main_thread.result(function(argument))
    except AssertionError as error:
        place = failure(error, importer.own)
        return {"assertion": str(error) or _statement(place["path"] or "", place["line"] or 0)}
    return {"returned_false": result is False or (type(result).__module__ == "numpy" and not result)}


def _module(importer: Importer, order: Message) -> types.ModuleType:
    for path, source in order["sources"].items():
        importer.sources.setdefault(path, source)
    importer.own.add(order["roots"])
    sys.path += [root for root in order["roots"] if root not in sys.path]
    return importer.import_file(order["entry"]["path"], order["entry"]["module"])


def _statement(path: str, line: int) -> str:
    """The source of the assert at that line, on one line."""
    import ast

    for node in ast.walk(ast.parse(source := "".join(linecache.getlines(path)))):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            return " ".join(map(str.strip, (ast.get_source_segment(source, node) or "").splitlines()))
    return linecache.getline(path, line).strip() or "an assertion failed"
