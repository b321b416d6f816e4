from anthropic import beta_tool
from anthropic.lib.tools import ToolError


@beta_tool
def search(text: str):
    """Search the help pages.

    Args:
        text: What to look for.
    """
    passage = {"type": "text", "text": "Ten days."}
    return [{"type": "search_result", "source": "help/7", "title": "Returns", "content": [passage]}]


@beta_tool
def find_tool():
    """Find a tool."""
    return [{"type": "tool_reference", "tool_name": "cancel"}]


@beta_tool(defer_loading=True)
def cancel():
    """Cancel an order."""
    raise ToolError("It has left.")


TOOLS = [search, find_tool, cancel]
