//! Counting tokens. The scripted model reports 15 for each call.

use everthread_testkit::*;

fn task(subagent: &str, input: &str) -> Step {
    call("task", json!({ "subagent": subagent, "input": input }))
}

#[tokio::test]
async fn a_run_counts_its_subagents_and_a_thread_also_its_children() {
    let app = app().with_users().agent("chat/subagents/helper", "description: Helps.");
    let app = app.agent("chat/subagents/clerk", "description: Helps.\nbackground: true").start().await;
    let (thread, clerk) = (app.user("alice").create("chat").await, app.script([say("|Filed")]));
    thread.turn(&app.script([task("helper", "go"), say("Done")])).await;
    thread.turn(&app.script([task("clerk", &clerk), say("Started"), say("Noted")])).await;
    clerk.release();
    thread.until_message("Noted").await;

    let usage = thread.get("/_usage").await.ok();
    assert_eq!(each(usage["runs"].as_array().unwrap(), "/usage/total_tokens"), json!([45, 30, 15]));
    assert_has(&usage["total"], json!({ "input_tokens": 70, "output_tokens": 35, "total_tokens": 105 }));
    assert_eq!(thread.get("").await.ok()["usage"], usage["total"]);
}

#[tokio::test]
async fn an_empty_reply_after_results_counts_though_it_is_not_stored() {
    let app = app().with_users().start().await;
    let thread = app.user("alice").create("chat").await;
    assert_eq!(thread.turn(&app.script([call("none", json!({})), say("")])).await, "idle stop_on_response");
    assert_eq!(thread.messages("").await.len(), 3);
    let usage = thread.get("/_usage").await.ok();
    assert_eq!([&usage["total"]["total_tokens"], &usage["runs"][0]["usage"]["total_tokens"]], [30, 30]);
}

#[tokio::test]
async fn max_run_tokens_stops_a_run_between_steps_and_the_next_starts_afresh() {
    let app =
        app().with_users().agent("chat", "max_run_tokens: 40").agent("chat/subagents/helper", "description: Helps.");
    let app = app.start().await;
    let helper = app.script((0..9).map(|_| call("none", json!({}))));
    let (thread, root) = (app.user("alice").create("chat").await, app.script([task("helper", &helper)]));
    assert_eq!(thread.turn(&root).await, "idle max_run_tokens");
    assert_eq!([root.requests().len(), helper.requests().len()], [1, 2]);
    assert_eq!(thread.turn(&app.script([say("Again")])).await, "idle stop_on_response");
}

#[tokio::test]
async fn a_subagents_own_limit_fails_only_its_task() {
    let app = app().agent("chat/subagents/helper", "description: Helps.\nmax_run_tokens: 20").start().await;
    let helper = app.script((0..9).map(|_| call("none", json!({}))));
    let root = app.script([task("helper", &helper), say("Sorry")]);
    app.wait("t", &root).await.ok();
    assert_eq!(root.results(), ["subagent_failed: The agent gave no answer within its max_run_tokens of 20"]);
    assert_eq!(helper.requests().len(), 2);
}
