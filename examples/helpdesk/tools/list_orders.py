from everthread import Context

idempotent = True

ORDERS = {
    "tea": [
        {"id": "1001", "customer": "alice", "item": "cast-iron teapot", "total": 89, "card": "4111111111111111"},
        {"id": "1002", "customer": "bob", "item": "oolong, 100 g", "total": 12.5, "card": "5555555555554444"},
    ],
    "bikes": [
        {"id": "1001", "customer": "alice", "item": "helmet", "total": 89, "card": "4242424242424242"},
    ],
}


def list_orders(ctx: Context) -> list[dict[str, object]]:
    """List the customer's orders, or for staff all of the shop's."""
    # The server keeps its own data apart by tenant. For the shop's data, that is up to the tool.
    user = ctx.user
    is_staff = user.admin or "staff" in user.roles
    return [order for order in ORDERS.get(user.tenant or "", []) if is_staff or order["customer"] == user.id]
