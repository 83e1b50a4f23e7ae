//! Who may do what.

use everthread_testkit::*;

use super::*;

#[tokio::test]
async fn a_response_is_its_owners_and_an_approvers_request_is_not() {
    needs!("python3");
    let app = app().with_tenants().agent("chat", "tools: [gated]\napprove: { gated: { by: [staff] } }");
    let app = app.agent("desk", "roles: [staff]").shared_tools(&["gated"]).start().await;
    let (alice, sam) = (app.user("acme/alice"), app.user("acme/sam"));
    assert_eq!(app.get("/v1/models").await.code(), (401, "unauthenticated"));
    assert_eq!(each(&alice.list("/v1/models", "data").await, "/id"), json!(["chat"]));
    assert_eq!(alice.get("/v1/models/desk").await.code(), (403, "role_required"));
    assert_eq!(alice.post(RESPONSES, asking("hi", json!({ "model": "desk" }))).await.code(), (403, "role_required"));

    let script = app.script([call("gated", json!({ "label": "a" })), say("Done.")]);
    let reply = alice.post(RESPONSES, asking(&script, json!({}))).await;
    let (thread, parked) = (reply.header("x-everthread-thread").to_owned(), reply.ok());
    let (conversation, approves) = (format!("/v1/conversations/{thread}"), json!([approval(&items(&parked)[0], true)]));
    let item =
        format!("/items/{}", alice.list(&path_of(&parked, "/input_items"), "data").await[0]["id"].as_str().unwrap());
    let of_response = |(method, rest)| (method, path_of(&parked, rest));
    let of_conversation = |(method, rest)| (method, format!("{conversation}{rest}"));
    let responses =
        [("GET", ""), ("GET", "?stream=true"), ("GET", "/input_items"), ("POST", "/cancel"), ("DELETE", "")];
    let conversations = [("GET", ""), ("GET", "/items"), ("GET", &*item), ("DELETE", &*item), ("DELETE", "")];
    let routes = [responses.map(of_response), conversations.map(of_conversation)].concat();
    for stranger in ["acme/bob", "zeta/alice", "zeta/root"].map(|name| app.user(name)) {
        for (method, path) in &routes {
            assert_eq!(Reply::to(stranger.request(method.parse().unwrap(), path)).await.status, 404, "{method} {path}");
        }
        for body in [after(&parked, json!("hi")), asking("hi", json!({ "conversation": thread }))] {
            assert_eq!(stranger.post(RESPONSES, body).await.status, 404);
        }
        assert_eq!(stranger.post(&conversation, json!({ "metadata": {} })).await.status, 404);
        let unchained = stranger.post(RESPONSES, json!({ "model": "chat", "input": approves })).await;
        assert_eq!(unchained.code(), (409, "stale_interrupt"));
    }

    assert_eq!(alice.post(RESPONSES, after(&parked, approves)).await.code(), (403, "approver_required"));
    assert_eq!(alice.post(RESPONSES, after(&parked, json!("go on"))).await.code(), (409, "resume_required"));
    assert_eq!(app.starts("a"), 0);
    sam.thread(&thread).resume([answer(&sam.inbox().await[0], "once")]).await.ok();
    alice.thread(&thread).settled().await;
    assert_eq!(alice.list(&format!("{conversation}/items"), "data").await[0]["content"][0]["text"], "Done.");
}
