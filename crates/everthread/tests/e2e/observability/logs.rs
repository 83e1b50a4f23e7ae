//! The ids in log lines.

use everthread_testkit::*;

use super::THROWING_TOOL;

async fn line_with(app: &TestApp, text: &str) -> String {
    app.process.printed(text, 1).await;
    app.process.output().lines().find(|line| line.contains(text)).unwrap().into()
}

async fn record_with(app: &TestApp, text: &str) -> Value {
    line_with(app, text).await.parse().unwrap()
}

#[tokio::test]
async fn every_response_has_a_request_id_which_is_the_clients_if_that_is_sane() {
    let app = app().config("[server]\ncors_origins = ['https://shop.example']").start().await;
    let given = app.with_header("x-request-id", "lb:41-a");
    let page = given.with_header("origin", "https://shop.example").get("/healthz").await;
    assert!(page.header("access-control-expose-headers").contains("x-request-id"));
    let foreign = given.with_header("origin", "https://other.example").get("/healthz").await;
    for reply in [page, foreign, given.get("/nope").await, given.get("/api/agents").await] {
        assert_eq!(reply.header("x-request-id"), "lb:41-a", "{}", reply.status);
    }

    let mut made = std::collections::HashSet::new();
    for unusable in ["", "a run_id=\"b\"", &"x".repeat(129)] {
        let id = app.with_header("x-request-id", unusable).get("/healthz").await.header("x-request-id").to_owned();
        assert!(id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit()) && made.insert(id));
    }
}

#[tokio::test]
async fn a_line_logged_during_a_request_has_its_id() {
    needs!("python3");
    let app = app().policy("middleware", "raise ValueError('no')", "").start().await;
    let reply = app.wait("t", "hi").await;
    assert_eq!(record_with(&app, "the policy failed").await["request_id"], reply.header("x-request-id"));
}

#[tokio::test]
async fn the_lines_of_a_run_name_it_its_thread_and_its_request_at_any_level() {
    needs!("python3");
    let app = app().env("EVERTHREAD_LOG", "warn,everthread::banner=info");
    let app = app.file("agents/chat/tools/boom.py", THROWING_TOOL).start().await;
    let script = app.script([call("boom", json!({ "label": "luck" })), fail(401, "No")]);
    app.with_header("x-request-id", "r1").wait("t", &script).await;

    let failure = record_with(&app, "the run failed").await;
    assert!(failure["run_id"].is_string());
    for line in [&failure, &record_with(&app, "no luck").await] {
        assert_has(line, json!({ "request_id": "r1", "thread_id": "t", "run_id": failure["run_id"] }));
    }
    assert_eq!(failure.get("trace_id"), None);
}

#[tokio::test]
async fn text_lines_have_the_ids_too() {
    let app = app().dev().start().await;
    app.with_header("x-request-id", "r1").wait("t", &app.script([fail(401, "No")])).await;
    let line = line_with(&app, "the run failed").await;
    assert!(line.contains(r#" request_id="r1" thread_id="t" run_id=""#), "{line}");
}
