from agents import Agent, RunContextWrapper, ToolGuardrailFunctionOutput, function_tool, tool_input_guardrail
from shop import Shop


@function_tool
def stock(wrapper: RunContextWrapper[Shop], item: str) -> dict:
    """Count what is left.

    Args:
        item: Its name.
    """
    return {"shop": wrapper.context.name, item: 12}


@tool_input_guardrail
def never(data):
    return ToolGuardrailFunctionOutput.reject_content("Not on a Sunday.")


@function_tool(tool_input_guardrails=[never])
def restock() -> str:
    """Order more."""
    return "ordered"


@function_tool
def audit() -> str:
    """Check the books."""
    raise KeyError("books")


@function_tool(is_enabled=lambda wrapper, agent: wrapper.context.name == "Porto")
def close() -> str:
    """Close the shop."""
    return "closed"


agent = Agent(name="shop", tools=[stock, restock, audit, close])
