"""Proved descriptions are written where their texts stand, and nothing else changes."""

import asyncio
import json
import os
import re
import sys

import pytest

from tests.lab.improve.test_improve import rewrite, script, tasks
from tests.support import libraries
from tests.support.commands import perform
from tests.support.disk import full_disk
from tests.support.person import ScriptedPerson
from tests.support.shop import Shop
from tests.toolbox.sources.conftest import set_sources
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.suites import read_suite
from thinkchain_tui.lab.improve.applying.apply import apply_changes
from thinkchain_tui.lab.improve.changes import Change, Changes
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.toolbox.user_prompts import Verdict
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

AWKWARD = 'Tracks "C:\\new" or {id}.\nIt\'s """safe""", \'\'\'so\'\'\' \x1b € ✓"'
LONG = " ".join(["Finds where a parcel is, and when it will come."] * 6)
SHOP = """\
# Café
SAME = "Gets a record."
OWN = (
    "Gives money"
    " back."
)
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer", "description": "An id."}}}
TOOLS = [
    {"name": "get_order", "description": SAME, "input_schema": SCHEMA},  # stays
    {"name": "get_user", "description": SAME, "input_schema": SCHEMA},
    {"name": "refund", 'description': OWN, "input_schema": {"type": "object", "properties": {"sum": {}}}},
    {"name": "count", "description": f"Counts to {1 + 1}.", "input_schema": SCHEMA},
    {"name": "ping", "description": 'Pings.', "input_schema": SCHEMA},
]
"""
TABLES = """\
TEXTS = {1: "One.", 2: "Two."}
TOOLS += [dict(name="first", description=TEXTS[1], input_schema=SCHEMA), {**TOOLS[0], "name": TEXTS[2][:3]}]
TOOLS += [dict(name=name, description=text, input_schema=SCHEMA) for name, text in [("third", "Three.")]]
"""
STDIO_SERVER = '''\
from mcp.server import MCPServer
server = MCPServer("s")
@server.tool()
def find(id: int):
    """Old."""
server.run()
'''
SUITE = '# Mine\n[[task]]\nid = "a"\nprompt = "Hello."\ncalls = []'


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


@pytest.fixture
def shop(project):
    set_sources(project, "shop.py")
    return project.write("shop.py", SHOP)


async def applied(bench, texts, searched=None, suite=None):
    searched, variant = searched or bench.toolset.by_name, Variant(descriptions=texts)
    changes = [Change(searched[name].spec, variant.redefine(searched[name].spec)) for name in sorted(variant.redefined)]
    return await apply_changes(bench, Changes(tuple(changes)), searched, suite)


async def written(bench, texts):
    before = {name: Variant(descriptions=texts).redefine(tool.spec) for name, tool in bench.toolset.by_name.items()}
    result = await applied(bench, texts)
    assert result.is_written, plain_text(result.blocks)
    assert {name: tool.spec for name, tool in (await bench.tools.current()).by_name.items()} == before


@pytest.mark.parametrize(
    ("head", "encoding", "end"),
    [("", "utf-8-sig", "\r\n"), ("# coding: latin-1\n", "latin-1", "\n"), ("", "utf-8", "\r")],
)
async def test_every_other_byte_stays_and_undo_restores_the_rest(project, shop, head, encoding, end):
    def stored(text):
        return (head + text).replace("\n", end).encode(encoding, "backslashreplace")

    shop.write_bytes(stored(SHOP))
    bench = await project.open()
    await written(bench, {"ping": "It's né ✓."})
    assert shop.read_bytes() == stored(SHOP.replace("'Pings.'", "'It\\'s né ✓.'"))
    await written(bench, {"ping": AWKWARD, "refund": LONG})
    await perform(bench, "undo")
    await perform(bench, "undo")
    assert shop.read_bytes() == stored(SHOP)


