"""Web search through DuckDuckGo."""

from dataclasses import dataclass
from typing import Any

from tools.base import BaseTool, Block, ToolError, table, text

ENDPOINT = "https://html.duckduckgo.com/html/"


@dataclass(frozen=True)
class Results:
    hits: list[dict[str, str]]

    def __str__(self) -> str:
        return "\n\n".join(f"{n}. {hit['title']}\n{hit['href']}\n{hit['body']}" for n, hit in enumerate(self.hits, 1))


class DuckDuckGo(BaseTool):
    name = "duckduckgotool"
    description = "Search the web with DuckDuckGo. Returns a title, URL and snippet for each result, not the pages."
    input_schema = {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "What to search for."},
            "num_results": {
                "type": "integer",
                "minimum": 1,
                "default": 8,
                "description": "The most results to return. One search finds about ten.",
            },
        },
        "required": ["query"],
    }
    category = "web"
    read_only = True
    timeout = 45

    def execute(self, query: str, num_results: int = 8) -> Results:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException, TimeoutException

        if not query.strip():
            raise ToolError("Give something to search for.")
        self.context.before_fetch(ENDPOINT)
        try:  # left to choose, ddgs would send the query to other engines too
            return Results(DDGS(timeout=15).text(query, max_results=int(num_results), backend="duckduckgo"))
        except TimeoutException:
            raise ToolError("DuckDuckGo took too long to answer.") from None
        except DDGSException as error:
            if "No results found" in str(error):
                raise ToolError(
                    "No results. Either nothing matches or DuckDuckGo is throttling requests: the two look the same. "
                    "Try other words, or try again later."
                ) from None
            raise ToolError(f"The search failed: {error}") from None

    def render(self, arguments: dict[str, Any], result: Results | None) -> list[Block]:
        if result is None:
            return [text("Searching DuckDuckGo…")]
        return [table(["Title", "URL"], [(hit["title"], hit["href"]) for hit in result.hits])]
