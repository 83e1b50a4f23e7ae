//! Runs that wait: for an approver, or for the answer to a question.

use everthread_testkit::*;

use super::{Chat, message_id, text, user};

#[tokio::test]
async fn a_page_catches_up_with_what_was_answered_elsewhere() {
    let front_matter =
        "tools: [writeFile, writeTodos, askUser]\napprove: { writeFile: { by: [staff] }, writeTodos: {} }";
    let app = app().with_users().agent("chat", front_matter).start().await;
    let (alice, sam) = (app.user("alice"), app.user("sam"));
    let write = || call("writeFile", json!({ "path": "a", "content": "tea" }));

    let chat = Chat::new(&alice, "chat", "staff");
    let parked = chat.say("u", &app.script([write(), say("Written.")])).await;
    assert!(parked.all("tool-approval-request").is_empty() && text(&parked).ends_with("This needs the role staff."));
    let kept = json!({ "messages": chat.messages().await });
    assert_eq!(text(&chat.post(kept.clone()).await), "");
    let refusal = chat.refusal(json!({ "message": user("u2", "Any news?") })).await;
    assert!(refusal.0 == 409 && refusal.1.contains("waits for an approver"), "{refusal:?}");
    sam.thread("staff").resume([answer(&sam.inbox().await[0], "once")]).await.ok();
    let rest = chat.post(kept).await;
    assert_eq!((text(&rest), message_id(&rest)), ("Written.".into(), message_id(&parked)));
    assert_eq!((rest.all("tool-input-available").len(), rest.all("tool-output-available").len()), (0, 1));

    // Somebody who has the role approves in their own chat, and a stop withdraws a request.
    let own = Chat::new(&sam, "chat", "own");
    own.say("u", &app.script([write(), say("Mine.")])).await;
    assert_eq!(text(&own.post(own.answering(true).await).await), "Mine.");
    chat.say("u3", &app.script([write()])).await;
    alice.post_raw(&chat.path("stop"), "").await.ok();
    assert!(sam.inbox().await.is_empty());

    // The page approves what has been denied meanwhile.
    let chat = Chat::new(&alice, "chat", "late");
    chat.say("u", &app.script([call("writeTodos", json!({ "todos": [] })), say("Not done.")])).await;
    let approving = chat.answering(true).await;
    alice.resume("late", &alice.pending("late").await, "deny").await.finish().await;
    let late = chat.post(approving).await;
    assert_eq!((late.all("tool-output-denied").len(), text(&late)), (1, "Not done.".into()));

    // A message answers a model's question, and gets an assistant message of its own.
    let chat = Chat::new(&alice, "chat", "asked");
    let script = app.script([call("askUser", json!({ "question": "Which size?" })), say("Large it is.")]);
    let (asked, answered) = (chat.say("u", &script).await, chat.say("u2", "Large").await);
    assert_eq!(chat.shown().await[1..], [text(&asked), "Large".into(), text(&answered)]);
    assert_eq!((text(&asked), script.results()), ("Which size?".into(), vec!["Large".into()]));
    let ids = each(&chat.messages().await, "/id");
    assert_eq!(ids, json!(["u", message_id(&asked), "u2", message_id(&answered)]));
}

#[tokio::test]
async fn a_workflow_asks_has_its_calls_approved_and_returns() {
    needs!("python3");
    let body = "count = await ctx.ask('How many?', schema={'type': 'number'})
await ctx.tools.writeFile(path='a', content='tea')
return {'of': input['messages'][0]['content'], 'count': count}";
    let app = app().workflow("order", "tools: [writeFile]\napprove: [writeFile]", body, "").start().await;
    let chat = Chat::new(&app, "order", "t");
    let asked = chat.say("u", "tea").await;
    assert_eq!(text(&asked), "How many?");
    let refusal = chat.refusal(json!({ "message": user("u2", "some") })).await;
    assert!(refusal.0 == 400 && refusal.1.contains("does not fit"), "{refusal:?}");
    let parked = chat.say("u3", "3").await;
    let done = chat.post(chat.answering(true).await).await;
    assert_eq!(done.all("finish")[0]["messageMetadata"]["output"], json!({ "of": "tea", "count": 3 }));
    assert_eq!(chat.shown().await, ["tea", "How many?", "3", &text(&done)]);
    let stored = chat.messages().await;
    assert_eq!([&stored[1]["id"], &stored[3]["id"]], [&message_id(&asked), &message_id(&parked)]);
}
