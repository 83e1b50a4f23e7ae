//! A thread's activity, restored as turns.

use everthread_testkit::*;

/// The value without its times, which are checked to be in order.
fn timeless(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(timeless).collect(),
        Value::Object(fields) => {
            let times: Vec<_> =
                fields.iter().filter(|(key, _)| key.ends_with("At")).map(|(_, at)| at.as_i64().unwrap()).collect();
            assert!(times.is_sorted() && times.iter().all(|at| *at > 1_700_000_000_000), "{value}");
            fields
                .iter()
                .filter(|(key, _)| !key.ends_with("At"))
                .map(|(key, value)| (key.clone(), timeless(value)))
                .collect()
        }
        other => other.clone(),
    }
}

#[tokio::test]
async fn a_turn_shows_its_reasoning_plan_tools_and_subagents() {
    let app =
        app().agent("chat", "tools: [writeTodos]").agent("chat/subagents/helper", "description: Helps.").start().await;
    let plan = |status: &str| json!({ "todos": [{ "content": "Go", "status": status }] });
    let child = app.script([raw_calls([("c2", "nope", "{}")]), say("Report")]);
    let task = raw_calls([("c1", "task", json!({ "subagent": "helper", "input": *child }).to_string())]);
    let steps =
        [call("writeTodos", plan("pending")), task, call("writeTodos", plan("completed")), say("End").thinking("Hm")];
    let messages = app.wait("t", &app.script(steps)).await.ok()["messages"].clone();
    let (asked, answer) =
        (messages[0]["kwargs"]["id"].as_str().unwrap(), messages[7]["kwargs"]["id"].as_str().unwrap());

    let failed = json!({ "kind": "tool", "id": "c2", "name": "nope", "args": "{}", "status": "failed", "result": child.results()[0] });
    let inner =
        json!({ "runId": "c1", "status": "done", "steps": [failed], "text": "Report", "approvals": [], "failed": 1 });
    let steps = json!([
        { "kind": "plan", "id": format!("b4:plan:{asked}"), "todos": plan("completed")["todos"] },
        { "kind": "subagent", "id": "c1", "name": "helper", "description": "Helps.", "status": "done", "result": "Report", "turn": inner },
        { "kind": "reasoning", "id": format!("rspan:{answer}"), "messageId": format!("rsn:{answer}"), "text": "Hm", "status": "done" },
    ]);
    let turn = json!({ "runId": asked, "status": "done", "steps": steps, "text": "End", "approvals": [], "failed": 1 });
    assert_eq!(timeless(&json!(app.turns("t").await)), json!([turn]));
}

#[tokio::test]
async fn each_turn_has_the_status_that_it_ended_with() {
    let app = app().agent("chat", "tools: [runBash]").start().await;
    let parking = || app.script([call("runBash", json!({ "command": "id" }))]);
    app.wait("t", &app.script([fail(400, "broken")])).await;
    app.stream("t", &app.script([say("|never")])).await;
    assert_eq!(each(&app.turns("t").await, "/status"), json!(["failed", "working"]));
    app.cancel("t").await.ok();
    app.resume("t", &app.park("t", &parking()).await, "deny").await.finish().await;
    app.park("t", &parking()).await;
    app.wait("t", &parking()).await.ok();

    let turns = app.turns("t").await;
    assert_eq!(each(&turns, "/status"), json!(["failed", "stopped", "done", "stopped", "awaiting"]));
    assert_eq!(each(&turns, "/steps/0/status"), json!([null, null, "denied", "denied", "awaiting"]));
    assert_eq!(each(&turns, "/failed"), json!([0, 0, 0, 0, 0]));
    assert_eq!(turns[4]["steps"][0]["approval"]["interruptId"], app.pending("t").await[0]["interruptId"]);
    assert!(turns[0]["error"].as_str().unwrap().contains("broken"));
}

#[tokio::test]
async fn a_long_thread_gives_its_newest_whole_turns() {
    let app = app().start().await;
    let pair = |n: usize| {
        [json!({ "role": "user", "content": "q" }), json!({ "role": "assistant", "content": n.to_string() })]
    };
    let messages: Vec<_> = (0..1100).flat_map(pair).chain([json!({ "role": "user", "content": "last" })]).collect();
    app.post("/threads/t/runs/wait", json!({ "route": "/chat#agent", "input": { "messages": messages } })).await.ok();
    let restored = app.get("/threads/t/turns").await;
    assert_eq!((restored.header("cache-control"), &restored.json["truncated"]), ("no-store", &json!(true)));
    let turns = app.turns("t").await;
    assert_eq!((turns.len(), &turns[0]["text"], &turns[998]["text"]), (999, &json!("102"), &json!("ok")));
}

#[tokio::test]
async fn a_failed_turn_is_replayed_as_failed_whatever_the_next_input_begins_with() {
    let app = app().start().await;
    app.wait("t", &app.script([fail(400, "no such model")])).await;
    let messages = json!([{ "role": "system", "content": "Be brief." }, { "role": "user", "content": *app.script([say("Yes.")]) }]);
    app.wait_with("t", json!({ "messages": messages })).await.ok();
    let events = app.get("/threads/t/events").await.ok()["events"].take();
    let of_runs = events.as_array().unwrap().iter().filter(|event| event["type"].as_str().unwrap().starts_with("RUN_"));
    assert_eq!(each(of_runs, "/type"), json!(["RUN_STARTED", "RUN_ERROR", "RUN_STARTED", "RUN_FINISHED"]));
}

#[tokio::test]
async fn a_run_without_input_is_a_turn_of_its_own() {
    let app = app().start().await;
    app.wait("t", "hi").await.ok();
    app.post("/threads/t/runs/wait", json!({ "route": "/chat#agent" })).await.ok();
    assert_eq!(each(&app.turns("t").await, "/text"), json!(["ok", "ok"]));
}

#[tokio::test]
async fn a_thread_restores_after_a_route_that_it_left_is_removed() {
    let mut app = app().agent("draft", "").start().await;
    app.using("draft").wait("t", "one").await.ok();
    app.wait("t", "two").await.ok();
    std::fs::remove_dir_all(app.folder.path().join("agents/draft")).unwrap();
    app.crash().await;
    assert_eq!(app.turns("t").await.len(), 2);
}
