"""What the agent can do."""

from langchain.tools import tool


@tool
def lookup_order() -> str:
    """Find the customer's latest order."""
    return "A-1001: a teapot, for 89."


@tool
def refund(order_id: str, amount: float) -> str:
    """Pay an amount back."""
    return f"Refunded {amount:g} for order {order_id}."
