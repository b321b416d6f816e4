import time
from pathlib import Path
from typing import Any

from tools.base import BaseTool, Block, diff, table

BOOKS = {"Dune": (4, "€11.50"), "Emma": (1, "€7.90"), "Middlemarch": (2, "€12.00"), "Ulysses": (0, "€14.20")}
TITLE = {
    "type": "object",
    "properties": {"title": {"type": "string", "enum": list(BOOKS), "description": "The book's title."}},
    "required": ["title"],
}
RESERVED = Path("reserved.txt")


class CheckStock(BaseTool):
    name = "check_stock"
    description = "Count the copies of a book that are in stock, and give its price."
    input_schema = TITLE
    read_only = True

    def execute(self, title: str) -> dict[str, Any]:
        for shelf in range(4):  # slow enough to see two calls overlap
            self.context.progress("Searching the shelves", shelf / 4)
            time.sleep(0.15)
        copies, price = BOOKS[title]
        return {"title": title, "copies": copies, "price": price}

    def render(self, arguments: dict[str, Any], result: Any) -> list[Block]:
        return [table(["Title", "Copies", "Price"], [list(result.values())])] if result else []


class Reserve(BaseTool):
    name = "reserve"
    description = "Reserve one copy, to be held at the counter."
    input_schema = TITLE

    def preview(self, arguments: dict[str, Any]) -> list[Block]:
        before = RESERVED.read_text() if RESERVED.exists() else ""
        return [diff(before, f"{before}{arguments['title']}\n", str(RESERVED))]

    def execute(self, title: str) -> str:
        self.context.before_write(RESERVED)
        with RESERVED.open("a") as file:
            file.write(f"{title}\n")
        return f"{title} is waiting at the counter."
