"""What a graph is given with a run, as on LangGraph's own server."""

import pytest

from harness import token
from harness.graphs import Thread
from harness.langgraph import connect


def test_a_node_gets_the_clients_config_and_the_projects_env(thread_of):
    thread = thread_of("settings")
    run = thread.start({}, config={"configurable": {"flavour": "mint"}, "tags": ["blue"]})
    seen = thread.join(run)["seen"]
    assert (seen["flavour"], seen["greeting"]) == ("mint", "from the env file") and "blue" in seen["tags"]
    assert (seen["thread_id"], seen["run_id"], seen["graph_id"]) == (thread.id, run, thread.graph)
    assert seen["identities"] == ["alice", "alice"]


def test_a_node_gets_the_context_whose_schema_the_assistant_shows(thread_of, client):
    thread = thread_of("settings")
    assert thread.run({}, context={"tone": "dry"})["seen"]["tone"] == "dry"
    schemas = client.assistants.get_schemas(client.assistants.search(graph_id=thread.graph)[0]["assistant_id"])
    assert list(schemas["context_schema"]["properties"]) == ["tone"]


def test_the_servers_own_keys_win_over_the_clients(thread_of):
    """On LangGraph's own server the client's `user_id` stays."""
    thread, other = thread_of("settings"), thread_of("settings")
    claimed = {"thread_id": other.id, "user_id": "bob", "langgraph_auth_user": {"identity": "bob"}}
    seen = thread.run({}, config={"configurable": claimed})["seen"]
    assert (seen["thread_id"], seen["user_id"], seen["identities"]) == (thread.id, "alice", ["alice", "alice"])
    assert other.history() == []


def test_the_recursion_limit_holds(thread_of):
    thread = thread_of("steps")
    with pytest.raises(Exception, match="Recursion limit of 1"):
        thread.run({}, config={"recursion_limit": 1})


def test_a_function_makes_the_graph_for_each_run_from_its_config(server, thread_of):
    thread = thread_of("made")
    for flavour in "mint", "lemon":
        seen = thread.run({}, config={"configurable": {"flavour": flavour}})["seen"]
        assert seen == thread.state()["values"]["seen"] == {"user": "alice", "flavour": flavour}
    with connect(server, token("bob")) as client:
        assert Thread(server, client, thread.graph).run({})["seen"]["user"] == "bob"
