from claude_agent_sdk import create_sdk_mcp_server, tool
from fastmcp import FastMCP
from mcp.server import MCPServer

official, fast = MCPServer("official"), FastMCP("fast")


@official.tool()
def weigh(grams: int) -> str:
    """Weigh a parcel."""
    return f"{1000 // grams} to the kilo"


@fast.tool
def price(item: str) -> dict:
    """Give a price."""
    return {item: 3}


@tool("wrap", "Wrap a gift.", {"colour": str})
async def wrap(arguments):
    return {"content": [{"type": "text", "text": {"red": "wrapped"}[arguments["colour"]]}]}


gifts = create_sdk_mcp_server("gifts", tools=[wrap])
