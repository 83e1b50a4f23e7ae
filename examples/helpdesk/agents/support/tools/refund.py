from everthread import Context


# Not marked `idempotent`, so no crash can make it pay twice.
def refund(order_id: str, amount: float, ctx: Context) -> dict[str, object]:
    """Refund an order."""
    return {"shop": ctx.user.tenant, "refunded": order_id, "amount": amount, "approved_by": ctx.approved_by}
