"""Our tools, offered as an MCP server."""
