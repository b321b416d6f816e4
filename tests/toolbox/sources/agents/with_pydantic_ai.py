import asyncio
from typing import Annotated

from pydantic import Field
from pydantic_ai import Agent, FunctionToolset, ImageUrl, ModelRetry, RunContext, ToolFailed, WebSearchTool
from pydantic_ai.capabilities import NativeTool
from shop import Shop

orders = FunctionToolset()


@orders.tool
def find(ctx: RunContext[Shop], number: int) -> dict:
    """Find an order.

    Args:
        number: The one on the receipt.
    """
    return {"shop": ctx.deps.name, "number": number}


@orders.tool_plain
def erase() -> str:
    """Erase every order."""
    return "erased"


offered = orders.filtered(lambda ctx, tool: tool.name != "erase").prefixed("orders")
searching = NativeTool(WebSearchTool(max_uses=2, allowed_domains=["example.com"]))
agent = Agent("anthropic:claude-sonnet-5", deps_type=Shop, toolsets=[offered], capabilities=[searching])


def at_most_fifty(ctx, amount):
    if amount > 50:
        raise ModelRetry("Fifty is the most.")


@agent.tool_plain(args_validator=at_most_fifty)
def refund(amount: int) -> str:
    """Give money back."""
    return "refunded"


@agent.tool_plain(strict=True)
def reserve(count: Annotated[int, Field(ge=1)]) -> str:
    """Reserve some."""
    raise ToolFailed("Sold out.")


def name_the_shop(ctx, tool):
    tool.description = f"Show the front of the shop in {ctx.deps.name}."
    return tool


@agent.tool_plain(prepare=name_the_shop)
def front():
    return ["The front.", ImageUrl("https://example.com/front.png")]


@agent.tool_plain(timeout=0.01)
async def wait():
    """Wait for stock."""
    await asyncio.Event().wait()
