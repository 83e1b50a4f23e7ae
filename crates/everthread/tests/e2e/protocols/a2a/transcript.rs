//! A snapshot of what A2A clients are sent.

use super::*;
use crate::transcripts::normalise::normalised;

/// A line for each frame. The scripts have one word in each reply, so that no deltas can merge.
async fn lines(chat: &Peer, params: Value) -> (String, Value) {
    let stream = chat.open("SendStreamingMessage", params).await.finish().await;
    (stream.all("data").iter().map(|frame| frame.to_string() + "\n").collect(), folded(&stream))
}

#[tokio::test]
async fn a_tool_turn_an_approval_and_a_failure_are_sent_as_recorded() {
    let app = app().agent("chat", TOOLS).start().await;
    let chat = peer(&app, "chat");
    let in_context = |id: &str, text: &str| saying(text, json!({ "messageId": id, "contextId": "c" }));

    let script = app.script([call("listDir", json!({ "path": "." })), say("Empty.").thinking("Hm.")]);
    let (tool_turn, _) = lines(&chat, in_context("first", &script)).await;
    let script = app.script([calls([write("a")]), say("Written.")]);
    let (parked, task) = lines(&chat, in_context("second", &script)).await;
    let (approved, _) = lines(&chat, saying("approve", json!({ "taskId": task["id"] }))).await;
    let (failed, _) = lines(&chat, in_context("third", &app.script([fail(400, "no such model")]))).await;
    let (stored, missing) = (chat.get(&task).await, chat.call("GetTask", json!({ "id": "none" })).await.json);

    let transcript = format!(
        "# A tool turn\n{tool_turn}\n# An approval\n{parked}\n{approved}\n# A failure\n{failed}\n\
         # GetTask\n{stored}\n{missing}"
    );
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("a2a", normalised(&transcript));
    });
}
