//! The tool loop, with real workers.

use everthread_testkit::*;

const ADD: &str = "def add(a: int, b: int) -> dict:\n    '''Add.'''\n    return {'sum': a + b}\n";
const SHOUT: &str = "export const parameters = { type: 'object', properties: { text: { type: 'string' } } };
export const description = 'Shout.';
export default ({ text }, ctx) => `${text.toUpperCase()} on ${ctx.threadId}`;";

#[tokio::test]
async fn each_call_is_announced_run_and_answered_in_both_languages() {
    needs!("python3", "node");
    let app = app().file("agents/chat/tools/add.py", ADD).file("agents/chat/tools/shout.mjs", SHOUT).start().await;
    let made = raw_calls([("c1", "add", r#"{"a":2,"b":3}"#), ("c2", "shout", r#"{"text":"hé"}"#)]);
    let script = app.script([made, say("Done")]);
    let stream = app.stream("t", &script).await.finish().await;

    let names = ["tool_call_args", "usage", "tool_call", "tool_result", "chunk", "usage", "message_end", "done"];
    assert_eq!(stream.names(), names);
    assert_eq!(script.results(), [r#"{"sum":5}"#, "HÉ on t"]);
    let message = &stream.output()["messages"][1]["kwargs"]["id"];
    let delta = json!({ "id": "c1", "name": "add", "delta": r#"{"a":2,"b":3}"#, "messageId": message });
    assert_eq!(stream.all("tool_call_args")[0], delta);
    let input = json!({ "a": 2, "b": 3 });
    assert_eq!(stream.all("tool_call")[0], json!({ "id": "c1", "name": "add", "input": input, "messageId": message }));
    let result = stream.all("tool_result").into_iter().find(|result| result["id"] == "c2").unwrap();
    let kwargs = &result["output"]["kwargs"];
    assert_eq!([&kwargs["content"], &kwargs["status"], &kwargs["tool_call_id"]], ["HÉ on t", "success", "c2"]);
    assert_eq!(kwargs["additional_kwargs"]["b4_step"]["status"], "completed");
}

#[tokio::test]
async fn calls_run_side_by_side_and_the_model_gets_results_in_call_order() {
    needs!("python3");
    let app = app().with_work().start().await;
    let script = app
        .script([calls([("work", json!({ "label": "slow", "hold": true })), ("work", json!({ "label": "quick" }))])]);
    let mut stream = app.stream("t", &script).await;
    assert_eq!(stream.until("tool_result").await["output"]["kwargs"]["content"], "did quick");
    app.let_go("slow");
    stream.finish().await;
    assert_eq!(script.results(), ["did slow", "did quick"]);
}

#[tokio::test]
async fn a_bad_call_gets_an_error_result_and_the_run_goes_on() {
    needs!("python3");
    let boom = "def boom():\n    '''Fail.'''\n    raise ValueError('exploded')\n";
    let app = app().with_work().file("agents/chat/tools/boom.py", boom).start().await;
    let made =
        [("", "boom", ""), ("x", "nope", "{}"), ("x", "work", r#"{"label":1}"#), ("y", "work", r#"{"label":"cu"#)];
    let script = app.script([raw_calls(made), say("Sorry")]);
    let stream = app.stream("t", &script).await.finish().await;

    assert_eq!(stream.text(), "Sorry");
    let hints = ["ValueError: exploded", "Unknown tool: nope", "label: 1 is not of type", "not a complete JSON object"];
    assert_eq!(script.results().len(), hints.len());
    for (result, hint) in script.results().iter().zip(hints) {
        assert!(result.contains(hint), "{result}");
    }
    assert!(stream.all("tool_result").iter().all(|result| result["output"]["kwargs"]["status"] == "error"));
    assert_eq!(stream.output()["messages"][1]["kwargs"]["invalid_tool_calls"][0]["args"], r#"{"label":"cu"#);
    assert_eq!(app.folder.read("trace.log"), "");
}

#[tokio::test]
async fn a_call_id_that_the_thread_has_seen_is_replaced() {
    needs!("python3");
    let app = app().with_work().start().await;
    let mut ids = Vec::new();
    for _ in 0..2 {
        let script = app.script([raw_calls([("call_0", "work", r#"{"label":"a"}"#)]), say("Done")]);
        let stream = app.stream("t", &script).await.finish().await;
        assert_eq!(stream.text(), "Done");
        ids.push(stream.all("tool_call")[0]["id"].clone());
    }
    assert!(ids[0] == "call_0" && ids[1] != "call_0");
}

#[tokio::test]
async fn the_step_limit_ends_a_run_that_only_calls_tools() {
    let app = app().agent("chat", "max_steps: 2").start().await;
    let script = app.script((0..5).map(|_| call("nope", json!({}))));
    assert!(app.wait("t", &script).await.message().contains("max_steps of 2"));
    assert_eq!(script.requests().len(), 2);
    app.wait("t", &app.script([])).await.ok();
}

#[tokio::test]
async fn cancel_answers_the_call_in_flight_and_the_thread_goes_on() {
    needs!("python3");
    let app = app().with_work().start().await;
    let stream = app.stream("t", &app.script([call("work", json!({ "label": "stuck", "hold": true }))])).await;
    app.until_started("stuck").await;
    app.cancel("t").await.ok();
    assert!(stream.finish().await.names().ends_with(&["tool_call", "tool_result", "done"]));

    let next = app.script([call("work", json!({ "label": "next" }))]);
    app.wait("t", &next).await.ok();
    assert!(next.results()[0].contains("cancelled") && next.results()[1] == "did next");
}

#[tokio::test]
async fn a_call_past_its_time_limit_is_stopped() {
    needs!("python3");
    let app = app().with_work().config("[limits]\ntool_call = '50ms'").start().await;
    let script = app.script([call("work", json!({ "label": "stuck", "hold": true }))]);
    app.wait("t", &script).await.ok();
    assert!(script.results()[0].contains("limits.tool_call"));
}

#[tokio::test]
async fn a_huge_result_is_stored_whole_and_cut_for_the_model() {
    needs!("python3");
    let flood = "def flood():\n    '''Say much.'''\n    return '🧵' * 100_000\n";
    let app = app().file("agents/chat/tools/flood.py", flood).start().await;
    let script = app.script([call("flood", json!({}))]);
    let output = app.wait("t", &script).await.ok();
    assert_eq!(transcript(&output)[2].matches('🧵').count(), 100_000);
    assert_eq!(script.results()[0].matches('🧵').count(), 40_000);
}
