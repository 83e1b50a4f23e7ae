//! `--record`, and replaying what it has saved.

use everthread_testkit::{Folder, Model, Script, call, eventually, fail, json, needs, say};

use super::{assert_says, failure_of, shop_with_model};

const FILE: &str = "cases/recordings/a/a-refund.yaml";

/// Writes a case that has this mock, and whose real model looks an order up.
fn write_case(app: &Folder, model: &Model, mocks: &str) -> Script {
    let script = model.script([call("lookup_order", json!({ "order_id": "A-1" })), say("It cost 89.\nThank you!")]);
    let turns =
        format!("[{{ say: Hi, model: [say: Hello] }}, {{ say: '{}', expect: {{ contains: '89' }} }}]", &*script);
    app.write("cases/a.yaml", format!("- {{ name: a refund, agent: support, mocks: {mocks}, turns: {turns} }}"));
    script
}

#[tokio::test]
async fn a_recording_is_readable_has_no_key_and_replays_on_another_day() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let script = write_case(&app, &model, "{}");
    app.write(".env", "SHOP_TOKEN=a-token-of-the-shop\nSORT_KEY=lookup_order");
    let tool = "import os\ndef lookup_order(order_id: str, ctx) -> str:
    return f'{ctx.thread_id} {os.environ[\"SHOP_TOKEN\"]} sk-the-shops-own-key'\n";
    app.write("tools/lookup_order.py", tool);
    app.fails("test", "the case has no recording").await;
    app.succeeds("test --record").await;

    let recording = app.read(FILE);
    let order = [
        "turn: 2",
        "model: mock/m",
        "You help customers.",
        "earlier_messages: 3",
        "t-<id 1> [hidden] [hidden]",
        "It cost 89.",
    ];
    assert_says(&recording, &order);
    assert_eq!(recording.matches("You help customers").count(), 1);
    let today = &recording.split("Today is ").nth(1).unwrap()[..10];
    app.write(FILE, format!("\u{feff}{}", recording.replace(today, "2020-02-29").replace('\n', "\r\n")));
    app.succeeds("test").await;
    assert_eq!(script.requests().len(), 2);
}

#[tokio::test]
async fn a_request_that_has_changed_fails_with_the_difference() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    write_case(&app, &model, "{}");
    app.succeeds("test --record").await;
    let changes = [
        ("agents/support/agent.md", "You help", "You scold", ["-system: You help", "+system: You scold"]),
        ("agents/support/agent.md", "approve:", "temperature: 0.5\napprove:", ["+ temperature: 0.5", "--record"]),
        ("tools/lookup_order.py", "order_id: str", "order_id: int", ["- type: string", "+ type: integer"]),
        ("everthread.toml", "mock/m", "mock/n", ["expected: mock/m", "actual: mock/n"]),
        (FILE, "exchanges:", "<<<<<<< HEAD\nexchanges:", ["is no recording", "--record"]),
    ];
    for (file, old, new, failure) in changes {
        app.edit(file, old, new);
        assert_says(&failure_of(&app, "test").await, &failure);
        app.edit(file, new, old);
    }
    app.succeeds("test").await;
}

#[tokio::test]
async fn a_tool_whose_result_is_always_new_is_named() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    app.write(
        "tools/lookup_order.py",
        "import uuid\ndef lookup_order(order_id: str) -> str:\n    return str(uuid.uuid4())\n",
    );
    write_case(&app, &model, "{}");
    app.succeeds("test --record").await;
    assert_says(&failure_of(&app, "test").await, &["`lookup_order` has given another result", "add it to `mocks`"]);

    write_case(&app, &model, "{ lookup_order: fixed }");
    app.succeeds("test --record").await;
    app.succeeds("test").await;
}

#[tokio::test]
async fn an_outage_leaves_the_earlier_recording() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let first = write_case(&app, &model, "{}");
    app.succeeds("test --record").await;
    let recording = app.read(FILE);
    app.edit(
        "cases/a.yaml",
        &first,
        &model.script([call("lookup_order", json!({ "order_id": "B" })), fail(503, "Overloaded")]),
    );
    assert_says(&failure_of(&app, "test --record").await, &["ERROR", "Overloaded"]);
    assert_eq!(app.read(FILE), recording);
}

#[tokio::test]
async fn parallel_calls_and_a_workflows_clock_replay() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    let scripts = ["One", "Two", "Three"].map(|text| model.script([say(text)]));
    let workflow =
        "import asyncio\nasync def workflow(input, ctx):\n    await ctx.sleep(90.5)\n    now = await ctx.now()
    runs = [await ctx.start('/support#agent', f'{cue} at {now}') for cue in input]
    return await asyncio.gather(*map(ctx.result, runs))\n";
    app.write("agents/fan/workflow.py", workflow);
    let cues = json!(scripts.each_ref().map(|script| &**script));
    app.write(
        "cases/a.yaml",
        format!("- {{ name: a refund, agent: fan, input: {cues}, expect: {{ output: [One, Two, Three] }} }}"),
    );
    app.succeeds("test --record").await;
    app.succeeds("test").await;
    assert_eq!(scripts.map(|script| script.requests().len()), [1; 3]);
}

#[tokio::test]
async fn a_slow_subagent_in_the_background_answers_as_late_as_it_did() {
    needs!("python3");
    let (app, model) = shop_with_model().await;
    app.write("agents/support/subagents/clerk/agent.md", "---\nbackground: true\n---\nYou file things.");
    app.write(
        "tools/lookup_order.py",
        "import time\ndef lookup_order() -> str:\n    time.sleep(0.2)\n    return 'found'\n",
    );
    let clerk = model.script([say("Filed | it")]);
    let task = call("task", json!({ "subagent": "clerk", "input": &*clerk }));
    let parent = model.script([task, call("lookup_order", json!({})), say("Under way"), say("It is filed")]);
    let case =
        format!("- {{ name: a refund, agent: support, say: '{}', expect: {{ contains: It is filed }} }}", &*parent);
    app.write("cases/a.yaml", case);
    let release = async {
        eventually("the parent has gone on", async || parent.requests().len() == 3).await;
        clerk.release();
    };
    tokio::join!(app.succeeds("test --record"), release);
    app.succeeds("test").await;
}
