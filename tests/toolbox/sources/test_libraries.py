"""Tools written for each of the six libraries, run by those libraries in the project's own environment."""

import asyncio
import base64

import pytest

from tests.support.api import call, say
from tests.support.images import picture
from tests.support.person import ScriptedPerson
from tests.support.reading import words
from tests.toolbox.sources.conftest import line_of, set_sources

STORE = f"""\
import humanize
PICTURE = "{base64.b64encode(picture()).decode()}"
def status(number):
    return f"order {{humanize.intcomma(number // (number > 0))}} is packed"
"""
MODULES = {
    "anthropic": '''
from anthropic import beta_async_tool, beta_tool
from anthropic.lib.tools import ToolError
@beta_tool(strict=True, input_examples=[{"order_id": 1}])
def anthropic_status(order_id: int) -> str:
    """Find where an order is."""
    return store.status(order_id)
@beta_async_tool
async def anthropic_picture():
    return [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": store.PICTURE}}]
@beta_tool
def anthropic_refusal():
    raise ToolError("No such order.")
''',
    "mcp": '''
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError
@contextlib.asynccontextmanager
async def lifespan(server):
    yield "from the lifespan"
    open("mcp closed", "w").close()
server = MCPServer("shop", instructions="MCP-INSTRUCTIONS", lifespan=lifespan)
@server.tool(annotations={"readOnlyHint": True})
def mcp_status(order_id: int) -> str:
    """Find where an order is."""
    return store.status(order_id)
@server.tool(name="mcp_picture")
async def picture():
    return Image(data=base64.b64decode(store.PICTURE), format="png")
@server.tool()
def mcp_refusal():
    raise ToolError("No such order.")
@server.tool()
def mcp_state(ctx: Context) -> str:
    return ctx.request_context.lifespan_context
''',
    "fastmcp": '''
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image
@contextlib.asynccontextmanager
async def lifespan(server):
    yield {"state": "from the lifespan"}
    open("fastmcp closed", "w").close()
server = FastMCP("shop", instructions="FASTMCP-INSTRUCTIONS", lifespan=lifespan)
@server.tool(annotations={"readOnlyHint": True})
def fastmcp_status(order_id: int) -> str:
    """Find where an order is."""
    return store.status(order_id)
@server.tool
async def fastmcp_picture():
    return Image(data=base64.b64decode(store.PICTURE), format="png")
@server.tool
def fastmcp_refusal():
    raise ToolError("No such order.")
@server.tool
def fastmcp_state(ctx: Context) -> str:
    return ctx.lifespan_context["state"]
part = FastMCP("part")
@part.tool
def mounted(): ...
server.mount(part, "fastmcp")
@server.tool
async def fastmcp_remember(ctx: Context):
    await ctx.set_state("name", (await ctx.elicit("Who?", str)).data)
@server.tool
async def fastmcp_recall(ctx: Context) -> str:
    return await ctx.get_state("name")
''',
    "agent": """
from claude_agent_sdk import ToolAnnotations, create_sdk_mcp_server, tool
@tool("agent_status", "Find where an order is.", {"order_id": int}, annotations=ToolAnnotations(readOnlyHint=True))
async def agent_status(arguments):
    return {"content": [{"type": "text", "text": store.status(arguments["order_id"])}]}
@tool("agent_picture", "Shows it.", {})
async def _picture(arguments):
    return {"content": [{"type": "image", "data": store.PICTURE, "mimeType": "image/png"}]}
@tool("agent_refusal", "Refuses.", {})
async def refusal(arguments):
    return {"content": [{"type": "text", "text": "No such order."}], "is_error": True}
@tool("agent_silence", "Says nothing.", {})
async def silence(arguments):
    return {}
server = create_sdk_mcp_server("shop", tools=[agent_status, _picture, refusal])
""",
    "langchain": '''
from langchain_core.tools import BaseTool, ToolException, tool
@tool(extras={"defer_loading": False})
def langchain_status(order_id: int) -> str:
    """Find where an order is."""
    return store.status(order_id)
@tool
async def langchain_picture():
    """Shows it."""
    return [{"type": "image", "base64": store.PICTURE, "mime_type": "image/png"}]
class Refusal(BaseTool):
    name: str = "langchain_refusal"
    description: str = "Refuses."
    handle_tool_error: bool = True
    def _run(self):
        raise ToolException("No such order.")
''',
    "pydantic": '''
from pydantic_ai import Agent, BinaryContent, FunctionToolset, ModelRetry, RunContext, Tool
from pydantic_ai.tools import ToolAnnotations
toolset = FunctionToolset(instructions="PYDANTIC-INSTRUCTIONS")
@toolset.tool_plain(annotations=ToolAnnotations(read_only=True))
def pydantic_status(order_id: int) -> str:
    """Find where an order is."""
    return store.status(order_id)
async def pydantic_picture():
    return BinaryContent(base64.b64decode(store.PICTURE), media_type="image/png")
picture = Tool(pydantic_picture)
class AsInVersionOne(Agent):
    def iter(self, *prompt, model=None, **options):
        assert model, "An override does not make up for the lack of a model."
        return super().iter(*prompt, model=model, **options)
agent = AsInVersionOne()
@agent.tool_plain
def pydantic_refusal():
    raise ModelRetry("No such order.")
@agent.tool
def pydantic_state(ctx: RunContext[str]) -> str:
    return ctx.deps.upper()
''',
}


