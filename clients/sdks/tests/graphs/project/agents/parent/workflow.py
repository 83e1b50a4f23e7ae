async def workflow(input, ctx):
    return {"child": await ctx.result(await ctx.start(input["route"], input["input"]))}
