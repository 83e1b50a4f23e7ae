//! One thread, on several protocols.

use everthread_testkit::*;

use super::any::Protocol;

/// Begins a thread whose run waits to write a file, and returns its id.
async fn park(app: &TestApp, owner: &Client, protocol: Protocol) -> String {
    let script = app.script([call("writeFile", json!({ "path": "a", "content": "tea" })), say("Written.")]);
    let reply = protocol.say(owner, "chat", None, &script).await;
    assert!(reply.status < 300, "{protocol:?}: {} {}", reply.status, reply.text());
    let thread = owner.runs("").await[0]["thread_id"].as_str().unwrap().to_owned();
    eventually("the run waits", async || owner.runs("").await[0]["status"] == "waiting").await;
    thread
}

async fn completed(owner: &Client, thread: &str, runs: usize) {
    let statuses = async || each(&owner.runs(&format!("thread_id={thread}")).await, "/status");
    eventually("the runs are complete", async || statuses().await == json!(vec!["completed"; runs])).await;
}

#[tokio::test]
async fn a_run_that_any_protocol_has_begun_is_approved_on_any_other_and_continued_on_a_third() {
    let app = app().with_users().agent("chat", "tools: [writeFile]\napprove: [writeFile]").start().await;
    let owner = app.user("alice");
    for (at, first) in Protocol::ALL.into_iter().enumerate() {
        let others = Vec::from_iter(Protocol::ALL.into_iter().cycle().skip(at + 1).take(7));
        for (&second, &third) in others.iter().zip(others.iter().cycle().skip(1)) {
            println!("{first:?}, {second:?}, {third:?}");
            let thread = park(&app, &owner, first).await;
            assert_eq!(owner.thread(&thread).get("/fs/a").await.status, 404);
            second.approve(&owner, &thread).await;
            completed(&owner, &thread, 1).await;
            assert_eq!(owner.thread(&thread).get("/fs/a").await.text(), "tea");

            third.say(&owner, "chat", Some(&thread), "Thanks").await;
            completed(&owner, &thread, 2).await;
            assert_eq!(owner.transcript(&thread).await[3..], ["AI: Written.", "Human: Thanks", "AI: ok"]);
        }
    }
}

#[tokio::test]
async fn no_protocols_message_passes_or_ends_a_run_that_waits_for_an_approver() {
    let app = app().with_users().agent("chat", "tools: [writeFile]\napprove: { writeFile: { by: [staff] } }");
    let app = app.start().await;
    let owner = app.user("alice");
    let thread = park(&app, &owner, Protocol::Agent).await;
    for protocol in Protocol::ALL {
        let reply = protocol.say(&owner, "chat", Some(&thread), "Hurry up").await;
        assert_eq!(each(&owner.runs("").await, "/status"), json!(["waiting"]), "{protocol:?}: {}", reply.text());
    }
    Protocol::ThreadApi.approve(&app.user("sam"), &thread).await;
    completed(&owner, &thread, 1).await;
    assert_eq!(owner.transcript(&thread).await[3..], ["AI: Written."]);
}

#[tokio::test]
async fn a_parameter_that_the_prompt_shows_must_be_given() {
    let app = app().with_users().file("agents/[branch]/agent.md", "You work at {{ params.branch }}.").start().await;
    let owner = app.user("alice");
    for protocol in Protocol::OPTIONAL {
        let reply = protocol.say(&owner, "[branch]", None, "Hi").await;
        assert!(reply.text().contains("needs a value for its parameter `branch`"), "{protocol:?}: {}", reply.text());
    }
    assert_eq!(owner.runs("").await, [Value::Null; 0]);
}

#[tokio::test]
async fn text_answers_an_agent_that_asks_within_a_workflow() {
    needs!("python3");
    let code = "return await ctx.agent('chat', input['messages'][0]['content'])";
    let app = app().with_users().agent("chat", "tools: [askUser]").workflow("flow", "", code, "").start().await;
    let owner = app.user("alice");
    for protocol in [Protocol::AiSdk, Protocol::OpenAi, Protocol::Mcp] {
        let script = app.script([call("askUser", json!({ "question": "Which size?" })), say("Noted.")]);
        assert!(protocol.say(&owner, "flow", None, &script).await.text().contains("Which size?"), "{protocol:?}");
        let thread = owner.runs("").await[0]["thread_id"].as_str().unwrap().to_owned();
        assert!(protocol.say(&owner, "flow", Some(&thread), "Large").await.text().contains("Noted."), "{protocol:?}");
        assert_eq!(script.results(), ["Large"]);
    }
}
