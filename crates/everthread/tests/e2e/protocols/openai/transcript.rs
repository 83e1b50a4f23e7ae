//! A snapshot of what is sent. `INSTA_UPDATE=always` rewrites it.

use everthread_testkit::*;
use regex::Regex;

use super::*;
use crate::transcripts::normalise::{merged, normalised};

#[tokio::test]
async fn is_sent_as_recorded() {
    needs!("python3");
    let app = with_tools(app()).start().await;
    let mut transcript = String::new();
    let mut record = async |title: &str, path: &str, body: Value| {
        let sent = stream(&app, path, body).await.finish().await;
        let mut frames = sent.frames.clone();
        for (index, (_, data)) in frames.iter_mut().enumerate() {
            let number = data.as_object_mut().and_then(|event| event.remove("sequence_number"));
            assert_eq!(number, (path == RESPONSES).then(|| index.into()));
        }
        transcript += &format!("\n# {title}\n");
        transcript.extend(merged(frames).iter().map(|(name, data)| format!("{name} {data}\n")));
        last_response(&sent)
    };
    let tool_turn = || app.script([call("work", json!({ "label": "a" })).thinking("Hm."), say("Done.")]);
    let gated = || app.script([call("gated", json!({ "label": "b" })), say("Allowed.")]);
    let failing = || app.script([say("Half").broken_off()]);

    record("A response with a tool turn", RESPONSES, asking(&tool_turn(), json!({}))).await;
    let parked = record("A request for approval", RESPONSES, asking(&gated(), json!({}))).await;
    record("Its approval", RESPONSES, after(&parked, json!([approval(&items(&parked)[0], true)]))).await;
    record("A failed response", RESPONSES, asking(&failing(), json!({}))).await;
    for (title, script) in
        [("A chat with a tool turn", tool_turn()), ("One that parks", gated()), ("One that fails", failing())]
    {
        let messages = json!([{ "role": "user", "content": &*script }]);
        let body = json!({ "model": "chat", "messages": messages, "stream_options": { "include_usage": true } });
        record(title, CHAT, body).await;
    }

    let transcript = Regex::new(r":\d{10}\b").unwrap().replace_all(&normalised(&transcript), ":<time>").into_owned();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("openai", transcript);
    });
}
