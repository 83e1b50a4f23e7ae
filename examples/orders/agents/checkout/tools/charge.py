from everthread import Context


# Not marked `idempotent`, so no crash can make it charge twice.
def charge(order: str, amount: float, ctx: Context) -> dict[str, object]:
    """Take the payment for an order."""
    return {"order": order, "amount": amount, "approved_by": ctx.approved_by}