@pytest.mark.timeout(600)  # the first run may build the environment, and compiles the libraries
async def test_every_library_s_tools_work_as_they_are(api, project, with_libraries):
    project.write("src/shop/__init__.py", "")
    project.write("src/shop/store.py", STORE)
    for library, source in MODULES.items():
        project.write(f"src/shop/{library}_tools.py", f"import base64, contextlib\nfrom shop import store\n{source}")
    set_sources(project, "src/shop/mcp_tools.py", *(f"shop.{library}_tools" for library in MODULES))
    api.script([call(f"{library}_status", order_id=1042) for library in MODULES], [say("Done.")])
    bench = await project.open(person=ScriptedPerson({"value": "Ana"}))

    await bench.send("go")

    assert project.alerts == []
    offered, tools = api.requests[0].tools, bench.toolset.by_name
    assert [result["content"][0]["text"] for result in api.requests[1].results] == ["order 1,042 is packed"] * 6
    for library in MODULES:
        status = offered[f"{library}_status"]
        assert status["description"] == "Find where an order is."
        assert status["input_schema"]["properties"]["order_id"]["type"] == "integer"
        assert f"def {library}_status(" in line_of(tools[f"{library}_status"])
        image, refusal = await asyncio.gather(*(bench.call(f"{library}_{name}", {}) for name in ("picture", "refusal")))
        assert [block["type"] for block in image.content] == ["image"], library
        assert refusal.is_error and "No such order." in words(refusal), library
        crash = await bench.call(f"{library}_status", {"order_id": 0})
        assert crash.is_error and "(store.py, line 4)" in words(crash) + crash.traceback, library
    assert offered["anthropic_status"]["strict"] and offered["anthropic_status"]["input_examples"] == [{"order_id": 1}]
    assert offered["langchain_status"]["defer_loading"] is False
    assert [line_of(tools[name]) for name in ("mcp_picture", "agent_picture", "langchain_refusal")] == [
        "async def picture():",
        "async def _picture(arguments):",
        "class Refusal(BaseTool):",
    ]
    readers = {name for name, tool in tools.items() if tool.read_only and tool.source == "project"}
    assert readers == {"mcp_status", "fastmcp_status", "agent_status", "pydantic_status"}
    system = str(api.requests[0].body["system"])
    assert [system.count(f"{name}-INSTRUCTIONS") for name in ("FASTMCP", "PYDANTIC", "MCP")] == [1, 1, 2]
    assert [words(await bench.call(f"{name}_state", {})) for name in ("mcp", "fastmcp")] == ["from the lifespan"] * 2
    assert 'set context = "module:function"' in words(await bench.call("pydantic_state", {}))
    assert "fastmcp_mounted" in tools and "mounted" not in tools
    await bench.call("fastmcp_remember", {})
    assert words(await bench.call("fastmcp_recall", {})) == "Ana"
    assert words(await bench.call("agent_silence", {})) == "(no output)"
    await bench.close()
    assert (project.dir / "mcp closed").exists() and (project.dir / "fastmcp closed").exists()


@pytest.mark.timeout(600)
async def test_a_decorated_function_in_the_tools_folder_runs_in_the_project_s_environment(project, with_libraries):
    project.write("src/shop/store.py", STORE)
    project.write("tools/orders.py", f"from shop import store\n{MODULES['anthropic']}")
    project.write("tools/script.py", "import anthropic\nopen('ran', 'w')\n")
    project.tool("newer", "import humanize\nreturn humanize.intcomma(1000)")
    project.tool("older", "import requests, bs4\nreturn sys.executable")
    bench = await project.open()

    assert words(await bench.call("anthropic_status", {"order_id": 7})) == "order 7 is packed"
    assert words(await bench.call("newer", {})) == "1,000"
    assert not words(older := await bench.call("older", {})).startswith(str(project.dir)) and not older.is_error
    assert not (project.dir / "ran").exists()
    assert bench.shared.toolbox.folders.without_tools == [project.dir / "tools/script.py"]


INJECTED = '''
from typing import Annotated
from langchain_core.tools import InjectedToolArg, tool
from langgraph.prebuilt import InjectedState, ToolRuntime
Shop = Annotated[str, InjectedState("shop")]
@tool
def orders(customer: Annotated[str, InjectedToolArg], shop: Shop, runtime: ToolRuntime):
    """List the customer's orders."""
    return f"{customer} in {shop}, {runtime.config['configurable']['shop']}"
@tool
def account(password: Annotated[str, InjectedToolArg]):
    """Show the account."""
'''


@pytest.mark.timeout(600)
async def test_injected_arguments_come_from_the_context_and_never_from_the_caller(project, with_libraries):
    project.write("tools/orders.py", INJECTED)
    project.write("testing.py", "def make(): return {'customer': 'Ana', 'shop': 'Lisbon'}")
    set_sources(project, more='context = "testing:make"')
    bench = await project.open()

    assert words(await bench.call("orders", {})) == "Ana in Lisbon, Lisbon"
    assert "customer is an injected argument" in words(await bench.call("orders", {"customer": "Rui"}))
    assert "password, which the project's context lacks" in words(await bench.call("account", {}))
