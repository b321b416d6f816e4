import re
import warnings
from pathlib import Path

from mcp import Client, types
from mcp.server import Server

from thinkchain_tui.toolbox.mcp import internals


def test_no_other_module_imports_what_the_sdk_keeps_to_itself():
    private = re.compile(r"^\s*(from|import) mcp(\.shared|[\w.]*\._|\.types(\.| import .*)methods)", re.MULTILINE)
    sources = Path(internals.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if private.search(path.read_text())] == ["internals.py"]


async def test_the_middleware_and_the_log_level_work_with_the_installed_sdk():
    async def list_tools(context, params):
        return types.ListToolsResult(tools=[types.Tool(name="fine", input_schema={"type": "object"})])

    async def set_level(context, params):
        levels.append(params.level)
        return types.EmptyResult()

    async def add_an_odd_tool(message, call_next):
        result = await call_next(message)
        return result | {"tools": [*result["tools"], {"name": 7}]} if "tools" in result else result

    levels = []
    with warnings.catch_warnings(action="ignore"):
        server = Server("s", on_list_tools=list_tools, on_set_logging_level=set_level)
    async with Client(server, mode="legacy", middleware=[internals.keep_every_tool, add_an_odd_tool]) as client:
        page = (await client.list_tools()).model_dump(by_alias=True)
        await internals.set_log_level(client, "debug")
    assert [tool["name"] for tool in page["tools"]] == ["fine"]
    assert [tool["name"] for tool in internals.tools_as_sent(page)] == ["fine", 7] and levels == ["debug"]
