import shop


def lamp_is_refunded(run):
    assert shop.ORDERS[1042]["status"] == "refunded"
