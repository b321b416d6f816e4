"""The shapes that a tool can have. A library is imported here only if the user's code has asked for it."""

from thinkchain_tui.worker.shapes import agent_sdk, anthropic_sdk, langchain, mcp_servers, openai_agents, pydantic_ai

LIBRARIES = {
    "pydantic_ai": pydantic_ai.LIBRARY,
    "agents": openai_agents.LIBRARY,
    "langchain": langchain.LIBRARY,
    "langchain_core": langchain.LIBRARY,
    "langgraph": langchain.LIBRARY,
    "claude_agent_sdk": agent_sdk.LIBRARY,
    "fastmcp": mcp_servers.FASTMCP,
    "mcp": mcp_servers.MCP,
    "anthropic": anthropic_sdk.LIBRARY,
}
"""By the name of its top-level package. A library comes before those that it is built on."""


def library_of(kind: type) -> str | None:
    """The package that the class, or one of its bases, comes from."""
    packages = (str(each.__module__).partition(".")[0] for each in kind.__mro__)
    return next((package for package in packages if package in LIBRARIES), None)
