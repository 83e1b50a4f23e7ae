//! Bad input, and callers who may not.

use everthread_testkit::*;

use super::{client::*, gated_app, labelled, saying};

const MIDDLEWARE: &str = "
    if 'forbidden' in str(request['body']):
        return {'status': 451, 'body': 'Not here'}";

#[tokio::test]
async fn what_is_wrong_is_refused_in_words_that_reach_the_client() {
    needs!("python3");
    let app = gated_app().agent("private", "roles: [staff]").policy("middleware", MIDDLEWARE, "");
    let app = app.config("[limits]\nbody = '64KB'").start().await;
    let alice = app.user("alice");

    let unsigned = Mcp::newer(&app, json!({})).request("tools/list", json!({})).await;
    assert_eq!((unsigned.status, unsigned.header("www-authenticate")), (401, "Bearer"));
    assert_eq!(unsigned.json["error"]["data"]["code"], "unauthenticated");
    for body in ["", "{", "[]", "{}", r#"{"jsonrpc":"2.0","id":1,"result":{}}"#] {
        let reply = alice.post_raw("/mcp", body).await;
        assert_eq!((reply.status, &reply.json["error"]["code"]), (400, &json!(-32600)), "{body}");
    }
    assert_eq!([alice.get("/mcp").await.status, alice.delete("/mcp").await.status], [405, 405]);
    assert_eq!(alice.with_header("last-event-id", "7").get("/mcp").await.status, 400);

    // With sign-in, the server answers to any name.
    for mcp in Mcp::both(&alice.with_header("host", "agents.example"), json!({})).await {
        let long = json!({ "name": "chat", "arguments": { "message": "x".repeat(100_000) } });
        assert_eq!(mcp.request("tools/call", long).await.status, 413);
        let unknown = mcp.request("tools/call", json!({ "name": "chatt" })).await;
        assert!(String::from_utf8_lossy(&unknown.bytes).contains("Did you mean chat?"), "{unknown:?}");
        assert_eq!(mcp.request("no/such", json!({})).await.json["error"]["code"], -32601);
        for (tool, arguments, why) in [
            ("chat", json!({}), "`message` must say something"),
            ("chat", json!({ "message": 1 }), "`message` must be a string"),
            ("chat", json!({ "message": "hi", "threadId": "t" }), "`threadId` is not an argument"),
            ("chat", json!({ "message": "hi", "params": { "x": "1" } }), "`params.x` is not a parameter"),
            ("chat", json!({ "message": "", "thread_id": "none" }), "Thread not found"),
            ("chat", json!({ "message": "forbidden" }), "Not here (refused)"),
            ("private", json!({ "message": "hi" }), "(role_required)"),
        ] {
            let result = mcp.call(tool, arguments).await;
            assert!(result["isError"] == true && text(&result).contains(why), "{result}");
        }
    }
    assert!(alice.runs("").await.is_empty());
}

#[tokio::test]
async fn the_ids_of_a_call_give_a_stranger_nothing() {
    needs!("python3");
    let app = gated_app().start().await;
    let owner = app.user("acme/alice");
    let [older, newer] = Mcp::both(&owner, with_forms()).await;
    for name in ["acme/bob", "zeta/alice", "zeta/root"] {
        let [strange_older, strange_newer] = [&older, &newer].map(|mcp| mcp.through(&app.user(name)));
        let mut calling = older.begin("chat", saying(&app.script([labelled("gated", "secret")]))).await;
        let form = calling.elicitation().await;
        assert_eq!(strange_older.answer(&form, accept(json!({}))).await.status, 404);
        strange_older.cancel(&calling).await;
        assert_eq!(text(&strange_older.resume(calling).await.result().await), "Run not found (run_not_found)");

        let run = owner.runs("").await.remove(0);
        let responses = json!({ form["id"].as_str().unwrap().split('/').nth(1).unwrap(): accept(json!({})) });
        let mut again = strange_newer.again("chat", &json!({}), &json!({ "requestState": run["id"] }), responses).await;
        assert_eq!(text(&again.result().await), "Run not found (run_not_found)");
        for message in ["", "hi"] {
            let result = strange_newer.call("chat", json!({ "message": message, "thread_id": run["thread_id"] })).await;
            assert!(text(&result).ends_with("(thread_access_denied)"), "{result}");
        }
        assert_eq!((&owner.runs("").await[0]["status"], app.starts("secret")), (&json!("waiting"), 0));
    }
}

#[tokio::test]
async fn an_open_call_ends_with_its_credential() {
    needs!("python3");
    let app = gated_app().config("[server]\nheartbeat = '100ms'").start().await;
    let key = app.folder.printed_by("keys create --user ann").await;
    let [older, newer] = Mcp::both(&app.with_header("x-api-key", key.trim()), with_forms()).await;
    let mut parked = older.begin("chat", saying(&app.script([labelled("gated", "a")]))).await;
    parked.elicitation().await;
    let running = newer.begin("chat", saying(&app.script([say("Never|")]))).await;

    let keys = app.folder.printed_by("keys list").await;
    app.folder.succeeds(&format!("keys revoke {}", keys.lines().last().unwrap().split(' ').next().unwrap())).await;
    for mut calling in [parked, running] {
        assert_eq!(text(&calling.result().await), "The credential was revoked (unauthenticated)");
    }
    assert_eq!(each(&app.user("root").runs("").await, "/status"), json!(["running", "waiting"]));
}
