//! Runs through `@ag-ui/client`. `ag-ui-validate` checks each stream, and each thread's replay.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::*;

const VALIDATOR: &str = ".venv/bin/ag-ui-validate";

struct Official {
    node: Child,
    lines: Lines<BufReader<ChildStdout>>,
    messages: Value,
}

struct Events(Vec<Value>);

impl Official {
    fn of(app: &Client) -> Option<Self> {
        let missing = ["node_modules/@ag-ui/client", VALIDATOR].into_iter().find(|it| !repository().join(it).exists());
        if !have("node") || missing.is_some_and(|missing| !skip(&format!("{missing} is not installed"))) {
            return None;
        }
        let mut node = Command::new("node");
        node.arg(repository().join("crates/everthread/tests/e2e/agui/drive.mjs"))
            .args([&format!("{}{URL}", app.url), "t"]);
        node.env_clear().env("PATH", std::env::var_os("PATH")?).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut node = node.kill_on_drop(true).spawn().unwrap();
        Some(Self { lines: BufReader::new(node.stdout.take()?).lines(), node, messages: Value::Null })
    }

    async fn ask(&mut self, request: &Value) -> Events {
        self.node.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).await.unwrap();
        let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await.unwrap().unwrap().unwrap();
        let mut report: Value = serde_json::from_str(&line).unwrap();
        assert!(report["error"].is_null() || request["abortOn"].is_string(), "{report}");
        self.messages = report["messages"].take();
        Events(serde_json::from_value(report["events"].take()).unwrap())
    }

    async fn run(&mut self, request: Value) -> Events {
        let events = self.ask(&request).await;
        events.validate(request["resume"].is_array()).await;
        events
    }

    async fn say(&mut self, text: &str) -> Events {
        self.run(json!({ "add": [user("asked", text)] })).await
    }

    /// Checks that a fresh client gets the same transcript from the replay as this one did live.
    async fn restore(&mut self, app: &Client) -> Events {
        // A plan's id holds the run's, and a client's own result has the client's.
        let comparable = |messages: &Value| {
            let mut messages = messages.as_array().unwrap().clone();
            let renamed =
                messages.iter_mut().filter(|message| message["role"] == "activity" || message["role"] == "tool");
            renamed.for_each(|message| message["id"] = Value::Null);
            messages
        };
        let (live, stored) = (comparable(&self.messages), app.get("/threads/t/events").await.ok()["events"].take());
        let times: Vec<_> =
            stored.as_array().unwrap().iter().map(|event| event["timestamp"].as_i64().unwrap()).collect();
        assert!(times.is_sorted());
        let events = self.run(json!({ "replay": stored })).await;
        assert_eq!(comparable(&self.messages), live);
        events
    }
}

impl Events {
    /// The validator looks at one run alone, so it cannot know the calls that a resumed run answers.
    async fn validate(&self, resumed: bool) {
        let folder = Folder::default();
        folder.write("events.jsonl", self.0.iter().map(|event| format!("{event}\n")).collect::<String>());
        let mut validator = Command::new(repository().join(VALIDATOR));
        validator.arg(folder.path().join("events.jsonl")).args(["--max-warnings", "0"]);
        let (code, report) = run_to_end(validator.args(if resumed { &["--off", "AGUI207"][..] } else { &[] })).await;
        assert_eq!(code, 0, "{report}");
    }

    fn types(&self) -> String {
        let mut types: Vec<_> = self.0.iter().map(|event| event["type"].as_str().unwrap()).collect();
        types.dedup();
        types.join(" ")
    }

    fn all(&self, kind: &str, pointer: &str) -> Value {
        each(self.0.iter().filter(|event| event["type"] == kind), pointer)
    }

    fn last(&self) -> &Value {
        self.0.last().unwrap()
    }
}

fn gated() -> AppBuilder {
    app().agent("chat", "tools: [writeFile]\napprove: [writeFile]\nclient_tools: true")
}

fn write() -> (&'static str, Value) {
    ("writeFile", json!({ "path": "a.txt", "content": "a" }))
}

