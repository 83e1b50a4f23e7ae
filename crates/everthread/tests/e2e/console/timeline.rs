//! `GET T/_timeline`. `console/tests` holds the bars' times against a clock.

use everthread_testkit::*;

async fn turns(thread: &ApiThread, query: &str) -> Vec<Value> {
    thread.client.list(&thread.path(&format!("/_timeline?{query}")), "turns").await
}

/// The latest turn's bars, indented by their depth.
async fn bars(thread: &ApiThread) -> Vec<String> {
    let line = |bar: &Value| {
        let [kind, name, status] = ["kind", "name", "status"].map(|key| bar[key].as_str().unwrap_or("-"));
        let name = if name.contains('/') { "m" } else { name };
        format!("{}{kind} {name} {status}", " ".repeat(bar["depth"].as_u64().unwrap().try_into().unwrap()))
    };
    turns(thread, "limit=1").await.iter().flat_map(|turn| turn["bars"].as_array().unwrap()).map(line).collect()
}

async fn until_bars(thread: &ApiThread, expected: &[&str]) {
    eventually(&format!("the bars are {expected:?}"), async || bars(thread).await == expected).await;
}

#[tokio::test]
async fn a_wait_for_approval_is_nobodys_time_but_its_own_and_outlives_a_crash() {
    needs!("python3");
    let mut app = app()
        .agent("chat", "tools: [work, gated]\napprove: [gated]")
        .shared_tools(&["work", "gated"])
        .with_users()
        .start()
        .await;
    let both = calls([("gated", json!({ "label": "a" })), ("work", json!({ "label": "b" }))]);
    let thread = app.user("alice").create("chat").await;
    let interrupts = thread.park(&app.script([both, say("Done")])).await;
    let parked = ["model m completed", "tool work completed", "approval gated waiting"];
    assert_eq!(bars(&thread).await, parked);

    app.crash().await;
    let thread = thread.through(&app.user("alice"));
    thread.resume([answer(&interrupts[0], "once")]).await.ok();
    thread.settled().await;
    let done = ["approval gated completed", "tool gated completed", "model m completed"];
    assert_eq!(bars(&thread).await, [&parked[..2], &done].concat());
    let shown = turns(&thread, "").await.remove(0)["bars"].take();
    for pair in shown.as_array().unwrap().windows(2) {
        assert!(pair[0]["ended_at"].as_i64().unwrap() <= pair[1]["started_at"].as_i64().unwrap(), "{pair:?}");
    }
    assert_eq!(shown[2]["decision"]["decision"], "once");
}

#[tokio::test]
async fn each_failed_attempt_has_a_bar_and_a_fragment_adds_none() {
    let app = app().with_users().start().await;
    let thread = app.user("alice").create("chat").await;
    thread.turn(&app.script([fail(503, "Overloaded").then(say("Here"))])).await;
    assert_eq!(bars(&thread).await, ["model m failed", "model m completed"]);
    assert!(turns(&thread, "").await[0]["bars"][0]["error"].as_str().unwrap().contains("Overloaded"));

    for step in [fail(400, "No such model"), say("Half a").broken_off()] {
        thread.turn(&app.script([step])).await;
        assert_eq!(bars(&thread).await, ["model m failed"]);
    }
}

#[tokio::test]
async fn a_subagents_model_in_flight_shows_beneath_it_until_the_run_is_stopped() {
    let app = app().agent("chat/subagents/clerk", "description: Files things.").with_users().start().await;
    let (thread, inner) = (app.user("alice").create("chat").await, app.script([say("Hm").pausing()]));
    thread.say(&app.script([call("task", json!({ "subagent": "clerk", "input": &*inner }))])).await;
    until_bars(&thread, &["model m completed", "subagent clerk running", " model - running"]).await;
    thread.stop().await.ok();
    let stopped = bars(&thread).await;
    assert_eq!(
        (&stopped[..2], stopped.len()),
        (&["model m completed", "subagent clerk cancelled"].map(String::from)[..], 3)
    );
    assert!(stopped[2].starts_with(" model ") && stopped[2].ends_with(" cancelled"), "{stopped:?}");
}

