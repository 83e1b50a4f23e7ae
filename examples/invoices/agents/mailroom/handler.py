from everthread import Context, Message


async def handler(message: Message, ctx: Context) -> None:
    names = [file["name"] for file in message["attachments"] or []]
    reply = f"Received {', '.join(names)}." if names else "Attach your invoices to a message."
    await ctx.inject_message(role="assistant", content=reply)