#[tokio::test]
async fn a_run_with_reasoning_a_plan_and_a_tool() {
    let app = app().agent("chat", "tools: [writeTodos, writeFile]").start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let todos = json!([{ "content": "Write", "status": "pending" }]);
    let plan = call("writeTodos", json!({ "todos": todos }));
    let script = app.script([plan, calls([write()]), say("It is written.").thinking("Hm.")]);

    let events = client.say(&script).await;
    assert_eq!(
        events.types(),
        "RUN_STARTED ACTIVITY_SNAPSHOT TOOL_CALL_START TOOL_CALL_ARGS TOOL_CALL_END CUSTOM TOOL_CALL_RESULT \
         REASONING_START REASONING_MESSAGE_START REASONING_MESSAGE_CONTENT REASONING_MESSAGE_END REASONING_END \
         TEXT_MESSAGE_START TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END RUN_FINISHED"
    );
    assert_eq!(events.all("ACTIVITY_SNAPSHOT", "/content/todos"), json!([todos]));
    assert_eq!(events.all("CUSTOM", "/value/status"), json!(["running", "completed"]));
    assert_eq!(events.last()["outcome"], json!({ "type": "success" }));
    assert_has(&events.last()["usage"][0], json!({ "inputTokens": 30, "outputTokens": 15 }));
    let stored = app.state("t").await["values"]["messages"].take();
    let ids = each(stored.as_array().unwrap(), "/kwargs/id");
    assert_eq!((&ids[0], &ids[5]), (&client.messages[0]["id"], &client.messages[5]["id"]));

    client.run(json!({ "add": [user("again", &app.script([say("Again.")]))] })).await;
    assert_eq!(app.transcript("t").await.len(), 8);
    assert_eq!(client.restore(&app).await.all("CUSTOM", "/value/status"), json!(["completed"]));
}

#[tokio::test]
async fn a_stream_that_breaks_is_closed_before_its_error() {
    let app = app().start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let events = client.say(&app.script([say("Half of").broken_off()])).await;
    assert_eq!(events.types(), "RUN_STARTED TEXT_MESSAGE_START TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END RUN_ERROR");
    assert_eq!(events.last()["code"], "model_error");
    assert_eq!(client.restore(&app).await.last()["type"], "RUN_ERROR");
}

#[tokio::test]
async fn a_cancel_from_elsewhere_ends_the_run_and_its_subagent() {
    let app = app().agent("chat/subagents/clerk", "description: Looks.").start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let inner = app.script([say("Looking |on")]);
    let script = app.script([call("task", json!({ "subagent": "clerk", "input": &*inner }))]);
    let (events, ()) = tokio::join!(client.say(&script), async {
        inner.until_paused(1).await;
        app.cancel("t").await.ok();
    });
    assert_eq!(events.all("SUBAGENT_ERROR", "/code"), json!(["cancelled"]));
    assert_eq!(events.last()["outcome"], json!({ "type": "cancelled" }));
    client.restore(&app).await;
}

#[tokio::test]
async fn an_abort_cancels_the_run_and_keeps_its_words() {
    let app = app().start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let script = app.script([say("So |far")]);
    client.ask(&json!({ "add": [user("asked", &script)], "abortOn": "TEXT_MESSAGE_CONTENT" })).await;
    assert_eq!(app.settled("t").await[1], "AI: So ");
    assert_eq!(app.status("t").await, "interrupted");
}

#[tokio::test]
async fn an_approval_resumes_without_announcing_the_call_again() {
    let app = gated().start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let script = app.script([calls([write()]), say("Done.")]);
    let parked = client.say(&script).await;
    let interrupt = &parked.last()["outcome"]["interrupts"][0];
    assert_has(interrupt, json!({ "reason": "tool", "toolCallId": parked.all("TOOL_CALL_START", "/toolCallId")[0] }));
    assert_eq!(interrupt["metadata"], app.pending("t").await[0]["value"]);
    assert_eq!(client.restore(&app).await.last()["outcome"], parked.last()["outcome"]);

    let events = client.run(json!({ "resume": answer(interrupt, "once") })).await;
    assert!(events.types().starts_with("RUN_STARTED CUSTOM TOOL_CALL_RESULT TEXT_MESSAGE_START"), "{}", events.types());
    assert_eq!(client.restore(&app).await.all("RUN_FINISHED", "/outcome/type"), json!(["success"]));
}

