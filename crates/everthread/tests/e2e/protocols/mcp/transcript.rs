//! A snapshot of what each generation is sent for a tool turn, an approval and a failure.

use everthread_testkit::*;

use super::{client::*, gated_app, labelled, saying};
use crate::transcripts::normalise::normalised;

/// The messages so far, a line each. The ids of requests are left out, since all tests draw them from one counter.
fn lines_of(calling: &Calling) -> String {
    let line = |mut message: Value| {
        if message["id"] == calling.id {
            message["id"] = "<request>".into();
        }
        format!("{message}\n")
    };
    calling.stream.all("data").into_iter().map(line).collect()
}

#[tokio::test]
async fn is_sent_as_recorded() {
    needs!("python3");
    let app = gated_app().start().await;
    let [older, newer] = Mcp::both(&app.user("alice"), with_forms()).await;
    let approval = || saying(&app.script([labelled("gated", "b"), say("Allowed.")]));
    let mut transcript = String::new();
    for (name, mcp) in [("Older", &older), ("Newer", &newer)] {
        transcript += &format!("# {name}: tools\n{}\n", mcp.request("tools/list", json!({})).await.ok());
        for (what, steps) in
            [("a tool turn", vec![labelled("work", "a"), say("Done.")]), ("a failure", vec![fail(400, "No")])]
        {
            let arguments = saying(&app.script(steps));
            let params = json!({ "name": "chat", "arguments": arguments, "_meta": { "progressToken": 1 } });
            let mut calling = mcp.begin_with(params).await;
            calling.result().await;
            transcript += &format!("# {name}: {what}\n{}", lines_of(&calling));
        }
    }

    let mut calling = older.begin("chat", approval()).await;
    older.answer(&calling.elicitation().await, accept(json!({}))).await.ok();
    calling.result().await;
    transcript += &format!("# Older: an approval\n{}", lines_of(&calling));

    let arguments = approval();
    let mut first = newer.begin("chat", arguments.clone()).await;
    let asked = first.result().await;
    let responses = asked["inputRequests"].as_object().unwrap().keys().map(|key| (key, accept(json!({})))).collect();
    let mut second = newer.again("chat", &arguments, &asked, responses).await;
    second.result().await;
    transcript += &format!("# Newer: an approval\n{}{}", lines_of(&first), lines_of(&second));

    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("transcript", normalised(&transcript));
    });
}
