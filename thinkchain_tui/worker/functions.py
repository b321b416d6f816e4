"""Runs a function from one of the user's files, such as a suite's `setup` or `check`, beside the tools."""

import contextlib
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.assertions import compile_noting_values, explain, safe_repr
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.imports import Importer
from thinkchain_tui.worker.main_thread import main_thread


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
        with _noting_values(importer):
            result = main_thread.result(function(argument))
    except AssertionError as error:
        return explain(error)
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise ToolError(f"{order['name']} is a generator, so its body did not run. Take out the yield.")
    if result is None:
        return {}
    if type(result).__name__ in ("bool", "bool_"):  # numpy has one of its own
        return {"returned_false": not result}
    return {"returned_other": safe_repr(result)}


def _module(importer: Importer, order: Message) -> types.ModuleType:
    for path, source in order["sources"].items():
        importer.sources.setdefault(path, source)
    sys.path += [root for root in order["roots"] if root not in sys.path]
    with _noting_values(importer):
        return importer.import_file(order["entry"]["path"], order["entry"]["module"])


@contextlib.contextmanager
def _noting_values(importer: Importer) -> Iterator[None]:
    """The user's modules that are imported meanwhile get asserts that tell their values."""
    importer.compile_asserts = compile_noting_values
    try:
        yield
    finally:
        importer.compile_asserts = None
