"""The returns desk's two tools. Neither knows the policy: applying it is the model's job."""

import json
from pathlib import Path

from tools.base import BaseTool, ToolError, fields

ORDERS = Path("orders.json")
LEDGER = Path("refunds.jsonl")
ORDER_ID = {"type": "string", "description": "The order's number, such as 1001."}


def find(order_id):
    orders = json.loads(ORDERS.read_text())
    if order_id not in orders:
        raise ToolError(f"There is no order {order_id}.")
    return orders[order_id]


class LookUpOrder(BaseTool):
    name = "look_up_order"
    description = "Get an order's customer, delivery, payment, items and earlier refunds."
    input_schema = {"type": "object", "properties": {"order_id": ORDER_ID}, "required": ["order_id"]}
    read_only = True

    def execute(self, order_id):
        refunds = map(json.loads, LEDGER.read_text().splitlines()) if LEDGER.exists() else []
        return find(order_id) | {"refunds": [refund for refund in refunds if refund["order_id"] == order_id]}


class Refund(BaseTool):
    name = "refund"
    description = "Pay money back to a customer. It does not check the returns policy."
    input_schema = {
        "type": "object",
        "properties": {
            "order_id": ORDER_ID,
            "amount": {"type": "number", "exclusiveMinimum": 0, "description": "In dollars."},
            "method": {"type": "string", "enum": ["card", "store credit"], "description": "Where the money goes."},
        },
        "required": ["order_id", "amount", "method"],
    }

    def execute(self, order_id, amount, method):
        find(order_id)
        self.context.before_write(LEDGER)
        with LEDGER.open("a") as ledger:
            print(json.dumps({"order_id": order_id, "amount": amount, "method": method}), file=ledger)
        return f"Refunded ${amount:.2f} to {method}."

    def preview(self, arguments):
        amount = f"${arguments['amount']:.2f}"
        return [fields({"Order": arguments["order_id"], "Amount": amount, "To": arguments["method"]}, title="Refund")]
