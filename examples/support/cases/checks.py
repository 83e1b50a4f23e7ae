from everthread import Turn


def refunds_the_total(turn: Turn) -> None:
    results = {call.name: call.result for call in turn.calls}
    assert results["refund"]["amount"] == results["lookup_order"]["total"]
