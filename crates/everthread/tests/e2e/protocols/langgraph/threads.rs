//! Threads and assistants.

use everthread_testkit::*;

use super::*;

#[tokio::test]
async fn threads_are_made_found_changed_copied_and_deleted() {
    let app = app().agent("other", "").start().await;
    let create = async |body| app.post("/langgraph/threads", body).await;
    let found =
        async |body| each(app.post("/langgraph/threads/search", body).await.ok().as_array().unwrap(), "/thread_id");
    let first = json!({ "thread_id": "t", "metadata": { "team": "a", "route": "/other#agent" } });
    let made = create(first.clone()).await.ok();
    assert_eq!((&made["metadata"], &made["values"]), (&json!({ "team": "a" }), &json!({})));
    assert_refused(create(first).await, 409, "exists");
    assert_refused(create(json!({ "ttl": { "ttl": 5 } })).await, 422, "ttl");
    assert_eq!(create(json!({ "thread_id": "t", "if_exists": "do_nothing" })).await.ok()["metadata"]["team"], "a");
    create(json!({ "thread_id": "u", "metadata": { "team": "b", "graph_id": "other" } })).await.ok();
    wait(&app, run("hi", json!({}))).await.ok();

    assert_eq!(found(json!({})).await, json!(["t", "u"]));
    assert_eq!(found(json!({ "offset": 1 })).await, json!(["u"]));
    assert_eq!(found(json!({ "metadata": { "assistant_id": "other" } })).await, json!(["u"]));
    assert_eq!(found(json!({ "metadata": { "team": "b", "graph_id": "chat" } })).await, json!([]));
    assert_eq!(found(json!({ "ids": ["u"], "status": "idle" })).await, json!(["u"]));
    assert_refused(app.post("/langgraph/threads/search", json!({ "sort_by": "status" })).await, 422, "sort_by");
    let changed = app.patch(T, json!({ "metadata": { "pinned": true } })).await.ok();
    assert_eq!(changed["metadata"], json!({ "team": "a", "pinned": true, "graph_id": "chat", "assistant_id": "chat" }));

    let copy = app.post_raw(&format!("{T}/copy"), "").await.ok();
    assert_eq!(app.delete(T).await.status, 204);
    assert_eq!(found(json!({ "metadata": { "pinned": true } })).await, json!([copy["thread_id"]]));
    assert_eq!(copy["values"], changed["values"]);
}

#[tokio::test]
async fn a_page_of_large_threads_or_states_is_bounded_and_says_so() {
    let app = app().start().await;
    for thread in ["a", "b"] {
        let messages = json!([["human", thread], ["ai", "x".repeat(9 << 20)]]);
        let body = run("", json!({ "input": { "messages": messages } }));
        app.post(&format!("/langgraph/threads/{thread}/runs/wait"), body).await.ok();
    }
    let threads = app.post("/langgraph/threads/search", json!({})).await.ok();
    assert_eq!(each(threads.as_array().unwrap(), "/values_truncated"), json!([null, true]));
    assert_eq!(said(&threads[1]["values"]), ["human: a"]);
    assert_eq!(
        app.post("/langgraph/threads/a/history", json!({ "limit": 10 })).await.ok().as_array().unwrap().len(),
        2
    );
}

#[tokio::test]
async fn a_run_with_no_thread_leaves_none_unless_it_is_kept_even_across_a_crash() {
    let mut app = app().start().await;
    for (text, fields) in [("kept", json!({ "on_completion": "keep" })), ("gone", json!({}))] {
        assert_eq!(said(&app.post("/langgraph/runs/wait", run(text, fields)).await.ok())[1], "ai: ok");
    }
    app.crash().await;
    let left = async || {
        each(
            app.post("/langgraph/threads/search", json!({})).await.ok().as_array().unwrap(),
            "/values/messages/0/content",
        )
    };
    eventually("the temporary thread is gone", async || left().await == json!(["kept"])).await;
}

#[tokio::test]
async fn assistants_are_what_the_caller_may_use() {
    needs!("python3");
    let app = app().agent("till", "roles: [staff]").agent("shop/desk", "title: Desk").with_users();
    let app = app.file("agents/chat/workflow.py", "async def workflow(input, ctx):\n    return 1").start().await;
    let alice = app.user("alice");
    let listed = alice.post("/langgraph/assistants/search", json!({})).await.ok();
    assert_eq!(each(listed.as_array().unwrap(), "/assistant_id"), json!(["chat", "chat#workflow", "shop/desk"]));
    assert_eq!(alice.get("/langgraph/assistants/shop%2Fdesk").await.ok()["name"], "Desk");
    assert_eq!(alice.get("/langgraph/assistants/chat/schemas").await.ok()["graph_id"], "chat");
    assert_refused(alice.get("/langgraph/assistants/till/graph").await, 403, "roles");
    assert_eq!(wait(&alice, run("hi", json!({ "assistant_id": "chat#workflow" }))).await.ok()["output"], 1);
}
