import json
import tomllib

import pytest

from tests.toolbox.sources.conftest import SCHEMA, plain_module
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench import adoption

DECORATED = "open('ran', 'w')\nfrom anthropic import beta_tool\n@beta_tool\ndef look(): ...\n"
SERVER = "from fastmcp import FastMCP\nserver = FastMCP('shop')\n"


def init(project):
    return adoption.init(project.dir, project.workbench().shared.preferences.project.file)


async def test_init_lists_every_shape_and_runs_nothing(project):
    files = {
        'src/shop/odd "name".py': DECORATED,
        "src/shop/server.py": SERVER + "if __name__ == '__main__':\n    server.run()\n",
        "src/shop/billing.py": "from .server import server\n@server.tool\ndef bill(): ...\n",
        "src/shop/raw.py": plain_module(raw="1"),
        "src/shop/hardware.py": "class Tool: ...\nhammer = Tool()\n",
        "script.py": SERVER + "server.run()\n",
        "vendor/more.json": json.dumps([{"name": "vendored", "input_schema": SCHEMA}]),
        "vendor/dump.json": json.dumps([{"name": "look", "input_schema": SCHEMA}]),
        "env/pyvenv.cfg": "",
    } | dict.fromkeys(("env/lib/x.py", ".hidden/x.py", "tests/x.py", "test_x.py", "tools/x.py"), DECORATED)
    for name, content in files.items():
        project.write(name, content)
    assert await adoption.should_offer_init(project.workbench(trust=False).shared)

    report = init(project).report()

    assert tomllib.loads((project.dir / "thinkchain.toml").read_text())["sources"] == [
        "src/shop/billing.py",
        'src/shop/odd "name".py',
        {"definitions": "src/shop/raw.py:TOOLS", "call": "src/shop/raw.py:run"},
        "src/shop/server.py",
        "vendor/more.json",
    ]
    assert report[-1].startswith("script.py has tools, but was left out: importing it would run line 3.")
    assert not (project.dir / "ran").exists()
    assert not await adoption.should_offer_init(project.workbench().shared)


async def test_init_adds_to_a_project_file_and_keeps_what_it_says(project):
    before = '[tool.thinkchain]\nmodel = "haiku"  # cheap\nsources = ["one:look"]\n'
    path = project.write("pyproject.toml", before)
    project.write("one.py", DECORATED)
    assert (init(project).added, path.read_text()) == ([], before)

    project.write("two.py", DECORATED)
    init(project)

    assert path.read_text() == before.replace('"one:look"', '"one:look", "two.py"')
    assert not (project.dir / "thinkchain.toml").exists()


async def test_init_writes_nothing_where_it_finds_nothing(project):
    project.write("app.py", "import anthropic\n")

    assert not await adoption.should_offer_init(project.workbench().shared)
    with pytest.raises(UserError, match="No tools were found"):
        init(project)
    assert not (project.dir / "thinkchain.toml").exists()
