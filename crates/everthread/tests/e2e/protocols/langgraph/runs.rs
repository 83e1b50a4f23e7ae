//! What a run may ask for: its input, its strategy, its checkpoint.

use everthread_testkit::*;

use super::*;

async fn status(app: &TestApp, run: &Value) -> Value {
    app.get(&format!("{T}/runs/{}", run["run_id"].as_str().unwrap())).await.ok()["status"].take()
}

#[tokio::test]
async fn a_busy_thread_queues_refuses_interrupts_or_rolls_back() {
    let app = app().start().await;
    let hold = async || {
        let script = app.script([say("Half |whole")]);
        let mut held = stream(&app, run(&script, json!({ "stream_mode": "messages-tuple" }))).await;
        held.until("messages").await;
        (held.all("metadata").remove(0), script)
    };
    let with = |strategy| run("next", json!({ "multitask_strategy": strategy }));

    let (_, script) = hold().await;
    assert_refused(wait(&app, with("reject")).await, 409, "in flight");
    let mut queued = stream(&app, run("next", json!({}))).await;
    assert_eq!(status(&app, &queued.until("metadata").await).await, "pending");
    script.release();
    let values = queued.finish().await.all("values");
    assert_eq!(said(&values[0])[1..], ["ai: Half whole", "human: next"]);

    for (strategy, added) in [("interrupt", 4), ("rollback", 2)] {
        let before = said(&app.get(T).await.ok()["values"]).len();
        let (held, _) = hold().await;
        assert_eq!(said(&wait(&app, with(strategy)).await.ok()).len(), before + added, "{strategy}");
        assert_eq!(status(&app, &held).await, "interrupted");
    }

    let (held, _) = hold().await;
    let cancel = format!("{T}/runs/{}/cancel", held["run_id"].as_str().unwrap());
    assert_refused(app.post_raw(&format!("{cancel}?action=rollback"), "").await, 422, "action");
    assert_eq!(app.post_raw(&format!("{cancel}?wait=0&action=interrupt"), "").await.status, 204);
    assert_eq!(app.get(&format!("{T}/runs?status=interrupted")).await.ok().as_array().unwrap().len(), 3);

    let script = app.script([say("Half |whole")]);
    let run = stream(&app, run(&script, json!({ "on_disconnect": "cancel" }))).await.until("metadata").await;
    eventually("the run is cancelled", async || status(&app, &run).await == "interrupted").await;
}

#[tokio::test]
async fn only_a_checkpoint_that_is_meant_takes_anything_back() {
    let app = app().start().await;
    for text in ["one", "two"] {
        wait(&app, run(text, json!({}))).await.ok();
    }
    let history = async |body| app.post(&format!("{T}/history"), body).await.ok().as_array().unwrap().clone();
    let states = history(json!({})).await;
    assert_eq!(each(&states, "/next"), json!([[], ["model"], ["__start__"], [], ["model"], ["__start__"]]));
    assert_eq!(each(&states[..5], "/parent_checkpoint"), each(&states[1..], "/checkpoint"));
    let page = history(json!({ "limit": 2, "before": states[2]["checkpoint"] })).await;
    assert_eq!((&page[0], &page[1]["checkpoint"]), (&states[3], &states[4]["checkpoint"]));
    let beyond = json!({ "checkpoint": page[1]["parent_checkpoint"] });
    assert_eq!(app.post(&format!("{T}/state/checkpoint"), beyond.clone()).await.ok(), states[5]);
    assert_refused(wait(&app, run("x", beyond)).await, 400, "fetchStateHistory");
    let id = |age: usize| states[age]["checkpoint"]["checkpoint_id"].clone();
    assert_eq!(app.get(&format!("{T}/state/{}", id(3).as_str().unwrap())).await.ok(), states[3]);

    // A page that has seen only the first turn names that with its next message.
    let stale = run("three", json!({ "checkpoint": { "checkpoint_id": id(3), "checkpoint_ns": "" } }));
    assert_eq!(said(&wait(&app, stale).await.ok()).len(), 6);
    assert_refused(wait(&app, run("x", json!({ "checkpoint_id": id(4) }))).await, 422, "within a turn");
    let branch = run("other", json!({ "checkpoint": states[3]["checkpoint"] }));
    assert_eq!(said(&wait(&app, branch).await.ok()), ["human: one", "ai: ok", "human: other", "ai: ok"]);
    let gone = run("x", json!({ "checkpoint": { "checkpoint_id": id(2) } }));
    assert_refused(wait(&app, gone).await, 404, "no checkpoint");
}

#[tokio::test]
async fn input_comes_in_all_of_langchains_forms_and_no_message_comes_twice() {
    let app = app().start().await;
    let script = app.script([]);
    let messages = json!([
        ["system", "Be kind."],
        "A text",
        { "type": "ai", "content": "", "tool_calls": [{ "id": "c1", "name": "look", "args": {} }, { "id": "open", "name": "runBash", "args": {} }] },
        { "role": "tool", "tool_call_id": "c1", "content": "Seen" },
        { "lc": 1, "type": "constructor", "id": ["langchain_core", "messages", "HumanMessage"], "kwargs": { "id": "m", "content": &*script } },
    ]);
    let first = stream(&app, run("", json!({ "input": { "messages": messages, "other": 1 } }))).await.finish().await;
    assert_eq!(script.history()[1..5], ["system: Be kind.", "user: A text", "assistant: ", "tool: Seen"]);
    let values = first.all("values");
    assert_eq!(Vec::from_iter(values.iter().map(|values| said(values).len())), [5, 6]);

    // A request that is sent again joins the run that it started.
    let again = json!({ "input": { "messages": [values[1]["messages"][4]] } });
    let repeated = stream(&app, run("", again)).await.finish().await;
    assert_eq!((repeated.all("metadata"), repeated.all("values")), (first.all("metadata"), values));
    assert_eq!(script.requests().len(), 1);
}

