"""A graph's store."""

import pytest

from harness import unique


@pytest.fixture
def store(thread_of):
    """Each call is a run on a new thread. The namespaces are beneath one of the test's own."""
    root = unique()

    def use(do, *namespace, **more):
        return thread_of("notes").run({"do": do, "namespace": [root, *namespace], **more}).get("found")

    return use


@pytest.fixture
def note(language):
    """Lets a user's run do something to one item."""

    def use(user, do, key="k", **more):
        return user.output(f"/notes-{language}#graph", {"do": do, "namespace": ["notes"], "key": key, **more})["found"]

    return use


def test_an_item_is_shared_by_threads_replaced_and_deleted(store):
    assert store("get", "ann", key="drink") is None
    for value in {"likes": "tea", "cups": [1, 2]}, {"likes": "coffee"}:
        store("put", "ann", key="drink", value=value)
        assert store("get", "ann", key="drink") == value
    store("delete", "ann", key="drink")
    assert store("get", "ann", key="drink") is None


@pytest.mark.postgres
def test_a_search_is_filtered(store):
    for cups in 1, 2, 3:
        store("put", "ann", key=f"day{cups}", value={"cups": cups})
    assert store("search", value={"cups": 2}) == ["day2"]
    assert store("search", value={"cups": {"$gte": 2}}) == ["day2", "day3"]


@pytest.mark.postgres
def test_namespaces_match_by_whole_literal_segments(store):
    for namespace in ["ann"], ["ann", "old"], ["anna"], ["Ann"], ["ann_b"], ["ann-b"]:
        store("put", *namespace, key=" ".join(namespace), value={"n": 1})
    assert [store("search", label) for label in ("ann", "ann_b", "an%")] == [["ann", "ann old"], ["ann_b"], []]
    assert [namespace[1:] for namespace in store("list", "ann")] == [["ann"], ["ann", "old"]]


@pytest.mark.postgres
def test_a_store_is_shared_within_a_tenant_and_not_beyond(api, new_user, note):
    writer, colleague, namesake = new_user("ann", tenant := unique()), new_user("bob", tenant), new_user("ann")
    note(writer, "put", value={"of": "first"})
    assert [note(user, "search") for user in (colleague, namesake, api)] == [["k"], [], []]
    note(namesake, "put", value={"of": "second"})
    note(api, "delete")
    assert [note(user, "get") for user in (colleague, namesake, api)] == [{"of": "first"}, {"of": "second"}, None]


@pytest.mark.postgres
def test_erasing_a_user_takes_their_threads_and_the_items_that_their_runs_wrote(server, new_user, note):
    leaver, colleague, namesake = new_user("ann", tenant := unique()), new_user("bob", tenant), new_user("ann")
    secret = unique()
    note(leaver, "put", "hers", value={"secret": secret})
    note(colleague, "put", "his", value={"n": 1})
    note(namesake, "put", "hers", value={"n": 2})
    assert secret in server.command("export")
    assert leaver.delete("/api/users/ann") == {"deleted_threads": 1, "kept": []}
    assert (note(colleague, "search"), note(namesake, "search")) == (["his"], ["hers"])
    assert secret not in server.command("export")


def test_no_route_exposes_the_store(api):
    assert api.request("POST", "/langgraph/store/items/search", {"namespace_prefix": []}).status_code == 404
