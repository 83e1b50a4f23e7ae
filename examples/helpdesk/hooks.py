import json
import re
from typing import Any

from everthread import AfterTool, BeforeModel, BeforeTool, Context, Event, ModelRequest, ToolCall

CARD_NUMBER = re.compile(r"\b\d{4}(?:[ -]?\d{4}){3}\b")
MAX_REFUND = 500


def before_model(request: ModelRequest, ctx: Context) -> BeforeModel:
    """Hide from the model any card number that a customer types."""
    return {"messages": [{"role": it["role"], "content": hide_cards(it["content"])} for it in request["messages"]]}


def before_tool(call: ToolCall, ctx: Context) -> BeforeTool | None:
    """Refuse a refund that is too large, also if an approver has raised it."""
    if call["name"] == "refund" and call["args"]["amount"] > MAX_REFUND:
        return {"deny": f"A refund may be {MAX_REFUND} at most."}
    return None


def after_tool(call: ToolCall, result: Any, ctx: Context) -> AfterTool | None:
    """Keep the card numbers in the shop's records out of the thread."""
    if call["name"] == "list_orders" and not call.get("failed"):
        return {"result": [{**order, "card": hide_cards(order["card"])} for order in result]}
    return None


async def on_event(event: Event, ctx: Context) -> None:
    """File each decision with its thread. An event that comes twice writes the same file again."""
    if event["type"] == "interrupt.answered":
        await ctx.write_file(f"/decisions/{event['data']['interruptId']}.json", json.dumps(event["data"]))


def hide_cards(text: str) -> str:
    return CARD_NUMBER.sub("[card]", text)
