from typing import Any

from tools.base import BaseTool, Block, ToolError, fields

PARCELS = {
    1041: {"status": "delivered", "place": "Porto", "due": "yesterday"},
    1042: {"status": "on the van", "place": "Lisbon", "due": "today by 18:00"},
}


class Lookup(BaseTool):
    name = "lookup"
    # Too vague to be chosen. Say what it is for, save, and retry the step.
    description = "Gets a record."
    input_schema = {
        "type": "object",
        "properties": {"id": {"type": "integer", "description": "Such as 1041."}},
        "required": ["id"],
    }
    read_only = True

    def execute(self, id: int) -> dict[str, str]:
        if id not in PARCELS:
            raise ToolError(f"There is no order {id}.")
        return PARCELS[id]

    def render(self, arguments: dict[str, Any], result: Any) -> list[Block]:
        return [fields(result, title=f"Order {arguments['id']}")] if result else []
