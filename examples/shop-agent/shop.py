"""The shop's orders, and the tools that reach them."""

ORDERS = {
    1041: {"item": "kettle", "paid": 40, "status": "on the van, due by 18:00"},
    1042: {"item": "lamp", "paid": 90, "status": "delivered"},
}
ORDER_ID = {"type": "integer", "description": "The number on the receipt."}
TOOLS = [
    {
        "name": "get_order",
        "description": "Find what an order holds, what was paid for it, and where it is.",
        "input_schema": {"type": "object", "properties": {"id": ORDER_ID}, "required": ["id"]},
    },
    {
        "name": "refund",
        "description": "Pay money back for a delivered order. Look the order up first.",
        "input_schema": {
            "type": "object",
            "properties": {"id": ORDER_ID, "amount": {"type": "number", "description": "In dollars."}},
            "required": ["id", "amount"],
        },
    },
]


def get_order(id: int) -> dict:
    if id not in ORDERS:
        raise ValueError(f"There is no order {id}.")
    return ORDERS[id]


def refund(id: int, amount: float) -> dict:
    order = get_order(id)
    if order["status"] != "delivered":
        raise ValueError(f"Order {id} is {order['status']}, so it cannot be refunded.")
    if not 0 < amount <= order["paid"]:
        raise ValueError(f"The amount must be above 0, and at most the {order['paid']} that was paid.")
    order.update(status="refunded", refunded=amount)
    return order
