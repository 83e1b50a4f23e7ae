//! The life of a task.

use super::*;

const NUMBER: &str = "output: { type: object, properties: { n: { type: integer } }, required: [n] }";

#[tokio::test]
async fn a_task_is_the_same_streamed_awaited_and_read() {
    let app = app().agent("chat", TOOLS).agent("typed", NUMBER).start().await;
    let (chat, typed) = (peer(&app, "chat"), peer(&app, "typed"));
    let look = call("listDir", json!({ "path": "." })).after_delta(json!({ "content": "Let me look. " }));
    let cases = [
        (&chat, vec![look, say("It is empty.")], "COMPLETED", "Let me look. It is empty."),
        (&chat, vec![say("Cut sh").ending("length")], "COMPLETED", "Cut sh"),
        (&chat, vec![say("Half a").broken_off()], "FAILED", ""),
        (&typed, vec![say("Not JSON"), say(r#"{"n": 1}"#)], "COMPLETED", ""),
    ];
    let mut tasks = Vec::new();
    for (agent, steps, wanted_state, wanted_text) in cases {
        let streamed = agent.stream(saying(&app.script(steps.clone()), json!({}))).await;
        for task in [streamed, agent.say(&app.script(steps)).await] {
            assert_is(&task, wanted_state, wanted_text);
            assert_eq!(agent.get(&task).await, task);
            tasks.push(task);
        }
    }
    assert_eq!(tasks[2]["artifacts"][0]["metadata"], json!({ "finishReason": "length" }));
    assert_eq!(each(tasks[6]["artifacts"].as_array().unwrap(), "/parts/0/data"), json!([{ "n": 1 }]));
    assert_eq!(refusal(&typed.call("GetTask", json!({ "id": tasks[0]["id"] })).await), (200, -32001));
    assert_eq!(chat.result("GetTask", json!({ "id": tasks[0]["id"], "historyLength": 0 })).await.get("history"), None);
}

#[tokio::test]
async fn a_message_that_is_sent_again_gets_its_task_as_that_stands_now() {
    let app = app().agent("chat", TOOLS).agent("other", "").start().await;
    let chat = peer(&app, "chat");
    let script = app.script([calls([write("a")]), calls([write("b")]), say("One |two")]);
    let first = saying(&script, json!({}));
    let task = chat.send(first.clone()).await;
    assert_eq!(chat.send(first.clone()).await, task);

    let consent = saying("approve", json!({ "taskId": task["id"] }));
    let second_request = chat.send(consent.clone()).await;
    assert!(status_text(&second_request).contains(r#""b""#));
    assert_eq!(chat.send(consent.clone()).await, second_request, "it must not approve the next call");
    assert_eq!(chat.stream(consent).await, second_request);

    chat.stream_until("SendStreamingMessage", saying("approve", json!({ "taskId": task["id"] })), "One ").await;
    let (again, _) = chat.stream_until("SendStreamingMessage", first.clone(), "One ").await;
    script.release();
    assert_is(&folded(&again.finish().await), "COMPLETED", "One two");
    chat.send(saying(&app.script([say("Later.")]), json!({ "contextId": task["contextId"] }))).await;
    assert_is(&chat.send(first.clone()).await, "COMPLETED", "One two");
    assert_eq!(script.requests().len(), 3);

    let mut elsewhere = first.clone();
    elsewhere["message"]["contextId"] = task["contextId"].clone();
    assert_eq!(refusal(&peer(&app, "other").call("SendStreamingMessage", elsewhere).await), (200, -32602));
    let other_words = saying("Other", json!({ "messageId": first["message"]["messageId"] }));
    assert_eq!(refusal(&chat.call("SendMessage", other_words).await), (200, -32602));
}

#[tokio::test]
async fn tasks_of_one_context_wait_their_turn_and_can_be_joined_or_cancelled() {
    let app = app().agent("chat", TOOLS).start().await;
    let chat = peer(&app, "chat");
    let in_context = |text: &str| saying(text, json!({ "contextId": "c" }));
    let script = app.script([say("One |two")]);
    let (working, task) = chat.stream_until("SendStreamingMessage", in_context(&script), "One ").await;
    let (dropped, unwanted) = chat.stream_until("SendStreamingMessage", in_context("Unwanted"), "").await;
    let (next, queued) = chat.stream_until("SendStreamingMessage", in_context("Next"), "").await;
    assert_is(&queued, "SUBMITTED", "");
    assert_eq!(refusal(&chat.try_reply(&queued, "More").await), (200, -32004));

    assert_is(&chat.result("CancelTask", json!({ "id": unwanted["id"] })).await, "CANCELED", "");
    assert_is(&folded(&dropped.finish().await), "CANCELED", "");
    assert_is(&chat.result("CancelTask", json!({ "id": task["id"] })).await, "CANCELED", "One ");
    assert_is(&folded(&working.finish().await), "CANCELED", "One ");
    let next = next.finish().await;
    assert_eq!(next.all("data")[1]["result"]["statusUpdate"]["status"]["state"], "TASK_STATE_WORKING");
    assert_is(&folded(&next), "COMPLETED", "ok");
    assert_eq!(refusal(&chat.call("CancelTask", json!({ "id": task["id"] })).await), (200, -32002));
    assert_eq!(refusal(&chat.call("SubscribeToTask", json!({ "id": task["id"] })).await), (200, -32004));
    assert_eq!(refusal(&chat.try_reply(&task, "More").await), (200, -32004));

    let (script, mut params) = (app.script([say("A|B")]), in_context(""));
    params["message"]["parts"][0]["text"] = json!(&*script);
    params["configuration"] = json!({ "returnImmediately": true });
    let task = chat.send(params).await;
    assert_eq!(state(&task), "WORKING");
    script.until_paused(1).await;
    let joining = saying(&app.script([say("C")]), json!({ "taskId": task["id"] }));
    let (joined, _) = chat.stream_until("SendStreamingMessage", joining, "A").await;
    script.release();
    assert_is(&folded(&joined.finish().await), "COMPLETED", "ABC");
    assert_eq!(chat.get(&task).await["history"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn tasks_are_listed_newest_first_by_context_and_state() {
    let app = app().agent("chat", TOOLS).agent("other", "").start().await;
    let chat = peer(&app, "chat");
    let in_context = |text: &str| saying(text, json!({ "contextId": "c" }));
    peer(&app, "other").send(in_context("Not ours")).await;
    app.wait("c", "Over the Agent Protocol").await.ok();
    let failed = chat.send(in_context(&app.script([fail(400, "no such model")]))).await;
    let parked = chat.send(in_context(&app.script([calls([write("a")])]))).await;
    let apart = chat.say("Apart").await;
    let list = async |params| chat.result("ListTasks", params).await;
    let ids = |page: &Value| each(page["tasks"].as_array().unwrap(), "/id");

    let first = list(json!({ "contextId": "c", "pageSize": 2 })).await;
    assert_eq!(ids(&first), json!([parked["id"], failed["id"]]));
    assert_eq!(first["tasks"][0]["status"], parked["status"]);
    assert_eq!(status_text(&first["tasks"][1]), status_text(&failed));
    let last = list(json!({ "contextId": "c", "pageSize": 2, "pageToken": first["nextPageToken"] })).await;
    assert_has(&last, json!({ "nextPageToken": "", "pageSize": 2, "totalSize": 3 }));
    assert_is(&last["tasks"][0], "COMPLETED", "");

    assert_eq!(list(json!({ "pageSize": 1, "includeArtifacts": true, "historyLength": 9 })).await["tasks"][0], apart);
    assert_eq!(ids(&list(json!({ "status": "TASK_STATE_FAILED" })).await), json!([failed["id"]]));
    assert_eq!(ids(&list(json!({ "status": "TASK_STATE_WORKING" })).await), json!([]));
    assert_eq!(ids(&list(json!({ "statusTimestampAfter": "2999-01-01T00:00:00Z" })).await), json!([]));
    for wrong in [json!({ "pageSize": 101 }), json!({ "pageToken": "x" }), json!({ "status": "done" })] {
        assert_eq!(refusal(&chat.call("ListTasks", wrong).await), (200, -32602));
    }
}

#[tokio::test]
async fn the_task_of_a_thread_that_is_handed_over_completes_without_an_answer() {
    let app = app().with_users().agent("chat", "handover: [staff]").start().await;
    let chat = peer(&app.user("alice"), "chat");
    let task = chat.say(&app.script([call("handOver", json!({ "reason": "Upset" })), say("Wait.")])).await;
    assert_is(&task, "COMPLETED", "Wait.");
    assert_is(&chat.send(saying("Hello?", json!({ "contextId": task["contextId"] }))).await, "COMPLETED", "");
    assert_eq!(app.user("sam").thread(context(&task)).transcript().await.last().unwrap(), "user: Hello?");
}
