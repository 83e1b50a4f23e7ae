//! Titles, from the user and from a model.

use super::*;

async fn titled(builder: AppBuilder, answer: Step) -> (TestApp, ApiThread, Script) {
    let (app, thread) = started(builder.setting("titles = 'mock/small'")).await;
    let titles = app.script([answer]);
    app.model.window().titles = Some(titles.clone());
    (app, thread, titles)
}

async fn until_titled(thread: &ApiThread) -> Value {
    eventually("the thread has a title", async || facts(thread).await["title"].is_string()).await;
    facts(thread).await["title"].take()
}

async fn until_no_job(app: &TestApp) {
    eventually("no job is left", async || app.user("root").list("/api/jobs", "jobs").await.is_empty()).await;
}

#[tokio::test]
async fn a_title_is_set_and_removed_apart_from_the_tags_and_is_no_activity() {
    let (_app, thread) = started(app()).await;
    thread.turn("Hello").await;
    let listed = async || thread.client.list("/api/threads", "threads").await.remove(0);
    assert_eq!(listed().await["title"], Value::Null);
    let newer = thread.client.create("chat").await;
    thread.patch(json!({ "tags": ["a"] })).await.ok();
    assert_has(
        &thread.patch(json!({ "title": " <b>Teapot</b> " })).await.ok(),
        json!({ "title": "<b>Teapot</b>", "tags": ["a"] }),
    );
    assert_eq!(listed().await["id"], newer.id);
    for wrong in
        [json!({}), json!({ "title": 7 }), json!({ "title": "a\nb" }), json!({ "title": "x".repeat(201), "tags": [] })]
    {
        let reply = thread.patch(wrong).await;
        assert!(reply.refusal() == 400 && reply.message().contains("`title`"), "{}", reply.json);
    }
    assert_has(&thread.patch(json!({ "title": null })).await.ok(), json!({ "title": null, "tags": ["a"] }));
}

#[tokio::test]
async fn the_model_names_a_thread_once_through_the_hooks_and_the_ledger_and_past_a_crash() {
    needs!("python3");
    let hook = "def before_model(request, ctx):\n    if request['purpose'] == 'title': return {'messages': [{'role': 'user', 'content': 'redacted'}]}";
    let (mut app, thread, titles) =
        titled(app().file("hooks.py", hook), say("Lost |title").then(say("\"Broken teapot\""))).await;
    assert_eq!(thread.turn("My card is 4111").await, "idle stop_on_response");
    titles.until_paused(1).await;
    app.crash().await;

    let thread = thread.through(&app.user("acme/alice"));
    assert_eq!(until_titled(&thread).await, "Broken teapot");
    thread.turn("More").await;
    until_no_job(&app).await;
    assert_eq!(
        (titles.requests().len(), &titles.requests()[1]["model"], &*titles.history()[1]),
        (2, &json!("small"), "user: redacted")
    );
    let groups = thread.client.list("/api/usage?group_by=model", "groups").await;
    assert_eq!(
        (each(&groups, "/model"), each(&groups, "/total_tokens")),
        (json!(["mock/m", "mock/small"]), json!([30, 15]))
    );
}

#[tokio::test]
async fn the_users_title_wins_over_one_that_the_model_is_writing() {
    let (app, thread, titles) = titled(app(), say("Too |late")).await;
    let mut socket = thread.watch("").await;
    thread.turn("Hello").await;
    titles.until_paused(1).await;
    thread.patch(json!({ "title": "Mine" })).await.ok();
    titles.release();
    until_no_job(&app).await;
    assert_eq!(
        (facts(&thread).await["title"].take(), socket.event("title_changed").await),
        (json!("Mine"), json!({ "title": "Mine" }))
    );
}

#[tokio::test]
async fn the_first_message_stands_in_for_a_model_that_only_thinks_or_fails() {
    let (app, _, _) = titled(app(), say("")).await;
    for answer in
        [say("").thinking("Secret"), say("<think>Secret"), say("Secret").ending("length"), fail(400, "no such model")]
    {
        app.model.window().titles = Some(app.script([answer]));
        let thread = app.user("alice").create("chat").await;
        thread.turn("My teapot\n is broken").await;
        assert_eq!(until_titled(&thread).await, "My teapot is broken");
    }
}

#[tokio::test]
async fn the_titles_model_is_checked_like_any_other() {
    assert!(app().setting("titles = 'nobody/m'").mistakes().await.contains("unknown provider `nobody`"));
    let priced = "[providers.mock]\nbase_url = 'http://127.0.0.1:1'\nmodels.m.price = { input = 1, output = 1 }";
    let app = app().setting("model = 'mock/m'\ntitles = 'mock/small'").config(priced);
    let said = app.config("[[budgets]]\nper = 'app'\nperiod = 'day'\ncost = 1").mistakes().await;
    assert!(said.contains("mock/small has no price"), "{said}");
}

#[tokio::test]
async fn a_thread_whose_first_turn_is_redone_while_the_model_writes_is_still_named() {
    for (edited, calls) in [(None, 1), (Some("Other"), 2)] {
        let (_app, thread, titles) = titled(app(), say("A |name")).await;
        thread.turn("Hello").await;
        titles.until_paused(1).await;
        let first = id_at(&thread, 0).await;
        let redone =
            if let Some(text) = edited { edit(&thread, &first, text).await } else { regenerate(&thread, &first).await };
        rested(&thread, redone).await;
        (0..calls).for_each(|_| titles.release());
        assert_eq!((until_titled(&thread).await, titles.requests().len()), (json!("A name"), calls));
    }
}
