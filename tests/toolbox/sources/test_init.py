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
        "script.py": SERVER + "server.run('sse')\n",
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
    assert [line.partition(". ")[0].strip() for line in report[report.index("Passed over:") + 1 :]] == [
        "script.py: importing it would run line 3",
        "tests/: tests and build output are not searched.",
        "tools/ holds 1 tool file, for which no listing is needed.",
    ]
    assert not (project.dir / "ran").exists()
    assert not await adoption.should_offer_init(project.workbench().shared)


async def test_init_adds_to_a_project_file_and_keeps_what_it_says(project):
    before = '[tool.thinkchain]\nmodel = "haiku"  # cheap\nsources = ["one:look"]\n'
    path = project.write("pyproject.toml", before)
    project.write("one.py", DECORATED)
    assert (init(project).added, path.read_text()) == ([], before)

    project.write("two.py", DECORATED.replace("look", "see"))
    init(project)

    assert path.read_text() == before.replace('"one:look"', '"one:look", "two.py"')
    assert not (project.dir / "thinkchain.toml").exists()


async def test_init_writes_nothing_where_it_finds_nothing(project):
    project.write("app.py", "import anthropic\n")

    assert not await adoption.should_offer_init(project.workbench().shared)
    with pytest.raises(UserError, match="No tools were found"):
        init(project)
    assert not (project.dir / "thinkchain.toml").exists()


LOOK = "def look(text: str): ...\n"
OPENAI = f"TOOLS = [{{'type': 'function', 'function': {{'name': 'look', 'parameters': {SCHEMA}}}}}]\n"
AGENT = "from pydantic_ai import Agent, FunctionToolset, Tool\n"
BUILT = """from fastmcp import FastMCP
def build({}):
    app = FastMCP()
    @app.tool
    def look(): ...
    return app
"""
LOW_LEVEL = """from mcp.server import Server
from mcp.types import Tool
server = Server("shop")
@server.list_tools()
def list_tools():
    return [Tool(name="look", inputSchema={})]
"""
OWN_CLASS = f"class Look:\n    def __init__(self):\n        self.input_schema = {SCHEMA}\n    def execute(self): ...\n"


@pytest.mark.parametrize(
    ("code", "source"),
    [
        (LOOK + "TOOLS = [look]", "app.py:TOOLS"),
        ("from helpers import look\nTOOLS = [look]", "app.py:TOOLS"),
        (LOOK + AGENT + "agent = Agent(tools=[look])", "app.py"),
        (LOOK + AGENT + "def chat():\n    tools = [Tool(look)]\n    Agent(tools=tools).run_sync()", "app.py:look"),
        (AGENT + "from helpers import look\nAgent(tools=[look]).run_sync()", "helpers.py:look"),
        (LOOK + AGENT + "def build():\n    return Agent(tools=[Tool(look, name='see')])", "app.py:build()"),
        (BUILT.format("name='shop'"), "app.py:build()"),
        (BUILT.format("").replace("build", "_build") + "def make():\n    return _build()", "app.py:make()"),
        (AGENT + "def build():\n    def look(): ...\n    return Agent(tools=[look])", "app.py:build()"),
        (AGENT + BUILT.format("") + "def agent():\n    return Agent(toolsets=[build()])", "app.py:build()"),
        (LOW_LEVEL, "app.py"),
        ("from agents import function_tool\n@function_tool\n" + LOOK, "app.py"),
        (OPENAI + LOOK, {"definitions": "app.py:TOOLS", "call": "app.py"}),
        (OPENAI + LOOK + "BY_NAME = {'look': look}", {"definitions": "app.py:TOOLS", "call": "app.py:BY_NAME"}),
        (OPENAI, {"definitions": "app.py:TOOLS", "call": "helpers.py"}),
        (OWN_CLASS, "app.py:Look()"),
    ],
)
def test_init_finds_tools_however_they_are_laid_out(project, code, source):
    project.write("app.py", code)
    project.write("helpers.py", LOOK)

    init(project)

    assert tomllib.loads((project.dir / "thinkchain.toml").read_text())["sources"] == [source]


def test_init_lists_the_toolsets_that_derive_from_a_project_s_own_base(project):
    project.write("base.py", AGENT + "class BaseToolset(FunctionToolset): ...\n")
    project.write("notes.py", "from base import *\nclass Notes(BaseToolset):\n    @tool\n    def look(self): ...\n")

    init(project)

    assert tomllib.loads((project.dir / "thinkchain.toml").read_text())["sources"] == ["notes.py:Notes()"]


