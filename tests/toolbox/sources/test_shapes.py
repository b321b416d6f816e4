"""Tools that no library has made: plain functions, OpenAI's dicts and look-alike classes. And the project's context."""

import json

import pytest

from tests.support.reading import words
from tests.toolbox.sources.conftest import SCHEMA, line_of, plain_module, set_sources
from thinkchain_tui.core.journal.records import ToolSpec

FUNCTIONS = '''
from __future__ import annotations
import datetime
from typing import Annotated, Literal

def google(number: int, tags: list[str] | None = None, *, fast: bool = False):
    """Find an order.

    It may be old.

    Args:
        number (int): The one on
            the receipt.
        fast: Skip the archive.

    Returns:
        Its state.
    """
    return {"number": number}

async def sphinx(size: Literal["S", "L"], note: Annotated[str, "For the packer."]):
    """Pack it.

    :param size: Of the box.
    :return: Nothing.
    """
    return size

def numpy(day: datetime.date):
    """Name the day.

    Parameters
    ----------
    day : date
        Any day.
    """
    return day.strftime("%A")

def helper(): ...

TOOLS, HOOKS = [google, sphinx], [helper]
'''
OPENAI = {"name": "look", "description": "Looks.", "parameters": SCHEMA}
CLASSES = f"""
class Base:
    name, description, input_schema = "", "Does it.", {SCHEMA}
    def execute(self, **arguments): ...

class Spread(Base):
    name = "spread"
    async def execute(self, text):
        return text

class Whole(Base):
    name = "whole"
    def execute(self, arguments):
        return arguments

class Made(Base):
    name = "made"
    def __init__(self, word):
        self.word = word
    def execute(self):
        return self.word

class Unmade(Made):
    name = "unmade"

made = Made("kept")
"""


async def test_a_plain_function_is_defined_by_its_signature_and_docstring(project):
    project.write("shop.py", FUNCTIONS)
    set_sources(project, "shop.py", "shop:numpy")
    bench = await project.open()
    tools = {name: tool for name, tool in bench.toolset.by_name.items() if tool.source == "project"}

    assert {name: (tool.spec.description, tool.spec.input_schema["required"]) for name, tool in tools.items()} == {
        "google": ("Find an order.\n\nIt may be old.", ["number"]),
        "sphinx": ("Pack it.", ["size", "note"]),
        "numpy": ("Name the day.", ["day"]),
    }
    assert {name: each for tool in tools.values() for name, each in tool.spec.input_schema["properties"].items()} == {
        "number": {"type": "integer", "description": "The one on the receipt."},
        "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
        "fast": {"type": "boolean", "description": "Skip the archive.", "default": False},
        "size": {"enum": ["S", "L"], "description": "Of the box."},
        "note": {"type": "string", "description": "For the packer."},
        "day": {"type": "string", "format": "date", "description": "Any day."},
    }
    assert words(await bench.call("google", {"number": 7})) == '{"number": 7}'
    assert words(await bench.call("sphinx", {"size": "L", "note": ""})) == "L"
    assert words(await bench.call("numpy", {"day": "2024-01-01"})) == "Monday"
    assert line_of(tools["sphinx"]).startswith("async def sphinx(")


@pytest.mark.parametrize(
    ("entry", "call"),
    [({"type": "function", "function": OPENAI}, "shop"), ({"type": "function", **OPENAI}, "shop:BY_NAME")],
)
async def test_openai_s_dicts_are_converted_and_call_the_function_of_their_name(project, entry, call):
    project.write("shop.py", f"TOOLS = [{entry}]\ndef look(text): return text.upper()\nBY_NAME = {{'look': look}}")
    project.write("more.json", json.dumps({"tools": [OPENAI | {"name": "listed"}]}))
    set_sources(project, ("shop:TOOLS", call), "more.json")
    bench = await project.open()

    assert bench.toolset.by_name["look"].spec == ToolSpec("look", "Looks.", SCHEMA)
    assert bench.toolset.by_name["listed"].spec.input_schema == SCHEMA
    assert words(await bench.call("look", {"text": "a"})) == "A"


async def test_a_look_alike_is_a_tool_and_one_that_cannot_be_made_is_named(project):
    project.write("shop.py", CLASSES)
    set_sources(project, "shop.py")
    bench = await project.open()

    assert [words(await bench.call(name, {"text": "a"})) for name in ("spread", "whole")] == ["a", '{"text": "a"}']
    assert words(await bench.call("made", {})) == "kept"
    assert project.alerts == ["shop.py: class Unmade needs word to be made. Put an instance in a variable"]


async def test_a_source_can_be_what_a_function_returns(project):
    project.write(
        "shop.py", "def same(x): return x\ndef build(words):\n    def look(): return words[0]\n    return [look]\n"
    )
    set_sources(project, "shop:build(words=[same('a: b')])")

    assert words(await (await project.open()).call("look", {})) == "a: b"


async def test_a_module_that_insists_on_the_withheld_key_loads_without_getting_it(project):
    project.write("shop.py", plain_module("import os\nKEY = os.environ['ANTHROPIC_API_KEY']", key="KEY"))
    set_sources(project, "shop.py")

    assert words(await (await project.open()).call("key", {})) == "placeholder-from-thinkchain-tui"


@pytest.mark.parametrize(
    "head", ["@contextlib.contextmanager\ndef", "@contextlib.asynccontextmanager\nasync def", "def"]
)
async def test_the_context_is_made_once_and_is_closed_with_its_process(project, head):
    body = "\n    open('log', 'a').write('made ')\n    yield\n    open('log', 'a').write('closed')\n"
    project.write("making.py", f"import contextlib\n{head} make():{body}")
    project.write("shop.py", plain_module(status="1"))
    set_sources(project, "shop.py", more='context = "making:make"')
    bench = await project.open()
    for _ in range(2):
        await bench.call("status", {})

    await bench.close()

    assert (project.dir / "log").read_text() == "made closed"


async def test_a_context_that_cannot_be_made_is_reported_at_its_line(project):
    project.write("shop.py", plain_module("async def make():\n    raise OSError('no database')", status="1"))
    set_sources(project, "shop.py", more='context = "shop:make"')

    assert words(await (await project.open()).call("status", {})) == "1"
    assert project.alerts == ["shop.py, line 2: OSError: no database"]
