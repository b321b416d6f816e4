"""Our tools and their results in the form that an MCP client takes."""

from mcp import types

from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.toolbox.mcp.contents import item_of, structured_content
from thinkchain_tui.toolbox.mcp.internals import fits_protocol
from thinkchain_tui.toolbox.tool import Tool

TOO_LARGE = "The tool ran, but its structured content was too large to pass on."


def listed(tool: Tool, protocol: str) -> Json:
    """Gives an item of `tools/list`, without any field that this protocol refuses, which would cost the whole list."""
    item: Json = {"name": tool.name, "description": tool.spec.description, "inputSchema": tool.spec.input_schema}
    hints = {
        name: value
        for name, value in tool.annotations.items()
        if fits_protocol(item | {"annotations": {name: value}}, protocol)
    }
    item["annotations"] = hints | {"readOnlyHint": tool.read_only}
    with_output = item | {"outputSchema": tool.output_schema}
    return with_output if tool.output_schema is not None and fits_protocol(with_output, protocol) else item


def answer(result: Result, *, takes_any_json: bool) -> types.CallToolResult:
    """Gives the result of `tools/call`. On the older protocols, structured content must be an object."""
    sent: Json = {"content": [item_of(block) for block in result.content], "isError": result.is_error}
    if result.structured or result.is_structured:
        structured = structured_content(result)
        if structured is None:
            sent = {"content": [*sent["content"], text_block(TOO_LARGE)], "isError": True}
        elif takes_any_json or isinstance(structured, dict):
            sent["structuredContent"] = structured
    return types.CallToolResult.model_validate(sent)
