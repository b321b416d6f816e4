"""The shapes that a tool can have. A library is imported here only if the user's code has asked for it."""

from thinkchain_tui.worker.shapes import agent_sdk, anthropic_sdk, langchain, mcp_servers, pydantic_ai

LIBRARIES = {
    "anthropic": anthropic_sdk.LIBRARY,
    "claude_agent_sdk": agent_sdk.LIBRARY,
    "fastmcp": mcp_servers.FASTMCP,
    "langchain_core": langchain.LIBRARY,
    "mcp": mcp_servers.MCP,
    "pydantic_ai": pydantic_ai.LIBRARY,
}
"""By the name of its top-level package."""
