//! Interrupts, their answers, and the rules that answer beforehand.

use everthread_testkit::*;
use futures_util::future::join_all;

fn gated(front: &str) -> AppBuilder {
    app().shared_tools(&["work", "gated"]).agent("chat", &format!("tools: [work, gated, runBash]\n{front}"))
}

fn labelled(tool: &'static str, label: &str) -> (&'static str, Value) {
    (tool, json!({ "label": label }))
}

fn bash(command: &str) -> (&'static str, Value) {
    ("runBash", json!({ "command": command }))
}

#[tokio::test]
async fn a_parked_thread_survives_a_restart_and_resumes_where_it_stopped() {
    needs!("python3");
    let mut app = gated("approve: [gated]").start().await;
    let script =
        app.script([raw_calls([("c1", "gated", r#"{"label":"a"}"#), ("c2", "work", r#"{"label":"b"}"#)]), say("Done")]);
    let interrupts = app.park("t", &script).await;
    let id = &interrupts[0]["interruptId"];
    let detail = json!({ "toolName": "gated", "argsPreview": r#"{"label":"a"}"#, "suggestedPattern": "gated" });
    let prompt = json!({ "interruptId": id, "type": "permission-request", "kind": "tool", "detail": detail, "toolCallId": "c1" });
    assert_eq!(interrupts, std::slice::from_ref(&prompt));

    app.crash().await;
    let pending = app.pending("t").await;
    assert_eq!((&pending[0]["value"], pending[0]["resumeKey"].as_str().unwrap().len()), (&prompt, 32));
    assert_eq!(app.attach("t").await.until("state").await["interrupts"], json!(pending));
    let thread = app.get("/threads/t").await.ok();
    assert_eq!([&thread["status"], &thread["metadata"]["parked_route"]], ["interrupted", "/chat#agent"]);
    let state = app.state("t").await;
    assert_eq!((&state["next"], state["metadata"].get("b4:turn")), (&json!(["__interrupt__"]), None));
    assert_eq!(app.cancel("t").await.code(), (409, "no_run_in_flight"));
    assert_eq!((app.starts("a"), app.starts("b")), (0, 1));

    let resumed = app.using("elsewhere").resume("t", &interrupts, "once").await.finish().await;
    assert_eq!(resumed.names()[..3], ["tool_call", "tool_result", "chunk"]);
    assert_eq!(resumed.all("tool_result")[0]["output"]["kwargs"]["additional_kwargs"]["b4_step"]["decision"], "once");
    assert_eq!(script.results(), ["did a", "did b"]);
    assert_eq!((app.starts("a"), app.starts("b")), (1, 1));
    assert_eq!(app.get("/threads/t").await.ok()["metadata"], json!({ "route": "/chat#agent", "parked_route": null }));
}

#[tokio::test]
async fn a_malformed_resume_names_its_field_and_a_mismatched_one_its_code() {
    let app = app().agent("chat", "tools: [runBash]").start().await;
    let resume = async |body: Value| app.post("/threads/t/resume", body).await;
    let with = |entries: Value| json!({ "route": "/chat#agent", "resume": entries });
    assert_eq!(resume(with(json!([]))).await.code(), (404, "thread_not_found"));
    let interrupts = app.park("t", &app.script([calls([bash("echo a"), bash("echo b")])])).await;
    let good = app.resume_body(&interrupts, "once");
    let (a, b) = (&good["resume"][0], &good["resume"][1]);

    for (body, field) in [
        (json!({ "interrupt_id": "x", "decision": "once" }), "`interrupt_id`"),
        (json!({ "resume": [a, b] }), "`route`"),
        (with(json!({})), "`resume`"),
        (with(json!([a, 1])), "`resume[1]`"),
        (with(json!([{ "status": "cancelled" }])), "`resume[0].interruptId`"),
        (with(json!([{ "interruptId": "x", "status": "done" }])), "`resume[0].status`"),
        (with(json!([{ "interruptId": "x", "status": "resolved", "payload": true }])), "`resume[0].payload`"),
        (with(json!([{ "interruptId": "x", "status": "cancelled", "payload": "once" }])), "`resume[0].payload`"),
        (with(json!([{ "interruptId": "x", "status": "cancelled", "args": {} }])), "`resume[0].args`"),
    ] {
        let refused = resume(body).await;
        assert!(refused.code() == (400, "") && refused.message().starts_with(field), "{}", refused.json);
    }
    assert_eq!(resume(with(json!([]))).await.code(), (409, "resume_required"));
    for entries in
        [json!([a]), json!([a, a]), json!([a, b, b]), json!([a, { "interruptId": "x", "status": "cancelled" }])]
    {
        assert_eq!(resume(with(entries)).await.code(), (409, "interrupt_set_mismatch"));
    }
    assert_eq!(resume(good.clone()).await.status, 200);
    assert_eq!(resume(good).await.code(), (409, "stale_interrupt"));
    assert_eq!(resume(with(json!([]))).await.code(), (409, ""));
}

#[tokio::test]
async fn while_a_resumed_run_lasts_others_are_refused_and_viewers_see_it_as_a_resume() {
    let app = app().agent("chat", "tools: [runBash]").start().await;
    let script = app.script([calls([bash("echo a")]), say("|Done")]);
    let interrupts = app.park("t", &script).await;
    let key = app.pending("t").await[0]["resumeKey"].as_str().unwrap().to_owned();
    let _resumed = app.resume("t", &interrupts, "once").await;

    let again = join_all((0..3).map(|_| app.post("/threads/t/resume", app.resume_body(&interrupts, "once")))).await;
    assert!(again.iter().all(|reply| reply.code() == (409, "resume_in_progress")));
    assert_eq!(app.wait("t", "hi").await.code(), (409, "run_in_flight"));
    let state = app.attach("t").await.until("state").await;
    assert_eq!((&state["resume"], &state["input"]), (&json!(true), &json!({ key: "once" })));
}

#[tokio::test]
async fn denials_reach_the_model_in_the_protocol_s_words() {
    needs!("python3");
    let app = gated("approve: [gated]").start().await;
    let script = app.script([calls([bash("echo a"), labelled("gated", "a")])]);
    let resumed = app.resume("t", &app.park("t", &script).await, "deny").await.finish().await;
    let told = ["Error: Permission denied by user: echo a", "[B4_E3001] Permission denied by user: tool gated"];
    assert_eq!(script.results(), told);
    assert_eq!(each(&resumed.all("tool_result"), "/output/kwargs/status"), json!(["error", "success"]));
    assert_eq!(each(&resumed.all("step"), "/status"), json!(["denied"]));
    assert_eq!(app.starts("a"), 0);
}

#[tokio::test]
async fn each_mode_treats_allowed_denied_and_unruled_calls_its_own_way() {
    let rules = "allow = { bash = ['echo yes'] }\ndeny = { bash = ['echo no'] }";
    for (mode, expected) in
        [("non-interactive", ["yes\\n", "by user", "(fail-closed)"]), ("bypass", ["yes\\n", "no\\n", "other\\n"])]
    {
        let app = app()
            .agent("chat", "tools: [runBash]")
            .config(&format!("[permissions]\nmode = '{mode}'\n{rules}"))
            .start()
            .await;
        let script = app.script([calls(["echo yes", "echo no", "echo other"].map(bash))]);
        app.wait("t", &script).await.ok();
        assert!(
            script.results().iter().zip(expected).all(|(result, part)| result.contains(part)),
            "{:?}",
            script.results()
        );
    }
}

#[tokio::test]
async fn a_deny_rule_stops_a_tool_that_needs_no_approval() {
    needs!("python3");
    let app = gated("").config("[permissions]\ndeny = { tool = ['work'] }").start().await;
    let script = app.script([calls([labelled("work", "a")])]);
    app.wait("t", &script).await.ok();
    assert!(script.results()[0].contains("denied") && app.starts("a") == 0);
}

#[tokio::test]
async fn always_lasts_across_threads_and_restarts_for_its_pattern_only() {
    let mut app = app().agent("chat", "tools: [runBash]").start().await;
    let interrupts = app.park("a", &app.script([calls([bash("echo same one")])])).await;
    app.resume("a", &interrupts, "always").await.finish().await;
    app.crash().await;
    let interrupts =
        app.park("b", &app.script([calls(["echo same two", "echo same; id", "echo other"].map(bash))])).await;
    assert_eq!(each(&interrupts, "/detail/command"), json!(["echo same; id", "echo other"]));
}

#[tokio::test]
async fn when_asks_only_if_it_holds_or_cannot_be_told() {
    needs!("python3");
    let app = gated("approve:\n  gated: { when: \"args.label == 'big'\" }\n  work: { when: 'args.amount > 50' }")
        .start()
        .await;
    let made = calls([labelled("gated", "big"), labelled("gated", "small"), labelled("work", "unsure")]);
    let interrupts = app.park("t", &app.script([made])).await;
    assert_eq!(each(&interrupts, "/detail/argsPreview"), json!([r#"{"label":"big"}"#, r#"{"label":"unsure"}"#]));
    assert_eq!(app.starts("small"), 1);
}

#[tokio::test]
async fn an_expired_prompt_is_a_denial_and_its_neighbour_stays() {
    needs!("python3");
    let app = gated("approve:\n  gated: { expires: 50ms }\n  work:").start().await;
    let script = app.script([calls([labelled("gated", "late"), labelled("work", "patient")])]);
    let interrupts = app.park("t", &script).await;
    eventually("one prompt is left", async || each(&app.pending("t").await, "/value") == json!(interrupts[1..])).await;
    app.resume("t", &interrupts[1..], "once").await.finish().await;
    assert!(script.results()[0].contains("Nobody answered in time"));
    assert_eq!((app.starts("late"), app.starts("patient")), (0, 1));
}

#[tokio::test]
async fn a_new_run_closes_the_prompts_as_denied() {
    let app = app().agent("chat", "tools: [runBash]").start().await;
    let parked = app.wait("t", &app.script([calls([bash("echo a")])])).await.ok();
    assert_eq!(
        (transcript(&parked).len(), app.status("t").await.as_str(), app.pending("t").await.len()),
        (2, "idle", 1)
    );
    let next = app.script([say("Moving on")]);
    assert_eq!(app.stream("t", &next).await.finish().await.names(), ["chunk", "usage", "message_end", "done"]);
    assert!(next.results()[0].contains("denied") && app.pending("t").await.is_empty());
}

#[tokio::test]
async fn repeating_a_call_whose_outcome_is_unknown_asks_first() {
    needs!("python3");
    let mut app = gated("").config("[permissions]\nallow = { tool = ['work'] }").start().await;
    let pay = || call("work", json!({ "label": "pay", "hold": true }));
    app.stream("t", &app.script([pay(), pay()])).await;
    app.until_started("pay").await;
    app.crash().await;
    app.settled("t").await;
    let pending = app.pending("t").await;
    assert_eq!((&pending[0]["value"]["allowAlways"], app.starts("pay")), (&json!(false), 1));
    app.let_go("pay");
    app.resume("t", &pending, "once").await.finish().await;
    assert_eq!(app.starts("pay"), 2);
}

#[tokio::test]
async fn always_is_not_offered_for_a_rule_that_matches_nothing_and_says_so_if_it_falls_short() {
    let app = app().agent("chat", "tools: [runBash]").with_users().start().await;
    for (command, offered, falls_short) in [
        ("git log -5", Value::Null, Value::Null),
        ("git log | head", Value::Null, json!(true)),
        ("ls; rm x", json!(false), Value::Null),
        ("cat *.txt", json!(false), Value::Null),
    ] {
        let script = app.script([call("runBash", json!({ "command": command }))]);
        let listed = app.user("alice").create("chat").await.park(&script).await.remove(0);
        let shown =
            (&listed["value"]["allowAlways"], &listed["value"]["patternFallsShort"], &listed["args"]["command"]);
        assert_eq!(shown, (&offered, &falls_short, &json!(command)));
    }
}