async def test_a_shared_text_changes_for_one_tool_and_a_constant_of_its_own_in_place(project, shop):
    await written(
        await project.open(), {"get_order": "New.", "get_order.id": "Its.", "refund": LONG, "refund.sum": "Cents."}
    )
    text = shop.read_text()
    assert 'SAME = "Gets a record."' in text and "'description': OWN" in text and '{"description": "Cents."}' in text
    assert max(len(line) for line in text.splitlines() if "parcel" in line) <= 100


async def test_a_table_of_texts_is_edited_where_it_stands(project, shop):
    shop.write_text(source := SHOP + TABLES)
    await written(await project.open(), {"first": "New.", "third": "Newer."})
    assert shop.read_text() == source.replace("One.", "New.").replace("Three.", "Newer.")


async def test_a_class_attribute_and_a_json_file(project):
    set_sources(project, "tools.json")
    path = project.tool("echo", "return 1")
    entry = {
        "name": "find",
        "inputSchema": {"type": "object", "properties": {"a": {"type": "string"}}},
        "x": [True, None],
    }
    listed = json.dumps(
        {"tools": [entry | {"name": "other", "description": "Same/"}, entry | {"description": "Same/"}]}, indent=2
    )
    data = project.write("tools.json", f"\n {listed}".replace("/", "\\/").replace("\n", "\r\n").encode("utf-16"))
    source, before = path.read_text(), data.read_bytes().decode("utf-16")
    await written(await project.open(), {"echo": "Echoes.", "echo.text": "What.", "find": AWKWARD, "find.a": "A."})
    assert path.read_text() == source.replace("A tool under test.", "Echoes.").replace("Any text.", "What.")
    after = data.read_bytes().decode("utf-16")
    assert (
        after.startswith(before[: before.index('"find"')])
        and '"string",\r\n            "description": "A."\r\n' in after
    )


@pytest.mark.parametrize(
    "stored", [SUITE.encode(), SUITE.replace("\n", "\r\n").encode("utf-16")], ids=["plain", "windows"]
)
async def test_a_computed_text_is_shown_to_paste_and_offered_as_a_variant(project, shop, stored):
    suite, person = project.write("evals/a.toml", stored), ScriptedPerson(Verdict(True))
    bench, texts = await project.open(yes=False, person=person), {"count": AWKWARD, "ping": "New.", "ping.id": "Its."}
    result = await applied(bench, texts, suite=suite)
    assert not result.is_written and shop.read_text() == SHOP and "count is computed" in plain_text(result.blocks)
    assert AWKWARD in [block["text"] for block in result.blocks]
    assert suite.read_bytes().startswith(stored) and read_suite(bench.shared, suite).variants[1].descriptions == texts
    assert "already, as the variant improved" in plain_text((await applied(bench, texts, suite=suite)).blocks)
    await bench.undo()
    assert suite.read_bytes() == stored


def test_the_command_applies_a_proved_gain_and_says_how_to_undo_it(api, project):
    (store := Shop(project)).write(tasks())
    script(api, rewrite("Tracks a parcel."))
    before = (path := project.dir / "shop.py").read_text()
    done = project.invoke("improve", str(store.path), "--tool=get_order", "--apply", "--json", "--trust", "--yes")
    assert json.loads(done.stdout)["applied"] and path.read_text() == before.replace(
        "Gets a record.", "Tracks a parcel."
    )

    async def undo(conversation_id):
        async with Workbench(project.paths, Launch(resume=conversation_id)) as bench:
            await perform(bench, "undo")

    asyncio.run(undo(re.search(r"--resume (\S+)` and then /undo", done.stderr)[1]))
    assert path.read_text() == before


@pytest.mark.parametrize("cause", ["saved meanwhile", "computed"])
def test_the_advice_after_a_refusal_works(api, project, cause):
    (store := Shop(project)).write(tasks())
    source = (path := project.dir / "shop.py").read_text()
    script(api, *[rewrite("Tracks a parcel.")] * 2)
    answer = api.otherwise

    def answer_and_save(request):
        if not request.tools:
            project.write("shop.py", f"{source}# Saved meanwhile.\n")
        return answer(request)

    if cause == "computed":
        project.write("shop.py", source.replace('"Gets a record."', '"GETS A RECORD.".capitalize()'))
    else:
        api.otherwise = answer_and_save
    command = ("improve", str(store.path), "--tool=get_order", "--rounds=1", "--apply", "--trust", "--yes")
    advice = project.invoke(*command).stdout.splitlines()[-1]

    if cause == "computed":
        assert "add --continue --save-variant" in advice
        project.invoke(*command, "--continue", "--save-variant")
        assert "[variant.improved" in store.path.read_text()
    else:
        assert "without --continue" in advice
        project.invoke(*command)
        assert "Tracks a parcel." in path.read_text()


