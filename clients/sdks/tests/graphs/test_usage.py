"""The model calls of graphs and chains in the ledger and under budgets. Each has 10 tokens in, and 5 out."""

import pytest

from harness import ANSWER, Call, Say
from harness.langgraph import human


def ledger(user):
    groups = user.get("/api/usage?group_by=agent,model")["groups"]
    return [(group["agent"], group["model"], group["input_tokens"], group["output_tokens"]) for group in groups]


def test_every_model_call_is_counted_and_priced(new_user, model, language):
    user = new_user()
    run = user.run(f"/chat-{language}#graph", human(f"Think first. {model.script()}"))
    assert (run["usage"]["input_tokens"], run["usage"]["output_tokens"]) == (20, 10)
    assert (ledger(user), run["cost"]) == ([(f"chat-{language}", "openai/m", 20, 10)], pytest.approx(0.04))
    assert user.messages(run["thread_id"])[-1]["usage"]["total_tokens"] == 15

    user.output(run["route"], human(model.script()), run["thread_id"])
    assert ledger(user) == [(f"chat-{language}", "openai/m", 30, 15)]


def test_a_budget_stops_a_graph_before_its_next_model_call(new_user, model, language):
    user, route = new_user("thrifty"), f"/agent-{language}#graph"
    run = user.run(route, human(script := model.script(Call(("work", {"label": "it"})), Say())))
    assert (run["status"], run["error"]["code"], len(script.requests)) == ("failed", "budget_exceeded", 1)
    refusal = user.request("POST", "/api/runs", {"route": route, "input": human("Hello")})
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (429, "budget_exceeded")


def test_a_chain_is_invoked_and_counted_and_keeps_nothing(new_user, model, language):
    user, route, second = new_user(), f"/shout-{language}#chain", model.script()
    run = user.run(route, {"what": model.script()})
    assert run["output"] == user.output(route, {"what": second}, run["thread_id"]) == ANSWER.upper()
    assert second.history() == [("user", f"Say {second}")]
    assert ledger(user) == [(f"shout-{language}", "openai/m", 20, 10)]
