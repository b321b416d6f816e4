"""Reading mcp_config.json."""
