"""Plain functions, where no library is there to define them: each is defined by its signature and docstring."""

import inspect
import re
import types
import typing
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.shapes.base import Json, LoadedTool, is_installed
from thinkchain_tui.worker.shapes.plain import answer_from

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
SECTION = re.compile(r"^(?:(?:Args|Arguments|Parameters|Returns?|Raises|Yields)(?::|\n-+)$|:(?:param|return))", re.M)
PARAMETER = (
    r"^:param (?:\S+ )?{name}:(.*(?:\n +\S.*)*)",  # Sphinx
    r"^{name}(?: ?:.*)?((?:\n +\S.*)+)",  # NumPy
    r"^(?P<indent> +){name}(?: ?\(.*?\))?:(.*(?:\n(?P=indent) +\S.*)*)",  # Google
)
Function = Callable[..., Any]


def is_function(value: Any) -> bool:
    return type(value) in (types.FunctionType, types.MethodType)


def from_function(function: Function) -> LoadedTool:
    return LoadedTool(function.__name__, partial(_definition, function), partial(_call, function), function)


def _definition(function: Function) -> Json:
    docstring, parameters = inspect.getdoc(function) or "", _parameters(function)
    properties: Json = {}
    definitions: Json = {}
    for name, parameter in parameters.items():
        plain = _schema(parameter.annotation)
        properties[name] = _adapter(function, parameter).json_schema() if plain is None else plain
        definitions |= properties[name].pop("$defs", {})
        if said := _said_of(name, docstring):
            properties[name]["description"] = said
        if type(parameter.default) in (str, int, float, bool):
            properties[name]["default"] = parameter.default
    required = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    schema = {"type": "object", "properties": properties, "required": required}
    return {
        "name": function.__name__,
        "description": SECTION.split(docstring)[0].strip(),
        "input_schema": schema | ({"$defs": definitions} if definitions else {}),
    }


def _call(function: Function, arguments: Json) -> Message:
    values = dict(arguments)
    for name, parameter in _parameters(function).items():
        if name in values and _schema(parameter.annotation) is None:
            values[name] = _adapter(function, parameter).validate_python(values[name])
    return answer_from(function(**values))


def _parameters(function: Function) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    return {each.name: each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}


def _said_of(name: str, docstring: str) -> str:
    found = (re.search(pattern.format(name=name), docstring, re.M) for pattern in PARAMETER)
    return next((" ".join(match.groups()[-1].split()) for match in found if match), "")


def _schema(hint: Any) -> Json | None:
    """That of a type which JSON has too, so that its values need no conversion. Otherwise None."""
    kind, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint in (Any, object, inspect.Parameter.empty):
        return {}
    if hint in (None, type(None)):
        return {"type": "null"}
    if kind is typing.Literal:
        return {"enum": list(inner)}
    if kind is typing.Annotated:
        is_text = all(isinstance(each, str) for each in inner[1:])
        return None if (plain := _schema(inner[0])) is None or not is_text else plain | {"description": inner[1]}
    parts = [_schema(each) for each in inner]
    if None in parts:
        return None
    if kind in (typing.Union, types.UnionType):
        return {"anyOf": parts}
    if kind not in JSON_TYPES:
        return None
    of_parts = {"items" if kind is list else "additionalProperties": parts[-1]} if parts and parts[-1] else {}
    return {"type": JSON_TYPES[kind], **of_parts}


def _adapter(function: Function, parameter: inspect.Parameter) -> Any:
    if not is_installed("pydantic"):
        raise ToolError(
            f"{function.__name__}({parameter}) takes a type that JSON lacks. Install pydantic to convert it"
        )
    return import_module("pydantic").TypeAdapter(parameter.annotation)
