//! Requests that are wrong, odd, or from a page that has no business here.

use everthread_testkit::*;

fn with_content(json: &str) -> String {
    format!(r#"{{"route":"/chat#agent","input":{{"messages":[{{"role":"user","content":{json}}}]}}}}"#)
}

#[tokio::test]
async fn a_bad_run_request_names_its_fault_and_stores_nothing() {
    let app = app().config("[limits]\nbody = '4KiB'").start().await;
    let cases: [(Vec<u8>, _, _); _] = [
        ("{".into(), 400, "not valid JSON"),
        (b"{\"route\":\"\xff\"}".into(), 400, "not valid JSON"),
        ("".into(), 400, "`route`"),
        ("[1]".into(), 400, "`route`"),
        (r#"{"route":1}"#.into(), 400, "`route`"),
        (r#"{"route":"/chat"}"#.into(), 404, "Unknown route: /chat"),
        (with_content(r#""""#).replace("user", "tool").into(), 400, "no message whose `role`"),
        (with_content(r#"{"$serde_json::private::RawValue":"1"}"#).into(), 400, "is not allowed"),
        (with_content("7").into(), 400, "`input.messages[0].content` must be"),
        (with_content(r#"[{"type":"smell"}]"#).into(), 400, "smell"),
        (with_content(r#"[{"type":"image","data":"@"}]"#).into(), 400, "base64"),
        (with_content(&"[".repeat(1000)).into(), 400, "more than 100 levels"),
        (with_content(&format!("\"{}\"", "x".repeat(3 << 20))).into(), 413, "4096 bytes"),
    ];
    for (body, status, hint) in cases {
        for endpoint in ["wait", "stream"] {
            let refused = app.post_raw(&format!("/threads/t/runs/{endpoint}"), body.clone()).await;
            assert_eq!((refused.status, &refused.json["error"]["kind"]), (status, &json!("request_error")), "{hint}");
            assert!(refused.message().contains(hint), "{}", refused.message());
        }
    }
    assert_eq!(app.get("/threads/t").await.status, 404);
    let details = json!({ "code": "payload_too_large", "maxBytes": 4096 });
    assert_eq!(app.post_raw("/threads", " ".repeat(4097)).await.json["error"]["details"], details);
}

#[tokio::test]
async fn other_bad_requests_get_the_error_envelope() {
    let app = app().start().await;
    for reply in [app.get("/nope").await, app.get("/threads").await, app.delete("/threads/t/state").await] {
        assert_eq!((reply.status, reply.message()), (404, "Not found"));
    }
    for body in ["{", "7", r#"{"metadata":[]}"#] {
        assert_eq!(app.post_raw("/threads", body).await.code(), (400, ""));
    }
    for id in ["a%00b", "%20", "%ff", &"x".repeat(257)] {
        assert_eq!(app.wait(id, "hi").await.code(), (400, ""), "{id}");
    }
    assert_eq!(app.with_header("idempotency-key", &"k".repeat(256)).wait("t", "hi").await.status, 400);
}

#[tokio::test]
async fn odd_text_is_stored_whole_and_costs_no_thread() {
    let mut app = app().start().await;
    let body = with_content(r#""nul \u0000, half \ud83e, pair \ud83e\uddf5, not an escape \\ud83e""#);
    app.post_raw("/threads/%C3%A9%2F%3F/runs/wait", format!("\u{feff}{body}")).await.ok();
    let deep = format!(r#"{{"route":"/chat#agent","input":{}{}}}"#, "[".repeat(99), "]".repeat(99));
    app.post_raw("/threads/%C3%A9%2F%3F/runs/wait", deep).await.ok();
    app.crash().await;
    let said = transcript(&app.wait("%C3%A9%2F%3F", "more").await.ok());
    assert_eq!((said.len(), said[0].as_str()), (6, "Human: nul \0, half \u{fffd}, pair 🧵, not an escape \\ud83e"));
    assert_eq!(app.get("/threads/%C3%A9%2F%3F").await.ok()["thread_id"], "é/?");
}

#[tokio::test]
async fn a_foreign_page_cannot_use_a_server_without_sign_in() {
    let app = app().start().await;
    let foreign = [
        ("origin", "https://pages.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("host", "pages.example"),
        ("host", "localhost.pages.example"),
    ];
    for (name, value) in foreign {
        assert_eq!(app.with_header(name, value).wait("t", "hi").await.code(), (403, "foreign_origin"), "{value}");
    }
    assert_eq!(app.get("/threads/t").await.status, 404);
    for (name, value) in [("origin", app.url.as_str()), ("host", "localhost:3001"), ("host", "[::1]")] {
        app.with_header(name, value).wait("t", "hi").await.ok();
    }
}

#[tokio::test]
async fn a_listed_origin_gets_cors_headers_on_preflights_answers_and_errors() {
    let app = app().config("[server]\ncors_origins = ['https://shop.example']").start().await;
    let page = app.with_header("origin", "https://shop.example");
    let asking = page.with_header("access-control-request-method", "POST");
    let asking = asking.with_header("access-control-request-headers", "content-type,idempotency-key");
    let preflight = Reply::to(asking.request(Method::OPTIONS, "/threads/t/runs/wait")).await;
    assert_eq!(preflight.header("access-control-allow-headers"), "content-type,idempotency-key");
    for (reply, status) in [(preflight, 200), (page.wait("t", "hi").await, 200), (page.get("/nope").await, 404)] {
        assert_eq!((reply.status, reply.header("access-control-allow-origin")), (status, "https://shop.example"));
    }
    assert_eq!(app.get("/healthz").await.header("access-control-allow-origin"), "");
}

#[tokio::test]
async fn an_unknown_route_or_agent_names_the_nearest_that_the_caller_may_use() {
    let app = app().with_users().agent("support", "").agent("supper", "roles: [staff]").start().await;
    let alice = app.user("alice");
    for route in ["support", "/support", "/suport#agent", "/supper"] {
        let reply = alice.post("/threads/t/runs/wait", json!({ "route": route })).await;
        assert_eq!(reply.status, 404);
        assert!(route == "/supper" || reply.message().ends_with("Did you mean /support#agent?"), "{}", reply.json);
        assert!(!reply.message().contains("/supper#agent"), "{}", reply.json);
    }
    let reply = alice.post("/api/threads", json!({ "agent_id": "suport" })).await;
    assert_eq!((reply.status, reply.message()), (404, "Agent not found. Did you mean support?"));
}

#[tokio::test]
async fn input_that_would_go_unheard_is_refused() {
    let app = app().start().await;
    let messages = json!([{ "role": "user", "content": "hi" }]);
    for (field, named) in [("messages", "belongs inside `input`"), ("inputs", "`inputs` is not a field")] {
        let reply = app.post("/threads/t/runs/wait", json!({ "route": "/chat#agent", field: messages })).await;
        assert!(reply.status == 400 && reply.message().contains(named), "{}", reply.json);
    }
    assert_eq!(app.get("/threads/t").await.status, 404);
}