#[tokio::test]
async fn nested_subagents_are_suspended_and_taken_up_again() {
    let app = app()
        .agent("chat/subagents/clerk", "description: Passes on.")
        .agent(
            "chat/subagents/clerk/subagents/scribe",
            "description: Writes.\ntools: [writeFile]\napprove: [writeFile]",
        )
        .start()
        .await;
    let Some(mut client) = Official::of(&app) else { return };
    let task = |name: &str, script: &str| call("task", json!({ "subagent": name, "input": script }));
    let scribe = app.script([calls([write()]), say("Written.")]);
    let clerk = app.script([task("scribe", &scribe), say("Passed on.")]);
    let script = app.script([task("clerk", &clerk), say("Done.")]);

    let parked = client.say(&script).await;
    let (ids, interrupt) =
        (parked.all("SUBAGENT_STARTED", "/subagentRunId"), &parked.last()["outcome"]["interrupts"][0]);
    assert_eq!(parked.all("SUBAGENT_STARTED", "/parentSubagentRunId"), json!([null, ids[0]]));
    assert_eq!(parked.all("TOOL_CALL_START", "/subagentRunId"), json!([null, ids[0], ids[1]]));
    let suspended = json!([{ "type": "suspended", "interruptIds": [interrupt["id"]] }, { "type": "suspended" }]);
    assert_eq!((parked.all("SUBAGENT_FINISHED", "/outcome"), &interrupt["subagentRunId"]), (suspended, &ids[1]));

    let events = client.run(json!({ "resume": answer(interrupt, "once") })).await;
    assert_eq!(events.all("SUBAGENT_STARTED", "/subagentRunId"), ids);
    assert_eq!(events.all("SUBAGENT_FINISHED", "/result"), json!(["Written.", "Passed on."]));
    client.restore(&app).await;
}

#[tokio::test]
async fn a_turn_goes_on_once_the_client_has_answered_every_call() {
    let app = gated().start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let script = app.script([calls([("client_locate", json!({})), ("client_ask", json!({ "q": 1 }))]), say("Cork.")]);
    let tools = json!([tool("locate"), tool("ask")]);

    let first = client.run(json!({ "add": [user("asked", &script)], "tools": tools })).await;
    let calls = first.all("TOOL_CALL_START", "/toolCallId");
    assert_eq!(first.all("TOOL_CALL_START", "/toolCallName"), json!(["locate", "ask"]));
    assert_eq!(first.last()["outcome"], json!({ "type": "success", "pendingToolCallIds": calls }));
    assert!(app.pending("t").await.is_empty() && app.status("t").await == "idle");

    let second = client.run(json!({ "add": [result(&calls[0], "here")], "tools": tools })).await;
    assert_eq!(second.last()["outcome"]["pendingToolCallIds"], json!([calls[1]]));
    let third = client.run(json!({ "add": [result(&calls[1], "yes")], "tools": tools })).await;
    assert_eq!(third.types(), "RUN_STARTED TEXT_MESSAGE_START TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END RUN_FINISHED");
    assert_eq!(script.results(), ["here", "yes"]);
    client.restore(&app).await;
}

#[tokio::test]
async fn one_resume_can_bring_an_approval_and_a_client_result() {
    let app = gated().start().await;
    let Some(mut client) = Official::of(&app) else { return };
    let script = app.script([calls([("client_locate", json!({})), write()]), say("Done.")]);
    let parked = client.run(json!({ "add": [user("asked", &script)], "tools": [tool("locate")] })).await;
    let (call, interrupts) =
        (&parked.all("TOOL_CALL_START", "/toolCallId")[0], &parked.last()["outcome"]["interrupts"]);
    assert_eq!(interrupts.as_array().unwrap().len(), 1);

    let resume = answer(&interrupts[0], "deny");
    client.run(json!({ "add": [result(call, "here")], "tools": [tool("locate")], "resume": resume })).await;
    assert_eq!(script.results(), ["here", "[B4_E3001] Permission denied by user: tool writeFile"]);
    client.restore(&app).await;
}
