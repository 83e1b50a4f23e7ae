"""What a graph leaves in the store: its size, its backup and its retention."""

import secrets

import pytest

from harness import ANSWER, Say, eventually, unique
from harness.graphs import LANGUAGES, Thread, project_with
from harness.langgraph import connect, human


def test_a_list_that_only_grows_is_not_stored_again(server, thread_of, model):
    """The first reply is random, so that no compression could hide a second copy."""
    thread, reply = thread_of("chat"), secrets.token_urlsafe(100_000)
    thread.run(human(model.script(Say([reply]))))
    size = len(server.command("export"))
    for _ in range(3):
        assert thread.run(human("More"))["messages"][-1]["content"] == ANSWER
    assert len(server.command("export")) - size < len(reply) / 2


@pytest.mark.postgres
def test_a_backup_has_checkpoints_interrupts_and_the_store(request, server, client, server_on, write_app, tmp_path):
    note = {"namespace": [unique()], "key": "k"}
    parked = {language: Thread(server, client, f"nested-{language}") for language in LANGUAGES}
    for language, thread in parked.items():
        thread.run({"topic": "tea"})
        Thread(server, client, f"notes-{language}").run({"do": "put", "value": {"n": 1}, **note, "key": language})
    server.command("export", "--output", backup := tmp_path / "backup.jsonl")

    restored = server_on(request, write_app(project_with("nested", "notes"), packages=True))
    restored.command("import", backup)
    restored.start()
    with connect(restored) as again:
        for language, original in parked.items():
            thread = Thread(restored, again, original.graph, original.id)
            assert thread.history() == original.history()
            assert thread.resume("yes") == {"topic": "draft on tea, yes", "log": ["before", "after"]}
            assert thread.ran("before", "prepare", "after") == [0, 0, 1]
            assert Thread(restored, again, f"notes-{language}").run({"do": "search", **note})["found"] == ["js", "py"]


def test_retention_takes_a_threads_checkpoints_and_leaves_the_store_and_what_waits(start_server, api_on):
    files = project_with("notes", "twice")
    files["everthread.toml"] += '[retention]\nthreads = "1s"\n'
    api, expiring = api_on(start_server(files, packages=True)), unique()
    waiting = [api.run(f"/twice-{language}#graph", {}) for language in LANGUAGES]
    for language in LANGUAGES:
        note = {"namespace": ["notes"], "key": language, "value": {"n": 1}}
        api.start(f"/notes-{language}#graph", {"do": "put", **note}, f"{expiring}-{language}")
    eventually(lambda: api.get("/api/threads")["total"] == len(waiting))
    assert expiring not in api.server.command("export")

    assert [api.settled(run)["status"] for run in waiting] == ["waiting", "waiting"]
    assert api.output("/notes-py#graph", {"do": "search", "namespace": ["notes"]})["found"] == ["js", "py"]