#[tokio::test]
async fn a_run_with_no_input_retries_the_one_that_failed() {
    let app = app().start().await;
    let failed = wait(&app, run(&app.script([fail(400, "down").then(say("Up."))]), json!({}))).await.ok();
    assert_eq!(
        (&failed["__error__"]["error"], &app.get(T).await.ok()["status"]),
        (&json!("model_error"), &json!("error"))
    );
    let first = app.get(&format!("{T}/runs")).await.ok()[0].take();
    assert_eq!(said(&wait(&app, json!({ "assistant_id": "chat" })).await.ok())[1], "ai: Up.");
    assert_eq!(status(&app, &first).await, "error");
    assert_refused(wait(&app, json!({ "assistant_id": "chat", "input": null })).await, 400, "input.messages");
}

#[tokio::test]
async fn values_hold_a_workflows_output_a_checked_answer_and_the_shared_state() {
    needs!("python3");
    let flow = "await ctx.set_state({'step': 1})\nn = await ctx.ask('How many?', schema={'type': 'integer'})\nreturn {'total': n + input['base']}";
    let agent = "client_state: [theme]\noutput: { type: object, required: [n] }";
    let app = app().agent("chat", agent).workflow("sum", "", flow, "").start().await;
    let input = json!({ "messages": [&*app.script([say("{}"), say(r#"{"n":1}"#)])], "theme": "dark" });
    let values = wait(&app, run("", json!({ "input": input }))).await.ok();
    assert_has(&values, json!({ "theme": "dark", "structured_response": { "n": 1 } }));
    app.post(&format!("{T}/state"), json!({ "values": { "theme": "light" } })).await.ok();
    assert_refused(app.post(&format!("{T}/state"), json!({ "values": { "messages": [] } })).await, 400, "messages");

    let asked = stream(&app, json!({ "assistant_id": "sum", "input": { "base": 40 } })).await.finish().await;
    let values = asked.all("values").pop().unwrap();
    assert_eq!((&values["step"], &values["__interrupt__"][0]["value"]["question"]), (&json!(1), &json!("How many?")));
    assert_refused(wait(&app, resume(json!("two"))).await, 400, "does not fit");
    let values = stream(&app, resume(json!(2))).await.finish().await.all("values").pop().unwrap();
    assert_has(&values, json!({ "theme": "light", "output": { "total": 42 } }));
    assert_eq!(said(&values).pop().unwrap(), r#"ai: {"total":42}"#);
    assert_eq!(app.get(&format!("{T}/state")).await.ok()["values"], values);
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_by_name() {
    let app = app().start().await;
    for (fields, status, naming) in [
        (json!({ "interrupt_before": ["tools"] }), 422, "interrupt_before"),
        (json!({ "interrupt_after": "*" }), 422, "interrupt_after"),
        (json!({ "webhook": "http://127.0.0.1/hook" }), 422, "webhook"),
        (json!({ "after_seconds": 5 }), 422, "after_seconds"),
        (json!({ "command": { "update": { "a": 1 } } }), 422, "command.update"),
        (json!({ "command": { "goto": "tools" } }), 422, "command.goto"),
        (json!({ "input": { "messages": [{ "type": "remove", "id": "m" }] } }), 422, "RemoveMessage"),
        (json!({ "input": { "messages": [{ "content": "hi" }] } }), 400, "input.messages[0]"),
        (json!({ "input": { "messages": [{ "type": "tool", "tool_call_id": "c", "content": "" }] } }), 400, "no call"),
        (json!({ "stream_mode": ["value"] }), 400, "stream_mode"),
        (json!({ "multitask_strategy": "wait" }), 400, "multitask_strategy"),
        (json!({ "assistant_id": "chats" }), 404, "Did you mean chat?"),
        (json!({ "if_not_exists": null }), 404, "Thread not found"),
    ] {
        assert_refused(wait(&app, run("hi", fields)).await, status, naming);
    }
    assert_refused(app.get(T).await, 404, "Thread not found");
    let harmless = json!({ "durability": "async", "new_field": 1, "interrupt_before": [], "stream_mode": ["debug"] });
    assert_eq!(said(&wait(&app, run("hi", harmless)).await.ok()), ["human: hi", "ai: ok"]);
}

#[tokio::test]
async fn messages_that_are_sent_again_are_stored_once_and_silence_no_other_agent() {
    let app = app().agent("other", "").start().await;
    let first = wait(&app, run("one", json!({}))).await.ok();
    let checkpoint = app.get(&format!("{T}/state")).await.ok()["checkpoint"].take();
    wait(&app, run("two", json!({}))).await.ok();

    let mut messages = first["messages"].as_array().unwrap().clone();
    let named = json!({ "name": "a.png", "filename": "a.png" });
    let image = json!({ "type": "image", "mimeType": "image/png", "data": "aGk=", "metadata": named });
    messages.push(json!({ "type": "human", "content": [{ "type": "text", "text": "three" }, image] }));
    let edited = wait(&app, run("", json!({ "input": { "messages": messages }, "checkpoint": checkpoint }))).await.ok();
    assert_eq!(said(&edited), ["human: one", "ai: ok", "human: three", "ai: ok"]);
    assert_has(&edited["messages"][2]["content"][1], image);
    assert_refused(wait(&app, json!({ "assistant_id": "other", "input": edited })).await, 400, "none to answer");
    let both = json!({ "assistant_id": "chat", "command": { "resume": "yes", "goto": "__end__" } });
    assert_refused(wait(&app, both).await, 422, "command.goto");
}
