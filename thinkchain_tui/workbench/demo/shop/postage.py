from typing import Any

from tools.base import BaseTool, Block, fields

RATES = {"Lisbon": ("€3.20", 2), "Berlin": ("€5.90", 4), "Tokyo": ("€14.00", 9)}


class Postage(BaseTool):
    name = "postage"
    description = "Quote the cost of sending books to a city, and the days that it takes."
    input_schema = {
        "type": "object",
        "properties": {"city": {"type": "string", "enum": list(RATES), "description": "Where the books go."}},
        "required": ["city"],
    }
    read_only = True

    def execute(self, city: str) -> dict[str, Any]:
        cost, days = RATES[city]
        return {"city": city, "cost": cost, "days": days}

    def render(self, arguments: dict[str, Any], result: Any) -> list[Block]:
        return (
            [fields({"Cost": result["cost"], "Days": result["days"]}, title=f"To {result['city']}")] if result else []
        )
