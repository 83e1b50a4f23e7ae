"""Subgraphs through `langgraph_sdk`, as on LangGraph's own server."""


def test_a_subgraph_asks_shows_its_state_and_goes_on(thread_of):
    thread = thread_of("nested")
    assert [interrupt["value"] for interrupt in thread.run({"topic": "tea"})["__interrupt__"]] == ["Good?"]
    [task] = thread.state(subgraphs=True)["tasks"]
    inner = task["state"]
    assert (task["name"], inner["values"]["draft"], inner["next"]) == ("inner", "draft on tea", ["review"])

    checkpoint = thread.state()["tasks"][0]["checkpoint"]
    assert checkpoint["checkpoint_ns"] == f"inner:{task['id']}"
    assert thread.state(checkpoint=checkpoint)["values"] == inner["values"]
    assert [state["next"] for state in thread.history(checkpoint=checkpoint)] == [
        ["review"],
        ["prepare"],
        ["__start__"],
    ]

    assert thread.resume("yes") == {"topic": "draft on tea, yes", "log": ["before", "after"]}
    assert thread.ran("before", "prepare", "after") == [1, 1, 1]


def test_a_subgraphs_state_is_updated(thread_of):
    thread = thread_of("nested")
    thread.run({"topic": "tea"})
    thread.update({"draft": "mended"}, checkpoint=thread.state()["tasks"][0]["checkpoint"])
    assert thread.resume("yes")["topic"] == "mended, yes"


def test_a_subgraph_streams_only_when_asked_to(thread_of):
    def updates(**options):
        parts = thread_of("nested").stream({"topic": "tea"}, stream_mode="updates", **options)
        return [(part.event.partition(":")[0], *part.data) for part in parts]

    first, last = ("updates", "before"), ("updates", "__interrupt__")
    assert updates() == [first, last]
    inner = [("updates|inner", "prepare"), ("updates|inner", "__interrupt__")]
    assert updates(stream_subgraphs=True) == [first, *inner, last]


def test_an_assistant_lists_and_draws_its_subgraphs(client, language):
    assistant = client.assistants.search(graph_id=f"nested-{language}")[0]["assistant_id"]
    assert list(client.assistants.get_subgraphs(assistant)) == ["inner"]
    drawn = client.assistants.get_graph(assistant)
    assert {node["id"] for node in drawn["nodes"]} == {"__start__", "before", "inner", "after", "__end__"}
    assert ("before", "inner") in [(edge["source"], edge["target"]) for edge in drawn["edges"]]
    assert "inner:review" in [node["id"] for node in client.assistants.get_graph(assistant, xray=True)["nodes"]]
