//! Approvals and questions, in the shapes that Agent Chat UI has buttons for.

use everthread_testkit::*;

use super::*;

fn write(path: &str) -> (&'static str, Value) {
    ("writeFile", json!({ "path": path, "content": "text" }))
}

#[tokio::test]
async fn one_interrupt_holds_all_requests_and_each_decision_counts() {
    let app = app().agent("chat", "tools: [writeFile]\napprove: [writeFile]").start().await;
    let script = app.script([calls([write("a"), write("b"), write("c")]), say("Done.")]);
    let parked = wait(&app, run(&script, json!({}))).await.ok();
    let [interrupt] = &parked["__interrupt__"].as_array().unwrap()[..] else { panic!("{parked}") };
    assert_eq!(each(interrupt["value"]["action_requests"].as_array().unwrap(), "/args/path"), json!(["a", "b", "c"]));
    assert_eq!(
        (app.get(T).await.ok()["status"].clone(), app.status("t").await),
        (json!("interrupted"), "interrupted".into())
    );

    let edit = |name| json!({ "type": "edit", "edited_action": { "name": name, "args": write("z").1 } });
    let three = |last| json!({ "decisions": [{ "type": "approve" }, { "type": "reject", "message": "Not b." }, last] });
    assert_refused(wait(&app, resume(decisions(&["approve"]))).await, 400, "each of the 3");
    assert_refused(wait(&app, resume(json!("yes"))).await, 400, "decisions");
    assert_refused(wait(&app, resume(three(edit("runBash")))).await, 422, "edited_action.name");
    let answer = resume(json!({ interrupt["id"].as_str().unwrap(): three(edit("writeFile")) }));
    assert_eq!(said(&wait(&app, answer.clone()).await.ok()).pop().unwrap(), "ai: Done.");
    let results = script.results();
    assert!(results[0].contains('a') && results[1].contains("Not b.") && results[2].contains('z'), "{results:?}");
    assert_refused(wait(&app, answer).await, 409, "No interrupt is pending");
}

#[tokio::test]
async fn a_new_message_or_marking_it_resolved_ends_a_parked_run_and_approves_nothing() {
    let app = app().agent("chat", "tools: [writeFile]\napprove: [writeFile]").start().await;
    let park = async || wait(&app, run(&app.script([calls([write("a")])]), json!({}))).await.ok();
    let call = park().await["messages"][1]["tool_calls"][0]["id"].take();
    let (next, made_up) = (app.script([]), "Successfully handled tool call.");
    let messages = json!([
        { "type": "tool", "id": "do-not-render-1", "tool_call_id": call, "content": made_up },
        { "type": "human", "content": &*next },
    ]);
    wait(&app, run("", json!({ "input": { "messages": messages } }))).await.ok();
    assert!(next.results()[0].contains("went on without an answer"), "{:?}", next.results());

    park().await;
    let resolved = stream(&app, json!({ "assistant_id": "chat", "input": {}, "command": { "goto": "__end__" } })).await;
    let values = resolved.finish().await.all("values").remove(0);
    assert!(said(&values).pop().unwrap().contains("cancelled before anybody answered"), "{values}");
    assert_eq!(app.get(T).await.ok()["status"], "idle");
}

#[tokio::test]
async fn staff_answer_their_own_interrupt_and_see_nothing_else() {
    let agent = "tools: [writeFile, listDir]\napprove: { writeFile: { by: [staff] }, listDir: {} }";
    let app = app().agent("chat", agent).with_users().start().await;
    let (alice, sam) = (app.user("alice"), app.user("sam"));
    let script = app.script([calls([write("a"), ("listDir", json!({ "path": "." }))]), say("The secret.")]);
    let ids = each(wait(&alice, run(&script, json!({}))).await.ok()["__interrupt__"].as_array().unwrap(), "/id");
    let approve = |index: usize| resume(json!({ ids[index].as_str().unwrap(): decisions(&["approve"]) }));

    assert_refused(wait(&alice, resume(decisions(&["approve"]))).await, 400, "Several interrupts");
    assert_refused(wait(&alice, approve(0)).await, 403, "staff");
    assert_eq!(wait(&alice, approve(1)).await.ok()["__interrupt__"][0]["id"], ids[0]);
    assert_eq!(wait(&sam, resume(decisions(&["approve"]))).await.ok(), json!({}));
    assert_eq!(alice.settled("t").await.pop().unwrap(), "AI: The secret.");
}

#[tokio::test]
async fn a_question_takes_a_resume_value_or_the_next_message() {
    let app = app().agent("chat", "tools: [askUser]").start().await;
    for answer in [resume(json!("Blue")), run("Blue", json!({}))] {
        let script = app.script([call("askUser", json!({ "question": "Which?" }))]);
        let parked = wait(&app, run(&script, json!({}))).await.ok();
        assert_eq!(parked["__interrupt__"][0]["value"], json!({ "question": "Which?" }));
        assert!(said(&wait(&app, answer).await.ok()).ends_with(&["ai: ok".into()]));
        assert_eq!(script.results().pop().unwrap(), "Blue");
    }
}

#[tokio::test]
async fn a_command_says_how_far_the_events_had_come() {
    let app = app().agent("chat", "tools: [writeFile]\napprove: [writeFile]").start().await;
    let started =
        command(&app, "run.start", run(&app.script([calls([write("a")]), calls([write("b")])]), json!({}))).await;
    let mut events = listen(&app, json!({ "channels": ["input"] })).await;
    let first = events.until("event").await;
    let respond =
        json!({ "interrupt_id": first["params"]["data"]["interrupt_id"], "response": decisions(&["approve"]) });
    let answered = command(&app, "input.respond", respond.clone()).await;
    let second = (events.until("event").await, events.until("event").await).1;

    let applied = |reply: &Value| reply["meta"]["applied_through_seq"].as_u64();
    assert!([applied(&started), first["seq"].as_u64(), applied(&answered), second["seq"].as_u64()].is_sorted());
    assert_eq!(second["method"], "input.requested");
    assert_has(
        &command(&app, "input.respond", respond).await,
        json!({ "type": "error", "error": "no_such_interrupt" }),
    );
    assert_has(&command(&app, "state.fork", json!({})).await, json!({ "id": 1, "error": "unknown_command" }));
}