async def test_the_way_back_is_on_disk_before_the_source_changes(project, shop):
    bench = await project.open()
    applying = asyncio.create_task(applied(bench, {"ping": "New."}))
    while shop.read_text() == SHOP and not applying.done():
        await asyncio.sleep(0)
    assert not applying.done() and '"edit"' in bench.conversation.journal.path.read_text()
    assert (await applying).is_written


async def test_a_failed_write_leaves_a_file_with_a_hard_link_whole(project, shop):
    os.link(shop, twin := project.home / "twin.py")
    bench = await project.open()
    await written(bench, {"ping": "New."})
    after = shop.read_text()

    with full_disk(), pytest.raises(UserError, match=r"Cannot write .*shop.py.* /undo restores the rest"):
        await bench.undo()

    assert shop.read_text() == after
    await bench.undo()
    assert twin.read_text() == SHOP


async def test_nothing_is_written_unless_the_diff_is_approved(project, shop):
    bench = await project.open(yes=False, person=(person := ScriptedPerson()))
    assert not (await applied(bench, {"ping": "New."})).is_written and shop.read_text() == SHOP
    assert '+    {"name": "ping", "description": \'New.\'' in person.asked[0].details[0]["text"]


async def test_a_file_that_was_saved_during_the_search_or_the_question_is_left(project, shop):
    class Busy(ScriptedPerson):
        async def approve(self, question):
            project.write("shop.py", SHOP + "# later\n")
            return Verdict(True)

    bench = await project.open(yes=False, person=Busy())
    searched = bench.toolset.by_name
    for reason in ("has changed meanwhile", "has changed since the search began"):
        assert reason in plain_text((await applied(bench, {"ping": "New."}, searched)).blocks)
        assert shop.read_text() == SHOP + "# later\n"


async def test_a_text_that_another_tool_is_made_from_is_left(project, shop):
    shop.write_text(source := SHOP + 'TOOLS.append(TOOLS[-1] | {"name": "pong"})\n')
    result = await applied(await project.open(), {"ping": "New."})
    assert "would also change pong" in plain_text(result.blocks) and shop.read_text() == source


async def test_a_file_is_put_back_if_it_changes_a_tool_that_loads_apart(project):
    set_sources(project)
    project.write("tools/_words.py", words := 'TEXT = "Old."\n')
    for name, text in (("one", "TEXT"), ("two", "vars(_words)['TE' + 'XT']")):
        path = project.tool(name, "return 1")
        path.write_text(
            "from tools import _words\nfrom tools._words import TEXT\n"
            + path.read_text().replace("'A tool under test.'", text)
        )
    bench = await project.open()
    result = await applied(bench, {"one": "New."})
    assert "two did not load as proved" in plain_text(result.blocks) and not result.paths
    assert (project.dir / "tools/_words.py").read_text() == words
    with pytest.raises(UserError, match="no file changes to undo"):
        await bench.undo()
    assert not bench.conversation.history.messages


async def test_the_project_s_own_python_server(project):
    path = project.write("server/main.py", STDIO_SERVER)
    set_sources(project)
    project.write(
        "mcp_config.json", json.dumps({"mcpServers": {"s": {"command": sys.executable, "args": [str(path)]}}})
    )
    bench = await project.open()
    (name,) = (name for name in bench.toolset.by_name if name.endswith("find"))
    await written(bench, {name: "New.\nAnd more.", f"{name}.id": "Its."})
    assert '@server.tool(description="New.\\nAnd more.")' in path.read_text()


