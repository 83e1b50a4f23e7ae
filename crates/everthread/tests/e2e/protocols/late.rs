//! Text that is meant for a workflow's question, when that has been answered elsewhere.

use everthread_testkit::*;

use super::{
    ai_sdk::{Chat, user},
    any::Protocol,
};

async fn survey() -> TestApp {
    let code = "return [await ctx.ask('Name?'), await ctx.ask('Total?')]";
    app().with_users().workflow("survey", "", code, "").start().await
}

async fn answer_elsewhere(owner: &Client, thread: &str, value: &str) {
    let workflow = owner.using_workflow("survey");
    workflow.resume(thread, &workflow.pending(thread).await, value).await.finish().await;
}

async fn assert_one_run(owner: &Client, status: &str) {
    assert_eq!(each(&owner.runs("").await, "/status"), json!([status]));
}

#[tokio::test]
async fn a_page_answers_only_the_question_that_it_has_shown_and_a_refusal_cancels_nothing() {
    needs!("python3");
    let app = survey().await;
    let (owner, opening) = (app.user("alice"), user("u", "Go"));
    let chat = Chat::new(&owner, "survey", "t");
    for _ in 0..2 {
        chat.post(json!({ "messages": [opening] })).await;
        assert_eq!(chat.shown().await, ["Go", "Name?"]);
    }
    assert_eq!(chat.refusal(json!({ "messages": [opening], "trigger": "regenerate-message" })).await.0, 409);
    assert_one_run(&owner, "waiting").await;

    let stale = json!({ "messages": [opening, chat.messages().await[1], user("late", "42")] });
    for status in ["waiting", "completed"] {
        answer_elsewhere(&owner, "t", "Ada").await;
        let refusal = chat.refusal(stale.clone()).await;
        assert!(refusal.0 == 409 && refusal.1.contains("no longer pending"), "{refusal:?}");
        assert_one_run(&owner, status).await;
    }
}

#[tokio::test]
async fn a_response_that_the_workflow_has_left_behind_takes_no_answer() {
    needs!("python3");
    let app = survey().await;
    let owner = app.user("alice");
    let asked = Protocol::OpenAi.say(&owner, "survey", None, "Go").await;
    let stale = json!({ "model": "survey", "input": "42", "previous_response_id": asked.json["id"] });
    for status in ["waiting", "completed"] {
        answer_elsewhere(&owner, asked.header("x-everthread-thread"), "Ada").await;
        assert_eq!(owner.post("/v1/responses", stale.clone()).await.code(), (409, "response_superseded"));
        assert_one_run(&owner, status).await;
    }
}

#[tokio::test]
async fn a_tool_calls_message_does_not_start_the_workflow_again() {
    needs!("python3");
    let app = survey().await;
    let owner = app.user("alice");
    for text in ["Go", "Ada"] {
        Protocol::Mcp.say(&owner, "survey", Some("t"), text).await;
    }
    answer_elsewhere(&owner, "t", "7").await;
    assert!(Protocol::Mcp.say(&owner, "survey", Some("t"), "42").await.text().contains("No question is pending"));
    assert_one_run(&owner, "completed").await;
}
