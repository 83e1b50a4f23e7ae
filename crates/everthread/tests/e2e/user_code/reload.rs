//! `dev` with code in flight.

use super::*;

scenarios![saving_code_changes_new_calls_and_drops_no_run];

async fn saving_code_changes_new_calls_and_drops_no_run(language: Language) {
    let app = app_in(language).dev().endpoint("version", "return 'old'", "return 'old';").handler(
        "relay",
        "",
        "await trace(text, text == 'handler')\nawait ctx.inject_message(role='assistant', content='old')",
        "await trace(text, text === 'handler');\nawait ctx.injectMessage({ role: 'assistant', content: 'old' });",
    );
    let app = app.workflow(
        "flow",
        TOOLS,
        "await trace(input['label'], input['label'] == 'workflow')\nreturn [await ctx.tools.work(label='w'), 'old']",
        "await trace(input.label, input.label === 'workflow');\nreturn [await ctx.tools.work({ label: 'w' }), 'old'];",
    );
    let (app, thread) = started(app, "relay").await;
    let flow = thread.client.using_workflow("flow");
    thread.say("handler").await;
    let stream = flow.stream_with("held", json!({ "label": "workflow" })).await;
    tokio::join!(app.until_started("handler"), app.until_started("workflow"));

    for file in ["agents/relay/handler", "agents/flow/workflow", "endpoints/version"] {
        app.folder.edit(&language.file(file), "'old'", "'new'");
    }
    eventually("the last file is reloaded", async || thread.get("/version").await.ok() == "new").await;
    assert_eq!(flow.wait_with("fresh", json!({ "label": "a" })).await.ok(), json!(["did w", "new"]));
    app.folder.write(language.file("endpoints/version"), "(((");
    app.process.printed("still serving", 1).await;
    assert_eq!(thread.get("/version").await.ok(), "new");

    app.let_go("handler");
    app.let_go("workflow");
    assert_eq!(stream.finish().await.output(), &json!(["did w", "old"]));
    assert_eq!([thread.settled().await, thread.turn("next").await], ["idle handler_idle"; 2]);
    assert_eq!(thread.transcript().await, ["user: handler", "assistant: old", "user: next", "assistant: new"]);
}