LIBRARIES = '''\
from anthropic import beta_tool
from claude_agent_sdk import tool as agent_tool
from langchain_core.tools import tool
from pydantic import BaseModel, Field
from pydantic_ai import Tool

@beta_tool
def google(id: int, rush: bool):
    """Gets a record.

    Args:
        id (int): An id,
            at length.

    Returns:
        Google's result.
    """

@beta_tool
def sphinx(id: int, rush: bool):
    r"""Gets a record.

    :param id: An id.
    :returns: Sphinx's \\d result.
    """

def numpy(id: int, rush: bool):
    """Gets a record.

    Parameters
    ----------
    id : int
        An id.
    """
numpy_tool = Tool(numpy)

@beta_tool
def bare(id: int, rush: bool):  # a comment
    return id

@agent_tool("agent", "Gets a record.", {"id": int, "rush": bool})
async def _handler(arguments): ...
TOOLS = [_handler]

class Input(BaseModel):
    id: int = Field(description="An id.")
    rush: bool = Field(False)

@tool("chain", args_schema=Input)
def chained(id, rush):
    """Gets a record."""
'''
SERVERS = '''\
from typing import Annotated
from fastmcp import FastMCP
from mcp.server import MCPServer
slow, fast = MCPServer("slow"), FastMCP("fast")

@slow.tool()
def whole(id: int, rush: bool = False):
    """Gets a record.

    Returns:
        MCP's result.
    """

@fast.tool
def annotated(id: Annotated[int, "An id."], rush: bool):
    """Gets a record."""
'''


@pytest.mark.timeout(600)
async def test_the_libraries_shapes(project):
    (project.dir / ".venv").symlink_to(libraries.environment())
    set_sources(project, "shapes.py", "servers.py")
    shapes, servers = project.write("shapes.py", LIBRARIES), project.write("servers.py", SERVERS)
    bench = await project.open()
    names = ["google", "sphinx", "numpy", "bare", "agent", "chain", "whole", "annotated"]
    await written(bench, {name + key: f"New \\ {name}{key}" for name in names for key in ("", ".id", ".rush")})
    text = shapes.read_text() + servers.read_text()
    for kept in ("Google's result.", "Sphinx's \\\\d result.", "MCP's result.", "# a comment"):
        assert kept in text
    for entry in ("id (int): New", "    rush: New \\\\ google", ":param rush: New", "id : int\n        New"):
        assert entry in text
    await written(bench, dict.fromkeys(["google", "google.id", "numpy", "chain", "whole", "annotated"], AWKWARD))


@pytest.mark.parametrize("broken", ["(", 'description = "Old."\n('])
async def test_a_file_that_has_broken_is_left_as_it_is(project, broken):
    path = project.tool("mine", "return 1", "Old.")
    bench = await project.open()
    path.write_text(broken)
    assert (await bench.tools.current()).by_name["mine"].stale

    result = await applied(bench, {"mine": "New."})

    assert path.read_text() == broken
    assert not result.is_written and "has changed since the search began" in plain_text(result.blocks)


async def test_examples_are_added_or_replaced_in_a_class_and_in_json(project):
    schema = {"type": "object", "properties": {"at": {}}}
    project.tool("one", "return ''", input_schema=schema)
    project.tool("two", "return ''", input_schema=schema, input_examples=[{"at": "old"}])
    project.write("tools.json", json.dumps([{"name": "three", "description": "Three.", "input_schema": schema}]))
    set_sources(project, "tools.json")
    bench, examples = await project.open(), [{"at": [None, True, 1.5, AWKWARD]}, {}]
    tools, names = bench.toolset.by_name, ("one", "two", "three")
    variant = Variant(extras={name: {"input_examples": examples} for name in names})
    changes = Changes(tuple(Change(tools[name].spec, variant.redefine(tools[name].spec)) for name in names))

    result = await apply_changes(bench, changes, tools)

    assert result.is_written, plain_text(result.blocks)
    assert all(bench.toolset.by_name[name].spec.extras["input_examples"] == examples for name in names)
