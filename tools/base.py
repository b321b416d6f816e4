"""The tool interface, for editors and type checkers. A running tool gets the same names from its worker."""

from thinkchain_tui.toolkit import BaseTool, Block, Context, ToolError, code, diff, fields, markdown, table, text

__all__ = ["BaseTool", "Block", "Context", "ToolError", "code", "diff", "fields", "markdown", "table", "text"]
