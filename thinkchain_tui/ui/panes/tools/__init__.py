"""The tool browser."""
