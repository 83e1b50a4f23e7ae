//! Subagents that run inline, in their caller's thread.

use everthread_testkit::*;

const TOOLS: &str = "description: Helps.\ntools: [work, gated]\napprove: [gated]";

fn family() -> AppBuilder {
    app()
        .shared_tools(&["work", "gated"])
        .agent("chat/subagents/helper", TOOLS)
        .agent("chat/subagents/helper/subagents/inner", TOOLS)
}

fn task(id: &str, subagent: &str, input: &str) -> (String, &'static str, String) {
    (id.into(), "task", json!({ "subagent": subagent, "input": input }).to_string())
}

#[tokio::test]
async fn parallel_subagents_see_only_their_input_and_every_frame_names_its_call() {
    let app = app().agent("chat/subagents/helper", "description: Helps.").start().await;
    let (one, two) = (app.script([say("First |one")]), app.script([say("Second |two")]));
    let parent = app.script([raw_calls([task("c1", "helper", &one), task("c2", "helper", &two)]), say("Both")]);
    let stream = app.stream("t", &parent).await;
    tokio::join!(one.until_paused(1), two.until_paused(1));
    two.release();
    one.release();
    let stream = stream.finish().await;

    assert_eq!(one.history(), ["system: Be brief.".into(), format!("user: {}", &*one)]);
    assert_eq!((parent.results(), stream.text()), (vec!["First one".into(), "Second two".into()], "Both".into()));
    let words = |call: &str| -> String {
        let own = stream.all("subagent.token").into_iter().filter(|token| token["call_id"] == call);
        own.map(|token| token["data"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!([words("c1"), words("c2")], ["First one", "Second two"]);
    let mut start = json!({ "call_id": "c1", "subagent": "helper", "route_id": "/chat/subagents/helper", "depth": 1, "description": "Helps." });
    assert_eq!(stream.all("subagent.start")[0], start);
    start["final_message"] = "First one".into();
    assert!(stream.all("subagent.end").contains(&start));
    assert_eq!(transcript(stream.output()).len(), 5);
}

#[tokio::test]
async fn a_nested_prompt_is_answered_through_the_root() {
    needs!("python3");
    let app = family().start().await;
    let inner = app.script([
        call("work", json!({ "label": "before" })),
        call("gated", json!({ "label": "after" })),
        say("Deep"),
    ]);
    let helper = app.script([raw_calls([task("c2", "inner", &inner)]), say("Middle")]);
    let parent = app.script([raw_calls([task("c1", "helper", &helper)])]);
    let first = app.stream("t", &parent).await.finish().await;
    assert_eq!(each(&first.all("subagent.start"), "/parent_call_id"), json!([null, "c1"]));
    assert_eq!((each(&first.all("interrupt"), "/callId"), first.all("subagent.end")), (json!(["c2"]), vec![]));

    let second = app.resume("t", &first.all("interrupt"), "once").await.finish().await;
    assert_eq!(each(&second.all("subagent.end"), "/final_message"), json!(["Deep", "Middle"]));
    assert_eq!((app.starts("before"), app.starts("after"), inner.requests().len()), (1, 1, 3));
}

#[tokio::test]
async fn a_subagent_continues_in_place_after_a_crash() {
    needs!("python3");
    let mut app = family().start().await;
    let child = app.script([call("work", json!({ "label": "a" })), say("Lo|st").then(say("Found"))]);
    let parent = app.script([raw_calls([task("c1", "helper", &child)])]);
    app.stream("t", &parent).await.until("subagent.token").await;
    app.crash().await;
    assert_eq!(app.settled("t").await[2], "Tool: Found");
    assert_eq!((app.starts("a"), child.history().len()), (1, 4));
}

#[tokio::test]
async fn cancelling_the_root_stops_its_subagents() {
    let app = app().agent("chat/subagents/helper", "description: Helps.").start().await;
    let child = app.script([say("Half|")]);
    let stream = app.stream("t", &app.script([raw_calls([task("c1", "helper", &child)])])).await;
    child.until_paused(1).await;
    app.cancel("t").await.ok();
    child.until_paused(0).await;
    let stream = stream.finish().await;
    assert_eq!((stream.all("subagent.end").len(), stream.all("tool_result").len()), (0, 1));
    app.wait("t", &app.script([])).await.ok();
}

#[tokio::test]
async fn a_subagent_that_fails_is_unknown_or_is_denied_is_a_result() {
    let app = app().agent("chat", "approve: [costly]").agent("chat/subagents/helper", "description: Helps.");
    let app = app.agent("chat/subagents/costly", "description: Costs.").start().await;
    let broken = app.script([say("Cut").broken_off()]);
    let parent =
        app.script([raw_calls([task("c1", "helper", &broken), task("c2", "nobody", ""), task("c3", "costly", "go")])]);
    let interrupts = app.park("t", &parent).await;
    let detail = json!({
        "parentRouteId": "/chat", "subagentName": "costly", "subagentRouteId": "/chat/subagents/costly",
        "inputPreview": "go", "suggestedPattern": r#"["/chat","costly"]"#,
    });
    assert_eq!([&interrupts[0]["detail"], &interrupts[0]["threadId"]], [&detail, &json!("t")]);
    app.resume("t", &interrupts, "deny").await.finish().await;
    let hints = ["subagent_failed: mock/m", "[B4_E5003] Unknown subagent: nobody", "[B4_E3002] Permission denied"];
    assert!(parent.results().iter().zip(hints).all(|(result, hint)| result.contains(hint)), "{:?}", parent.results());
}
