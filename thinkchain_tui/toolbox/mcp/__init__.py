"""MCP both ways: servers' tools in the registry, and the registry as a server."""
