from langchain.agents import create_agent
from langchain.messages import ToolMessage
from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.tools import ToolException
from langgraph.types import Command
from shop import Shop


@tool(parse_docstring=True)
def track(number: int, runtime: ToolRuntime[Shop]) -> dict:
    """Track a parcel.

    Args:
        number: The one on the label.
    """
    return {"shop": runtime.context.name, "number": number}


@tool(extras={"provider_tool_definition": {"type": "memory_20250818", "name": "memory"}})
def memory(command: str, path: str) -> str:
    """Keep notes."""
    return "kept"


@tool
def note(runtime: ToolRuntime) -> Command:
    """Note the visit."""
    return Command(update={"messages": [ToolMessage("noted", tool_call_id=runtime.tool_call_id)]})


class _Fetch(BaseTool):
    description: str = "Fetch a page."
    handle_tool_error: bool = True

    def _run(self, url: str):
        raise NotImplementedError

    async def _arun(self, url: str):
        raise ToolException(f"{url} is gone.")


class FetchPage(_Fetch):
    name: str = "fetch_page"


def hours(day: str) -> list:
    """Give the opening hours."""
    return [9, 17]


agent = create_agent("anthropic:claude-sonnet-5", tools=[track, memory, note, FetchPage(), hours], context_schema=Shop)
