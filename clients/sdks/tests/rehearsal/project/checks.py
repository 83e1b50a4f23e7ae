def names_call(turn):
    return [turn.calls[0].name, turn["messages"][0].role]


async def is_short(turn):
    assert len(turn.text) < 3
