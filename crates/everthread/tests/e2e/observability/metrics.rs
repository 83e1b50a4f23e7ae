//! `GET /metrics`.

use everthread_testkit::*;

use super::THROWING_TOOL;

const SCRAPER: &str = "the-test-token-that-signs-in-the-scraper";

#[tokio::test]
async fn only_administrators_and_the_role_metrics_may_scrape() {
    let scraper = format!("[[auth.tokens]]\nuser = 'prometheus'\ntoken = '{SCRAPER}'\nroles = ['metrics']");
    let app = app().with_tenants().config(&scraper).start().await;
    assert_eq!(app.get("/metrics").await.status, 401);
    for name in ["sam", "acme/root"] {
        assert_eq!(app.user(name).get("/metrics").await.code(), (403, "role_required"));
    }
    for client in [app.user("root"), app.bearer(SCRAPER)] {
        client.until_metrics(&["runs_active 0"]).await;
    }
    assert_eq!(app.get("/openapi.json").await.ok()["paths"]["/metrics"]["get"]["operationId"], "readMetrics");
}

#[tokio::test]
async fn runs_tokens_tools_and_the_store_are_counted_under_no_name_that_a_client_or_a_model_chose() {
    needs!("python3");
    let app = app().with_work().file("agents/chat/tools/boom.py", THROWING_TOOL).start().await;
    let tools = ["work", "boom", "made_up"].map(|tool| (tool, json!({ "label": "x" })));
    app.wait("chosen-id", &app.script([calls(tools), say("Done")])).await.ok();
    app.wait("chosen-id", &app.script([fail(401, "No")])).await;
    app.using("made_up").wait("other", "hi").await;

    let lines = [
        r#"runs_finished_total{agent="chat",outcome="completed"} 1"#,
        r#"runs_finished_total{agent="chat",outcome="failed"} 1"#,
        r#"run_duration_seconds_bucket{agent="chat",outcome="completed",le="600"} 1"#,
        r#"time_to_first_token_seconds_count{model="m",provider="mock"} 2"#,
        r#"model_call_duration_seconds_count{model="m",provider="mock",status="auth"} 1"#,
        r#"tokens_total{kind="input",model="m",provider="mock"} 20"#,
        r#"tokens_total{kind="output",model="m",provider="mock"} 10"#,
        r#"tool_duration_seconds_count{status="completed",tool="work"} 1"#,
        r#"tool_duration_seconds_count{status="failed",tool="boom"} 1"#,
    ];
    app.until_metrics(&lines).await;
    let shown = app.metrics().await;
    for operation in ["commit", "read"] {
        assert!(shown.contains(&format!("store_duration_seconds_count{{operation=\"{operation}\"}}")), "{shown}");
    }
    assert!(!shown.contains("made_up") && !shown.contains("chosen-id"), "{shown}");
}

#[tokio::test]
async fn gauges_rise_with_a_busy_thread_and_fall_back() {
    let app = app().with_users().start().await;
    let (root, script) = (app.user("root"), app.script([say("Half |done")]));
    let thread = root.create("chat").await;
    let socket = thread.watch("").await;
    thread.say(&script).await;
    script.until_paused(1).await;
    thread.say("one").await;
    thread.say("two").await;
    root.until_metrics(&["runs_active 1", "messages_queued 2", "viewers 1"]).await;

    thread.stop().await.ok();
    drop(socket);
    let cancelled = r#"runs_finished_total{agent="chat",outcome="cancelled"} 1"#;
    root.until_metrics(&["runs_active 0", "messages_queued 0", "viewers 0", cancelled]).await;
}

#[tokio::test]
async fn a_commit_that_the_store_refuses_is_counted() {
    let app = app().start().await;
    let _fault = app.folder.database().fail("INSERT ON threads");
    assert!(app.wait("t", "hi").await.status >= 500);
    assert!(app.metrics().await.contains(r#"everthread_store_failures_total{operation="commit""#));
}
