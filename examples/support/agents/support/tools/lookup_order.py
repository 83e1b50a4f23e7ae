# Looking up changes nothing, so a call that a crash cut short may run again.
idempotent = True

ORDERS = {
    "A-1001": {"item": "cast-iron teapot", "total": 89.0, "status": "shipped"},
    "A-1002": {"item": "oolong, 100 g", "total": 12.5, "status": "delivered"},
}


def lookup_order(order_id: str) -> dict[str, object]:
    """Find an order by its id.

    Args:
        order_id: Such as A-1001.
    """
    order = ORDERS.get(order_id.strip().upper())
    if order is None:
        raise LookupError(f"there is no order {order_id}")
    return {"id": order_id, **order}
