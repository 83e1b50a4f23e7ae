//! Approvals and questions, by elicitation and without.

use everthread_testkit::*;

use super::{client::*, gated_app, labelled, saying};

const SURVEY: &str = "
    total = await ctx.ask('Total?', schema={'type': 'number'})
    who = await ctx.ask('Who?', schema={'type': 'object', 'properties': {'name': {'type': 'string'}}})
    return [input, total, who, await ctx.ask('Rows?', schema={'type': 'array', 'items': {'type': 'number'}})]";

#[tokio::test]
async fn consent_is_asked_for_in_forms() {
    needs!("python3");
    let app = gated_app()
        .agent("boss", "")
        .agent("boss/subagents/clerk", "description: Files.\ntools: [gated]\napprove: [gated]")
        .start()
        .await;
    let alice = app.user("alice");
    let [older, newer] = Mcp::both(&alice, with_forms()).await;
    let pair =
        |yes: &str| app.script([calls([yes, "no"].map(|label| ("gated", json!({ "label": label })))), say("One.")]);

    let mut calling = older.begin("chat", saying(&pair("joined"))).await;
    let form = calling.elicitation().await;
    let message = form["params"]["message"].as_str().unwrap();
    assert!(message.starts_with("1. Allow the tool gated") && message.contains("\n\n2. "), "{message}");
    older.answer(&form, accept(json!({ "allow_2": "deny" }))).await.ok();
    assert_eq!(text(&calling.result().await), "One.");
    let only_apart =
        |form: &Value| if form["message"].to_string().contains("apart") { accept(json!({})) } else { decline() };
    assert_eq!(text(&newer.converse("chat", saying(&pair("apart")), only_apart).await), "One.");
    assert_eq!(["joined", "apart", "no"].map(|label| app.starts(label)), [1, 1, 0]);

    for (mcp, starts) in [(&older, 1), (&newer, 2)] {
        let clerk = app.script([labelled("gated", "within"), say("Filed.")]);
        let boss = app.script([call("task", json!({ "subagent": "clerk", "input": &*clerk })), say("Done.")]);
        let result = mcp.converse("boss", saying(&boss), |_| accept(json!({}))).await;
        assert_eq!((text(&result), app.starts("within")), ("Done.", starts));
    }

    let mut calling = older.begin("chat", saying(&app.script([labelled("gated", "no"), say("Unasked.")]))).await;
    let failure =
        json!({ "id": calling.elicitation().await["id"], "error": { "code": -32603, "message": "No screen" } });
    older.send(failure).await.ok();
    assert_eq!((text(&calling.result().await), app.starts("no")), ("Unasked.", 0));

    let twice = app.script([labelled("gated", "ever"), labelled("gated", "ever"), say("Twice.")]);
    let mut always = Some(accept(json!({ "allow_1": "always" })));
    older.converse("chat", saying(&twice), |_| always.take().expect("it asks only once")).await;
    assert_eq!(app.starts("ever"), 2);
}

#[tokio::test]
async fn what_is_settled_elsewhere_or_expires_is_no_longer_asked() {
    needs!("python3");
    let app = gated_app().start().await;
    let (alice, sam) = (app.user("alice"), app.user("sam"));
    let [older, newer] = Mcp::both(&alice, with_forms()).await;
    let on = |thread: &str, tool| {
        let script = app.script([labelled(tool, thread), say("Over.")]);
        json!({ "message": &*script, "thread_id": thread })
    };
    let approve = async |client: &Client, thread| {
        let thread = client.thread(thread);
        thread.resume([answer(&thread.interrupts().await[0], "once")]).await.ok();
    };

    let mut calling = older.begin("chat", on("older", "gated")).await;
    let form = calling.elicitation().await;
    approve(&alice, "older").await;
    assert_eq!(calling.notified("notifications/cancelled").await["params"]["requestId"], form["id"]);
    assert_eq!((text(&calling.result().await), app.starts("older")), ("Over.", 1));
    assert_eq!(older.answer(&form, decline()).await.status, 409);

    let arguments = on("newer", "gated");
    let asked = newer.call("chat", arguments.clone()).await;
    approve(&alice, "newer").await;
    let responses = asked["inputRequests"].as_object().unwrap().keys().map(|key| (key, decline())).collect();
    let result = newer.again("chat", &arguments, &asked, responses).await.result().await;
    assert_eq!((text(&result), app.starts("newer")), ("Over.", 1));
    assert!(result["content"][2]["text"].as_str().unwrap().starts_with("An answer was not used"));

    let result = older.begin("chat", on("expired", "brief")).await.result().await;
    assert_eq!((text(&result), app.starts("expired")), ("Over.", 0));

    let [plain_older, plain_newer] = Mcp::both(&alice, json!({ "elicitation": { "url": {} } })).await;
    let cases = [
        (older, "a", "staffed", &sam),
        (newer, "b", "staffed", &sam),
        (plain_older, "c", "gated", &alice),
        (plain_newer, "d", "gated", &alice),
    ];
    for (mcp, thread, tool, approver) in cases {
        let waiting = mcp.call("chat", on(thread, tool)).await;
        assert_eq!((status(&waiting), app.starts(thread)), (&json!("waiting"), 0));
        assert!(text(&waiting).contains(&format!("Allow the tool {tool}")), "{waiting}");
        approve(approver, thread).await;
        let result = mcp.call("chat", json!({ "message": "", "thread_id": thread })).await;
        assert_eq!((text(&result), app.starts(thread)), ("Over.", 1));
    }
}

#[tokio::test]
async fn questions_are_answered_in_forms_or_by_the_next_message() {
    needs!("python3");
    let app = gated_app().workflow("survey", "", SURVEY, "").start().await;
    let alice = app.user("alice");
    let which =
        || app.script([call("askUser", json!({ "question": "Which?", "options": ["red", "blue"] })), say("Noted.")]);
    let [older, newer] = Mcp::both(&alice, with_forms()).await;
    for mcp in [&older, &newer] {
        let script = which();
        let choose =
            |form: &Value| accept(json!({ "answer": form["requestedSchema"]["properties"]["answer"]["enum"][1] }));
        mcp.converse("chat", saying(&script), choose).await;
        assert_eq!(script.results(), ["blue"]);

        let mut contents =
            [json!({ "answer": 3 }), json!({ "name": "Ada" }), json!({ "answer": "[1, 2]" })].into_iter();
        let result = mcp.converse("survey", json!({ "input": 7 }), |_| accept(contents.next().unwrap())).await;
        assert_eq!(result["structuredContent"]["output"], json!([7, 3, { "name": "Ada" }, [1, 2]]));
    }

    let script = which();
    older.converse("chat", saying(&script), |_| accept(json!({ "answer": "green" }))).await;
    assert!(script.results()[0].contains("does not fit"), "{:?}", script.results());
    let script = which();
    let corrected =
        |form: &Value| accept(json!({ "answer": if form["message"] == "Which?" { "green" } else { "red" } }));
    newer.converse("chat", saying(&script), corrected).await;
    assert_eq!(script.results(), ["red"]);

    let plain = Mcp::older(&alice, json!({})).await;
    let mut result = plain.call("survey", json!({ "message": "Go" })).await;
    for (question, answer) in [("Total?", "3"), ("Who?", "{}"), ("Rows?", "[]")] {
        assert!(text(&result).contains(question), "{result}");
        result = plain.call("survey", json!({ "message": answer, "thread_id": thread_of(&result) })).await;
    }
    let input = json!({ "messages": [{ "role": "user", "content": "Go" }] });
    assert_eq!(result["structuredContent"]["output"], json!([input, 3, {}, []]));
}