#[tokio::test]
async fn a_workflow_shows_its_steps_questions_and_sleeps_but_no_steps_value() {
    needs!("python3");
    let code = "await ctx.step('fetch', lambda: 'a-secret')\nawait ctx.ask('Go on?')\nawait ctx.sleep(3600)";
    let app = app().workflow("flow", "", code, "").with_users().start().await;
    let run = app.user("alice").submit_run(json!({ "route": "/flow#workflow", "thread_id": "t" })).await;
    run.until("waiting").await;
    let thread = app.user("alice").thread("t");
    assert_eq!(bars(&thread).await, ["step fetch completed", "question - waiting"]);
    thread.resume([answer(&thread.interrupts().await[0], "yes")]).await.ok();
    until_bars(&thread, &["step fetch completed", "question - completed", "sleep - waiting"]).await;
    run.cancel().await.ok();
    assert_eq!(bars(&thread).await[2], "sleep - cancelled");
    assert!(!thread.get("/_timeline").await.text().contains("a-secret"));
}

#[tokio::test]
async fn pages_give_each_turn_once_and_a_run_gives_its_own() {
    let app = app().with_users().start().await;
    let thread = app.user("alice").create("chat").await;
    for number in 0..70 {
        thread.turn(&number.to_string()).await;
    }
    let (mut titles, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = thread.get(&format!("/_timeline?limit=33{cursor}")).await.ok();
        titles.extend(page["turns"].as_array().unwrap().iter().map(|turn| turn["title"].clone()));
        let Some(next) = page["next_cursor"].as_str() else { break };
        cursor = format!("&cursor={next}");
    }
    assert_eq!(titles, Vec::from_iter((0..70).rev().map(|number| json!(number.to_string()))));

    let of_run = format!("/_timeline?run_id={}", app.user("alice").runs("").await[2]["id"].as_str().unwrap());
    let page = thread.get(&of_run).await.ok();
    assert_eq!(
        (each(page["turns"].as_array().unwrap(), "/title"), &page["next_cursor"]),
        (json!(["67"]), &Value::Null)
    );
    assert_eq!(app.user("alice").create("chat").await.get(&of_run).await.code(), (404, "run_not_found"));
}

#[tokio::test]
async fn a_workflows_wait_for_children_and_the_code_that_fails_it_have_bars() {
    needs!("python3");
    let code = "runs = [await ctx.start('/child#workflow', {}) for _ in 'ab']\nawait asyncio.gather(*map(ctx.result, runs))\n\
                await ctx.step('check', lambda: None)\n__import__('time').sleep(0.05)\nraise ValueError('no')";
    let app = app().workflow("flow", "", code, "").workflow("child", "", "await ctx.ask('Well?')", "");
    let app = app.with_users().start().await;
    let alice = app.user("alice");
    let run = alice.submit_run(json!({ "route": "/flow#workflow", "thread_id": "t" })).await;
    until_bars(&alice.thread("t"), &["children - waiting"]).await;
    eventually("both ask", async || alice.inbox().await.len() == 2).await;
    for asked in alice.inbox().await {
        alice.thread(asked["threadId"].as_str().unwrap()).resume([answer(&asked, "Yes")]).await.ok();
    }
    run.until("failed").await;
    assert_eq!(bars(&alice.thread("t")).await, ["children - completed", "step check completed", "step - failed"]);
}

#[tokio::test]
async fn each_message_has_its_own_handlers_bar_however_they_queue() {
    needs!("python3");
    let code = "while not os.path.exists('go'): await asyncio.sleep(0.01)\nif message['content'] == 'bad': raise ValueError('no')";
    let app = app().handler("chat", "", code, "").with_users().start().await;
    let thread = app.user("alice").create("chat").await;
    thread.say("a").await;
    until_bars(&thread, &["step handler running"]).await;
    thread.say("bad").await;
    thread.say("c").await;
    app.folder.write("go", "");
    thread.settled().await;
    let shown = turns(&thread, "").await;
    assert_eq!(each(&shown, "/title"), json!(["c", "bad", "a"]));
    assert_eq!(each(&shown, "/bars/0/status"), json!(["completed", "failed", "completed"]));
    assert!(shown.iter().all(|turn| turn["bars"][1].is_null()));
}
