import asyncio
from typing import Any

from everthread import ContextError, WorkflowContext


async def workflow(input: object, ctx: WorkflowContext) -> list[str]:
    """Books each file that is attached to the thread's messages, side by side."""
    page = await ctx.get_messages()
    files = [file for message in page["messages"] for file in message["attachments"] or []]
    return await asyncio.gather(*(book_or_skip(file, ctx) for file in files))


async def book_or_skip(file: dict[str, Any], ctx: WorkflowContext) -> str:
    try:
        return await book(file, ctx)
    except ContextError as error:  # The reader failed, or the question was declined.
        return f"Skipped {file['name']}: {error}"


async def book(file: dict[str, Any], ctx: WorkflowContext) -> str:
    reading = await ctx.start("/reader#agent", f"Read {file['name']}.", files=[file["path"]])
    invoice = await ctx.result(reading)

    entry = {name: invoice[name] for name in ("supplier", "number", "total", "currency")}
    expected = round(invoice["net"] + invoice["tax"], 2)
    if invoice["total"] != expected:
        entry["total"] = await ctx.ask(
            f"{invoice['number']} says {invoice['total']:.2f}, but net and tax make {expected:.2f}. What is the total?",
            schema={"type": "number", "minimum": 0},
        )
    return str(await ctx.tools.book(**entry))
