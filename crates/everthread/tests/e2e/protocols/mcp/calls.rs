//! Tools, their arguments and their results; progress and cancelling.

use everthread_testkit::*;

use super::{client::*, gated_app, labelled, saying};

#[tokio::test]
async fn each_agent_is_a_tool_that_continues_its_thread() {
    let app = app()
        .with_users()
        .agent("city", "title: City\noutput: { type: object, required: [name] }")
        .agent("private", "roles: [staff]")
        .agent("a/b", "")
        .agent("a_b", "")
        .file("agents/shop/[branch]/agent.md", "Serve {{ params.branch }}.")
        .start()
        .await;
    let alice = app.user("alice");
    for mcp in Mcp::both(&alice, json!({})).await {
        let tools = mcp.request("tools/list", json!({})).await.ok()["result"]["tools"].take();
        let names = each(tools.as_array().unwrap(), "/name");
        let (clashing, shop) = (names[0].as_str().unwrap(), &tools[4]["inputSchema"]);
        assert_eq!(names, json!([clashing, "a_b", "chat", "city", "shop_branch"]));
        assert_eq!((&tools[3]["title"], &shop["required"]), (&json!("City"), &json!(["message", "params"])));
        let result = mcp.call(clashing, saying(&app.script([say("Nested.")]))).await;
        assert_eq!(alice.runs(&format!("thread_id={}", thread_of(&result))).await[0]["route"], "/a/b#agent");

        let (first, second) = (app.script([say("One.").thinking("Hm.")]), app.script([say("Tw").ending("length")]));
        let result = mcp.call("chat", saying(&first)).await;
        let thread = thread_of(&result);
        let cut = mcp.call("chat", json!({ "message": &*second, "thread_id": thread })).await;
        assert_eq!((text(&result), text(&cut), thread_of(&cut)), ("One.", "Tw", thread));
        assert_eq!(cut["content"][1]["text"], "The answer was cut short by the model's output limit.");
        assert!(second.history().contains(&"assistant: One.".into()));
        assert_eq!(mcp.call("chat", json!({ "message": "", "thread_id": thread })).await, cut);

        let repaired = mcp.call("city", saying(&app.script([say("{}"), say(r#"{"name":"Oslo"}"#)]))).await;
        assert_eq!(repaired["structuredContent"]["output"], json!({ "name": "Oslo" }));
        assert_eq!(text(&repaired), r#"{"name":"Oslo"}"#);

        let script = app.script([say("Open.")]);
        assert_eq!(
            text(&mcp.call("shop_branch", saying(&script)).await),
            "shop/[branch] needs a value for its parameter `branch` (invalid_request)"
        );
        mcp.call("shop_branch", json!({ "message": &*script, "params": { "branch": "north" } })).await;
        assert!(script.requests()[0]["messages"][0].to_string().contains("Serve north."));
    }
}

#[tokio::test]
async fn a_call_reports_progress_counts_as_a_stream_and_can_be_cancelled() {
    needs!("python3");
    let app = gated_app().config("[server]\nheartbeat = '100ms'\n[limits]\nuser_streams = 1").start().await;
    let alice = app.user("alice");
    let [older, newer] = Mcp::both(&alice, with_forms()).await;
    for mcp in [&older, &newer] {
        let script = app.script([labelled("work", "a"), say("Half |done.")]);
        let params = json!({ "name": "chat", "arguments": saying(&script), "_meta": { "progressToken": "p" } });
        let mut calling = mcp.begin_with(params).await;
        script.until_paused(1).await;
        let mut told = Vec::new();
        while !told.contains(&json!("Running work")) || !told.last().unwrap().is_null() {
            let mut progress = calling.notified("notifications/progress").await["params"].take();
            assert_has(&progress, json!({ "progressToken": "p", "progress": told.len() as f64 + 1.0 }));
            told.push(progress["message"].take());
        }
        assert!(text(&mcp.call("chat", json!({ "message": "hi" })).await).ends_with("(too_many_streams)"));
        script.release();
        assert_eq!(text(&calling.result().await), "Half done.");
    }

    // With no progress to report, the newer call has its head only from the heartbeat.
    let script = app.script([say("Quiet|.")]);
    let mut calling = newer.begin("chat", saying(&script)).await;
    calling.stream.until(":").await;
    script.release();
    assert_eq!(text(&calling.result().await), "Quiet.");

    let script = app.script([say("Never|")]);
    let mut calling = older.begin("chat", saying(&script)).await;
    script.until_paused(1).await;
    older.through(&app.user("bob")).cancel(&calling).await;
    Mcp::older(&alice, json!({})).await.cancel(&calling).await;
    assert_eq!(alice.runs("").await[0]["status"], "running");
    older.cancel(&calling).await;
    assert_eq!(status(&calling.result().await), "cancelled");

    let mut calling = older.begin("chat", saying(&app.script([labelled("gated", "never")]))).await;
    calling.elicitation().await;
    older.cancel(&calling).await;
    assert_eq!((status(&calling.result().await), app.starts("never")), (&json!("cancelled"), 0));

    let script = app.script([say("Never|")]);
    let calling = newer.begin("chat", saying(&script)).await;
    script.until_paused(1).await;
    drop(calling);
    eventually("the run is cancelled", async || alice.runs("").await[0]["status"] == "cancelled").await;
}

#[tokio::test]
async fn a_thread_that_is_handed_over_says_so() {
    let app = app().with_users().agent("chat", "handover: [staff]").start().await;
    let mcp = Mcp::newer(&app.user("alice"), json!({}));
    let script = app.script([call("handOver", json!({ "reason": "Hard" })), say("One moment.")]);
    let first = mcp.call("chat", saying(&script)).await;
    let second = mcp.call("chat", json!({ "message": "Hello?", "thread_id": thread_of(&first) })).await;
    assert_eq!(text(&second), "The thread is handed over to a person, who will answer there.");
}

#[tokio::test]
async fn a_handlers_messages_are_one_answer_and_a_form_tells_what_it_cannot_hold() {
    needs!("python3");
    let handler = "for text in ['One', 'Two']:\n    await ctx.inject_message(role='assistant', content=text)";
    let asks = "return await ctx.ask('Which?', schema={'type': 'integer', 'enum': [1, 2]})";
    let app = app().handler("twice", "", handler, "").workflow("pick", "", asks, "").start().await;
    let mcp = Mcp::newer(&app, with_forms());
    assert_eq!(text(&mcp.call("twice", json!({ "message": "Hi" })).await), "One\n\nTwo");
    let choose = |form: &Value| {
        assert!(form["message"].as_str().unwrap().contains(r#""enum":[1,2]"#), "{form}");
        accept(json!({ "answer": 2 }))
    };
    assert_eq!(text(&mcp.converse("pick", json!({}), choose).await), "2");
}
