//! Responses and conversations.

use everthread_testkit::*;

use super::*;

const ASKS: &str = "total = await ctx.ask('How much?', schema={'type': 'number'})
return {'said': input['messages'][0]['content'], 'total': total}";

/// Streams a response, and checks that it is retrieved as it was streamed.
async fn respond(client: &Client, body: Value) -> Value {
    let sent = stream(client, RESPONSES, body).await.finish().await;
    let (response, without_echo) = (last_response(&sent), json!({ "tools": [], "text": null }));
    let mut done = sent.all("response.output_item.done");
    done.sort_by_key(|event| event["output_index"].as_u64());
    assert_eq!(each(&done, "/item"), response["output"]);
    assert_eq!(deltas(&sent), output_text(&response));
    let retrieved = client.get(&path_of(&response, "")).await.ok();
    assert_eq!(with(retrieved, without_echo.clone()), with(response.clone(), without_echo));
    response
}

async fn listed_types(client: &Client, path: &str) -> Value {
    each(&client.list(&format!("{path}?order=asc"), "data").await, "/type")
}

#[tokio::test]
async fn a_run_that_waits_is_continued_by_the_next_response() {
    needs!("python3");
    let clerk = "description: Files things.\ntools: [gated]\napprove: [gated]";
    let app = with_tools(app()).agent("chat/subagents/clerk", clerk).agent("desk", "handover: [staff]");
    let app = app.workflow("ask", "", ASKS, "").start().await;
    approvals_and_a_function_are_answered_together(&app).await;
    a_subagents_approval_needs_no_previous_id(&app).await;
    an_approval_that_was_given_elsewhere_is_stale(&app).await;
    a_message_answers_a_question(&app).await;
    a_schema_holds_across_a_park(&app).await;
    a_thread_that_is_handed_over_gives_no_output(&app).await;
}

async fn approvals_and_a_function_are_answered_together(app: &TestApp) {
    let all = [("gated", json!({ "label": "yes" })), ("gated", json!({ "label": "no" })), ("client_sky", json!({}))];
    let script = app.script([calls(all), say("Done.")]);
    let parked = respond(app, asking(&script, json!({ "tools": [{ "type": "function", "name": "sky" }] }))).await;
    let [yes, no, function] = items(&parked) else { panic!("{parked}") };
    let partly = app.post(RESPONSES, after(&parked, json!([approval(yes, true)]))).await;
    assert_eq!(partly.code(), (409, "interrupt_set_mismatch"));

    let result = json!({ "type": "function_call_output", "call_id": function["call_id"], "output": "blue" });
    let done = respond(app, after(&parked, json!([approval(yes, true), approval(no, false), result]))).await;
    assert_eq!((app.starts("yes"), app.starts("no"), output_text(&done).as_str()), (1, 0, "Done."));
    assert!(items(&done).iter().any(|item| item["output"] == "did yes"), "{done}");
    assert!(items(&done).iter().any(|item| item["status"] == "failed"), "{done}");
    assert!(script.results().contains(&"blue".into()));
    assert_eq!(app.get(&path_of(&parked, "")).await.ok()["previous_response_id"], Value::Null);
    let inputs = json!(["mcp_approval_response", "mcp_approval_response", "function_call_output"]);
    assert_eq!(listed_types(app, &path_of(&done, "/input_items")).await, inputs);
    assert!(app.post(RESPONSES, after(&parked, json!([result]))).await.message().starts_with("No tool call"));
}

async fn a_subagents_approval_needs_no_previous_id(app: &TestApp) {
    let inner = app.script([call("gated", json!({ "label": "inner" })), say("Filed.")]);
    let script = app.script([call("task", json!({ "subagent": "clerk", "input": &*inner })), say("It is filed.")]);
    let parked = respond(app, asking(&script, json!({ "store": false }))).await;
    assert_eq!(each(items(&parked), "/name"), json!(["task", "gated"]));
    let user = json!({ "role": "user", "content": &*script });
    let input = [&[user], items(&parked), &[approval(&items(&parked)[1], true)]].concat();
    let done = respond(app, json!({ "model": "chat", "input": input, "store": false })).await;
    assert_eq!((app.starts("inner"), output_text(&done).as_str()), (1, "It is filed."));
    assert_eq!(items(&done)[0]["output"], "Filed.");
}

async fn an_approval_that_was_given_elsewhere_is_stale(app: &TestApp) {
    let interrupts = app.park("t", &app.script([call("gated", json!({ "label": "t" })), say("Done.")])).await;
    let request = app.list("/v1/conversations/t/items?limit=1", "data").await.remove(0);
    app.resume("t", &interrupts, "once").await.finish().await;
    let late = json!({ "model": "chat", "conversation": "t", "input": [approval(&request, true)] });
    assert_eq!((app.post(RESPONSES, late).await.code(), app.starts("t")), ((409, "stale_interrupt"), 1));
    let all = json!(["message", "mcp_approval_request", "mcp_approval_response", "mcp_call", "message"]);
    assert_eq!(listed_types(app, "/v1/conversations/t/items").await, all);
}

