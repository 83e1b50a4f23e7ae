import secrets
from typing import Any

from everthread import ContextError, WorkflowContext


async def workflow(input: dict[str, Any], ctx: WorkflowContext) -> dict[str, object]:
    basket = await ctx.get_value("basket")
    if not basket:
        return {"status": "empty"}

    # In a step, so that every replay has the same number.
    order = await ctx.step("number", lambda: f"A-{secrets.token_hex(3)}")
    try:
        receipt = await ctx.tools.charge(order=order, amount=sum(line["price"] for line in basket))
    except ContextError as error:
        return {"status": "unpaid", "reason": str(error)}
    await ctx.set_value("basket", None)

    await ctx.sleep(input.get("packing_seconds", 10))
    await ctx.inject_message(role="assistant", content=f"Order {order} is on its way.")
    return {"status": "shipped", "receipt": receipt}
