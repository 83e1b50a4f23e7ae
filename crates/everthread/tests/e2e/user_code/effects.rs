//! Tool calls that are scheduled for later.

use super::*;

scenarios![
    an_effect_fires_once_with_its_threads_context_and_tells_the_model_nothing,
    an_effect_outlives_the_server_unless_it_is_removed_or_its_thread_is,
    only_an_idempotent_effect_runs_again_after_a_crash,
    an_effect_that_throws_is_logged_and_not_repeated,
];

/// `POST /effects` schedules one, `GET` lists them and `DELETE /effects/ID` removes one.
pub(super) fn scheduling(app: AppBuilder) -> AppBuilder {
    app.endpoint(
        "effects.post",
        "return await ctx.schedule_effect(request.body['tool'], request.body['args'], request.body['delay'])",
        "return ctx.scheduleEffect(request.body.tool, request.body.args, request.body.delay);",
    )
    .endpoint("effects", "return await ctx.get_scheduled_effects()", "return ctx.getScheduledEffects();")
    .endpoint(
        "effects/[id].delete",
        "return await ctx.remove_scheduled_effect(request.params['id'])",
        "return ctx.removeScheduledEffect(request.params.id);",
    )
}

pub(super) async fn schedule(thread: &ApiThread, tool: &str, args: Value, delay: u64) -> String {
    let body = json!({ "tool": tool, "args": args, "delay": delay });
    thread.client.post(&thread.path("/effects"), body).await.ok().as_str().unwrap().into()
}

async fn an_effect_fires_once_with_its_threads_context_and_tells_the_model_nothing(language: Language) {
    let app = scheduling(app_in(language)).agent("chat", "tools: [remind, work]").tool(
        "remind",
        "await trace(label)\nawait ctx.emit('reminded', [label, ctx.thread_id, ctx.user.id])",
        "await trace(label);\nawait ctx.emit('reminded', [label, ctx.threadId, ctx.user.id]);",
    );
    let (app, thread) = started(app, "chat").await;
    let mut socket = thread.watch("").await;
    for (label, delay) in [("at once", 0), ("soon", 50)] {
        schedule(&thread, "remind", json!({ "label": label }), delay).await;
        assert_eq!(socket.event("reminded").await, json!([label, thread.id, "alice"]));
    }
    let script = app.script([]);
    thread.turn(&script).await;
    assert_eq!(thread.get("/effects").await.ok(), json!([]));
    assert_eq!((script.history().len(), traces(&app)), (2, vec!["at once".into(), "soon".into()]));
}

async fn an_effect_outlives_the_server_unless_it_is_removed_or_its_thread_is(language: Language) {
    let (mut app, thread) = started(scheduling(app_in(language)).agent("chat", TOOLS), "chat").await;
    let doomed = thread.client.create("chat").await;
    schedule(&doomed, "work", json!({ "label": "deleted" }), 3000).await;
    doomed.delete("").await.ok();
    let removed = schedule(&thread, "work", json!({ "label": "removed" }), 3000).await;
    assert_eq!(thread.delete(&format!("/effects/{removed}")).await.ok(), true);
    schedule(&thread, "work", json!({ "label": "kept" }), 3000).await;
    let far = schedule(&thread, "work", json!({ "label": "far" }), 86_400_000).await;

    let thread = after_crash(&mut app, &thread).await;
    app.until_started("kept").await;
    let thread = after_crash(&mut app, &thread).await;
    schedule(&thread, "work", json!({ "label": "last" }), 50).await;
    app.until_started("last").await;
    assert_eq!(traces(&app), ["kept", "last"]);
    assert_eq!(each(thread.get("/effects").await.ok().as_array().unwrap(), "/id"), json!([far]));
}

async fn only_an_idempotent_effect_runs_again_after_a_crash(language: Language) {
    let (mut app, thread) = started(scheduling(app_in(language)).agent("chat", TOOLS), "chat").await;
    for tool in ["work", "again"] {
        schedule(&thread, tool, json!({ "label": tool, "hold": true }), 0).await;
        app.until_started(tool).await;
    }
    let thread = after_crash(&mut app, &thread).await;
    eventually("the idempotent effect has run again", async || app.starts("again") == 2).await;
    app.let_go("again");
    schedule(&thread, "work", json!({ "label": "last" }), 50).await;
    app.until_started("last").await;
    assert_eq!(traces(&app), ["work", "again", "again", "last"]);
}

async fn an_effect_that_throws_is_logged_and_not_repeated(language: Language) {
    let app = scheduling(app_in(language)).agent("chat", "tools: [work, boom]").idempotent_tool(
        "boom",
        "await trace('boom')\nraise ValueError('exploded')",
        "await trace('boom');\nthrow new Error('exploded');",
    );
    let (app, thread) = started(app, "chat").await;
    schedule(&thread, "boom", json!({}), 0).await;
    app.process.printed("exploded", 1).await;
    schedule(&thread, "work", json!({ "label": "last" }), 50).await;
    app.until_started("last").await;
    assert_eq!((traces(&app), thread.settled().await), (vec!["boom".into(), "last".into()], "idle".into()));
}
