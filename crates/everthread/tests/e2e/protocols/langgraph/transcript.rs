//! What both APIs send for a tool turn with an approval, and for a failure.

use everthread_testkit::*;

use super::*;
use crate::transcripts::normalise::normalised;

#[tokio::test]
async fn both_apis_send_what_is_recorded() {
    needs!("python3");
    let app = app().agent("chat", "tools: [gated]\napprove: [gated]").shared_tools(&["gated"]).start().await;
    let mut events =
        listen(&app, json!({ "channels": ["lifecycle", "messages", "tools", "input", "checkpoints"] })).await;
    let modes = json!({ "stream_mode": ["values", "updates", "messages-tuple", "tools"] });
    let mut resumed = resume(decisions(&["approve"]));
    resumed["stream_mode"] = modes["stream_mode"].clone();

    let mut transcript = String::new();
    let turn = app.script([call("gated", json!({ "label": "a" })).thinking("Ask."), say("Done.")]);
    for body in [run(&turn, modes), resumed, run(&app.script([fail(400, "no such model")]), json!({}))] {
        transcript += "## Runs API\n";
        for (name, data) in stream(&app, body).await.finish().await.frames {
            transcript += &format!("{name} {data}\n");
        }
        let state = app.get(&format!("{T}/state")).await.ok();
        transcript += &format!("next {} tasks {}\n\n", state["next"], state["tasks"]);
    }
    events.until_true(|events| lifecycle(events).contains(&"failed")).await;
    transcript += "## Events API\n";
    for frame in events.all("event") {
        transcript += &format!("{} {} {}\n", frame["seq"], frame["method"], frame["params"]["data"]);
    }
    // A checkpoint's id would pass for a time.
    let transcript = normalised(&transcript.replace("\"00000000000000", "\"…"));
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("langgraph", transcript);
    });
}