async fn a_message_answers_a_question(app: &TestApp) {
    let script = app.script([call("askUser", json!({ "question": "Size?" })), say("Large it is.")]);
    let asked = respond(app, asking(&script, json!({}))).await;
    assert_eq!(output_text(&asked), "Size?");
    assert_eq!(output_text(&respond(app, after(&asked, json!("large"))).await), "Large it is.");
    assert_eq!(script.results(), ["large"]);

    let asked = respond(app, json!({ "model": "ask", "input": "tea" })).await;
    assert_eq!(output_text(&asked), "How much?");
    assert_eq!(app.post(RESPONSES, after(&asked, json!("lots"))).await.status, 400);
    assert_eq!(output_text(&respond(app, after(&asked, json!("5"))).await), r#"{"said":"tea","total":5}"#);
}

async fn a_schema_holds_across_a_park(app: &TestApp) {
    let gated = call("gated", json!({ "label": "sum" })).after_delta(json!({ "content": "Adding." }));
    let script = app.script([gated, say("Five."), say(r#"{"total": 5}"#)]);
    let format = json!({ "text": { "format": { "type": "json_schema", "name": "sum", "schema": total_schema() } } });
    let parked = respond(app, asking(&script, format)).await;
    let [request] = items(&parked) else { panic!("{parked}") };
    let done = respond(app, after(&parked, json!([approval(request, true)]))).await;
    assert_eq!(output_text(&done), r#"{"total":5}"#);
}

async fn a_thread_that_is_handed_over_gives_no_output(app: &TestApp) {
    let script = app.script([call("handOver", json!({ "reason": "Asked to." })), say("Please wait.")]);
    let last = respond(app, asking(&script, json!({ "model": "desk" }))).await;
    assert_eq!(output_text(&last), "Please wait.");
    assert_has(&respond(app, after(&last, json!("Hello?"))).await, json!({ "status": "completed", "output": [] }));
}

#[tokio::test]
async fn responses_are_chained_listed_cancelled_and_deleted() {
    let app = app().file("agents/shop/[town]/agent.md", "You sell in {{ params.town }}.").start().await;
    an_earlier_response_is_continued_in_a_fork(&app).await;
    a_conversation_is_paged_and_deleted(&app).await;
    a_background_response_is_cancelled(&app).await;

    let script = app.script([say("So").ending("length")]);
    let cut = respond(&app, asking(&script, json!({ "model": "shop/[town]", "metadata": { "town": "Oslo" } }))).await;
    assert_has(&cut, json!({ "status": "incomplete", "incomplete_details": { "reason": "max_output_tokens" } }));
    assert!(script.history()[0].contains("You sell in Oslo."));
    assert_eq!(app.get("/v1/models/shop%2F%5Btown%5D").await.ok()["id"], cut["model"]);
    assert_eq!(app.delete(&path_of(&cut, "")).await.ok()["deleted"], true);
    assert_eq!(app.get(&path_of(&cut, "")).await.code(), (404, "response_not_found"));
}

async fn an_earlier_response_is_continued_in_a_fork(app: &TestApp) {
    let first = app.post(RESPONSES, asking("first", json!({ "instructions": "Rhyme." }))).await.ok();
    for script in [app.script([say("Left.")]), app.script([say("Right.")])] {
        let next = respond(app, after(&first, json!(&*script))).await;
        assert_eq!(script.history()[1..], ["user: first", "assistant: ok", &format!("user: {}", &*script)]);
        assert!(!script.history()[0].contains("Rhyme."));
        let inputs = app.list(&path_of(&next, "/input_items"), "data").await;
        assert_eq!(each(&inputs, "/content/0/text"), json!([&*script]));
        assert_eq!(app.delete(&path_of(&next, "")).await.code(), (409, "response_in_conversation"));
    }
    let unstored = with(after(&first, json!("secret")), json!({ "store": false }));
    assert_eq!(app.post(RESPONSES, unstored).await.json["error"]["param"], "store");
}

async fn a_conversation_is_paged_and_deleted(app: &TestApp) {
    let made = app.post("/v1/conversations", json!({ "metadata": { "topic": "tea" } })).await.ok();
    let path = format!("/v1/conversations/{}", made["id"].as_str().unwrap());
    assert_eq!(app.get(&path).await.ok(), made);
    let updated = app.post(&path, json!({ "metadata": { "size": "large" } })).await.ok();
    assert_eq!(updated["metadata"], json!({ "topic": "tea", "size": "large" }));
    let first = respond(app, asking("one", json!({ "conversation": made["id"] }))).await;
    assert_eq!(app.delete(&path_of(&first, "")).await.status, 409);
    let second = respond(app, asking("two", json!({ "conversation": { "id": made["id"] } }))).await;

    let page = app.get(&format!("{path}/items?limit=3")).await.ok();
    assert_eq!((&page["data"][0], &page["has_more"]), (&items(&second)[0], &json!(true)));
    let rest = app.get(&format!("{path}/items?after={}", page["last_id"].as_str().unwrap())).await.ok();
    assert_eq!((&rest["data"][0]["content"][0]["text"], &rest["has_more"]), (&json!("one"), &json!(false)));
    let item = format!("{path}/items/{}", rest["first_id"].as_str().unwrap());
    assert_eq!(app.get(&item).await.ok(), rest["data"][0]);
    app.delete(&item).await.ok();
    assert_eq!(app.get(&item).await.code(), (404, "item_not_found"));

    app.delete(&path).await.ok();
    let gone = app.post(RESPONSES, asking("three", json!({ "conversation": made["id"] }))).await;
    assert_eq!((gone.code(), app.get(&path_of(&second, "")).await.status), ((404, "conversation_not_found"), 404));
}

async fn a_background_response_is_cancelled(app: &TestApp) {
    let script = app.script([say("One |two")]);
    let reply = app.post(RESPONSES, asking(&script, json!({ "background": true }))).await;
    let (thread, running) = (reply.header("x-everthread-thread").to_owned(), reply.ok());
    let mut watched = Sse::open(app.request(Method::GET, &path_of(&running, "?stream=true"))).await;
    watched.until("response.output_text.delta").await;
    assert_eq!(app.get(&path_of(&running, "")).await.ok(), running);
    assert_eq!(app.post(RESPONSES, after(&running, json!("more"))).await.code(), (409, "run_in_flight"));

    let api = app.bearer(app.folder.read(".everthread/local-token").trim());
    let queued = api.start_run("later", json!({ "thread_id": thread, "if_busy": "enqueue" })).await;
    let queued = json!({ "id": format!("resp_{}", queued.id) });
    assert_eq!(app.get(&path_of(&queued, "")).await.ok()["status"], "queued");
    assert_eq!(app.post_raw(&path_of(&queued, "/cancel"), "").await.ok()["status"], "cancelled");

    let cancelled = app.post_raw(&path_of(&running, "/cancel"), "").await.ok();
    assert_eq!((&cancelled["status"], output_text(&cancelled).as_str()), (&json!("cancelled"), "One "));
    assert_eq!(last_response(&watched.finish().await), cancelled);
}

#[tokio::test]
async fn the_pages_of_a_long_conversation_hold_each_item_once_wherever_a_read_cuts_it() {
    let app = app().agent("chat", "tools: [writeFile]\napprove: [writeFile]").start().await;
    for _ in 0..12 {
        let script = app.script([call("writeFile", json!({ "path": "a", "content": "" })), say("Written.")]);
        app.resume("t", &app.park("t", &script).await, "once").await.finish().await;
    }
    let items = async |query: &str| each(&app.list(&format!("/v1/conversations/t/items?{query}"), "data").await, "/id");
    let all = items("order=asc&limit=100").await;
    let all = all.as_array().unwrap();
    assert_eq!(all.len(), 12 * 5);
    for (at, id) in all.iter().enumerate() {
        let after = format!("limit=3&after={}", id.as_str().unwrap());
        assert_eq!(items(&after).await, Value::from_iter(all[..at].iter().rev().take(3).cloned()));
        assert_eq!(
            items(&format!("{after}&order=asc")).await,
            Value::from_iter(all.iter().skip(at + 1).take(3).cloned())
        );
    }
}

#[tokio::test]
async fn half_an_answer_is_an_error_and_what_was_not_stored_cannot_be_continued() {
    let app = app().start().await;
    let script = app.script([say("One |two")]);
    let cancel = async {
        eventually("the model is asked", async || !script.requests().is_empty()).await;
        app.cancel("t").await.ok();
    };
    app.wait("t", "Hi").await.ok();
    let (cut, ()) = tokio::join!(app.post(RESPONSES, asking(&script, json!({ "conversation": "t" }))), cancel);
    assert_eq!((cut.code(), cut.header("x-should-retry")), ((409, "run_cancelled"), "false"));

    let unkept = app.post(RESPONSES, asking("Hi", json!({ "store": false }))).await.ok();
    assert_eq!(app.post(RESPONSES, after(&unkept, "More".into())).await.code(), (404, "response_not_found"));
}