def test_init_names_a_file_whose_syntax_it_cannot_read(project):
    project.write("server.py", SERVER + "@server.tool\ndef look(): of a later version\n")

    with pytest.raises(UserError, match=r"server\.py: .* not valid in this app's Python 3\.\d+.* add it to `sources`"):
        init(project)


def test_init_says_what_it_passed_over_and_why(project):
    project.write("a.py", DECORATED + "# RunContext")
    project.write("b.py", DECORATED)
    project.write("built.py", BUILT.format("database"))
    project.write("package.json", "")
    project.write("crew.py", DECORATED.replace("anthropic", "crewai"))
    project.write("examples/demo.py", DECORATED)
    project.write(".mcp.json", json.dumps({"mcpServers": {"docs": {"command": "npx", "args": ["docs-mcp"]}}}))

    assert [line.partition(". ")[0].strip() for line in init(project).report()] == [
        "Listed in thinkchain.toml:",
        "a.py",
        "Passed over:",
        "docs in .mcp.json: it runs no code of this project",
        "package.json: it cannot be read as JSON: Expecting value: line 1 column 1 (char 0).",
        "b.py: a.py also has a tool named look.",
        "built.py:build: it takes arguments",
        "crew.py: it seems to make tools, but imports none of the libraries that are supported.",
        "examples under examples/: the project has tools of its own.",
        "Some tools take a context",
    ]


LATER = SERVER + "def main():\n    server.add_tool(print)\n    server.run()\n"
NODE = {"name": "@shop/mcp", "bin": "./dist/index.js", "dependencies": {"@modelcontextprotocol/sdk": "1"}}
CLIENT = {"command": "python", "args": ["serve.py"], "env": {"SHOP_TOKEN": "hunter2", "LEVEL": "info"}}


@pytest.mark.parametrize(
    ("files", "servers"),
    [
        (
            {"pyproject.toml": "[project.scripts]\nshop-mcp = 'shop.cli:main'", "src/shop/cli.py": LATER},
            {"shop-mcp": {"command": "uv", "args": ["run", "shop-mcp"], "prefix": False}},
        ),
        (
            {"package.json": json.dumps(NODE), "README.md": '"args": ["@shop/mcp@latest", "--transport", "stdio"]'},
            {"mcp": {"command": "node", "args": ["dist/index.js", "--transport", "stdio"], "prefix": False}},
        ),
        (
            {"serve.py": SERVER + "server.run()"},
            {"serve": {"command": "python3", "args": ["serve.py"], "prefix": False}},
        ),
        (
            {"shop/__init__.py": BUILT.format("path"), "shop/__main__.py": "from shop import build\nbuild('.').run()"},
            {
                "shop": {
                    "command": "python3",
                    "args": ["-m", "shop.__main__"],
                    "env": {"PYTHONPATH": "."},
                    "prefix": False,
                }
            },
        ),
        (
            {"package.json": json.dumps(NODE | {"scripts": {"build": "tsc"}})},
            {"mcp": {"command": "node", "args": ["dist/index.js"], "build": "npm run build", "prefix": False}},
        ),
        (
            {".mcp.json": json.dumps({"mcpServers": {"shop": CLIENT}}), "serve.py": SERVER},
            {"shop": CLIENT | {"env": {"SHOP_TOKEN": "${SHOP_TOKEN}", "LEVEL": "info"}}},
        ),
    ],
)
def test_init_lists_a_project_that_is_itself_a_server(project, files, servers):
    for name, content in files.items():
        project.write(name, content)

    for _ in range(2):
        assert not init(project).added
        assert json.loads((project.dir / "mcp_config.json").read_text()) == {"mcpServers": servers}


@pytest.mark.parametrize(
    "more",
    [
        {"env": {"DATABASE_URL": "postgres://shop:pw-81f3c0de@db/shop"}},
        {"args": ["serve.py", "--api-key", "pw-81f3c0de"]},
        {"args": ["serve.py", "postgres://shop:pw-81f3c0de@db/shop"]},
    ],
)
def test_init_copies_no_secret_from_another_client_s_file(project, more):
    project.write("serve.py", SERVER)
    project.write(".mcp.json", json.dumps({"mcpServers": {"shop": CLIENT | more}}))

    said = "\n".join(init(project).report())

    written = [path.read_text() for path in project.dir.glob("[!.]*.*")]
    assert " in .env" in said and "pw-81f3c0de" not in str([said, *written])


def test_init_is_content_when_the_tools_folder_holds_the_tools(project):
    project.tool("mine", "pass")

    done = project.invoke("init")

    assert done.returncode == 0 and "tools/ holds 1 tool file" in done.stdout
