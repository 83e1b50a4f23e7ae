//! The state that a thread's code, its prompt and its client share.

use super::*;

scenarios!(with sync_python: code_the_prompt_and_an_ag_ui_client_share_one_state);

const AGENT: &str =
    "---\ntools: [note]\nclient_state: [theme, a/b]\n---\nTheme {{ state.theme }}, step {{ state.step }}.";

async fn code_the_prompt_and_an_ag_ui_client_share_one_state(language: Language) {
    let app = app().written_in(language).file("agents/chat/agent.md", AGENT).tool(
        "note",
        "await ctx.set_state({'step': label, 'a/b': None, 'absent': None})\nreturn await ctx.get_state()",
        "await ctx.setState({ step: label, 'a/b': null, absent: null }); return ctx.getState();",
    );
    let mut app = app.with_users().start().await;
    let script = app.script([call("note", json!({ "label": "one" })), say("Noted")]);
    let sent = json!({ "state": { "theme": "dark", "a/b": 1, "step": "forged" } });
    let stream = ag_ui(&app.user("alice"), json!([from_user("m", &script)]), sent).await;
    assert_eq!(each(&stream.all("STATE_SNAPSHOT"), "/snapshot"), json!([{ "theme": "dark", "a/b": 1 }]));
    let delta = json!([{ "op": "add", "path": "/step", "value": "one" }, { "op": "remove", "path": "/a~1b" }]);
    assert_eq!(each(&stream.all("STATE_DELTA"), "/delta"), json!([delta]));
    assert_eq!(script.results(), [r#"{"theme":"dark","step":"one"}"#]);
    assert_eq!(each(&script.requests(), "/messages/0/content"), json!(["Theme dark, step .", "Theme dark, step one."]));

    app.crash().await;
    let (alice, state) = (app.user("alice"), json!({ "theme": "dark", "step": "one" }));
    let fresh_page = ag_ui(&alice, json!([from_user("n", "Again")]), json!({ "state": {} })).await;
    assert_eq!(fresh_page.names()[..2], ["RUN_STARTED", "STATE_SNAPSHOT"]);
    assert_eq!(fresh_page.all("STATE_SNAPSHOT")[0]["snapshot"], state);
    let replayed = alice.list("/threads/t/events", "events").await;
    assert_eq!(each(replayed.iter().filter(|event| event["type"] == "STATE_SNAPSHOT"), "/snapshot"), json!([state]));
}

#[tokio::test]
async fn a_thread_without_state_gets_no_state_event_and_state_alone_is_stored() {
    let app = app().agent("chat", "client_state: [theme]").with_users().start().await;
    let alice = app.user("alice");
    let stream = ag_ui(&alice, json!([from_user("m", "Hello")]), json!({ "state": { "other": 1 } })).await;
    assert!(stream.names().iter().all(|name| !name.starts_with("STATE")), "{:?}", stream.names());
    ag_ui(&alice, json!([]), json!({ "state": { "theme": "dark" } })).await;
    assert_eq!(alice.thread("t").get("/_state").await.ok(), json!({ "state": { "theme": "dark" } }));
}

#[tokio::test]
async fn a_client_on_the_api_sets_only_its_keys_and_within_the_limit() {
    let (_app, thread) = started(app().agent("chat", "client_state: [theme, draft]")).await;
    let (patch, mut socket) =
        (async |body| thread.client.patch(&thread.path("/_state"), body).await, thread.watch("").await);
    patch(json!({ "theme": "dark", "draft": "Dear" })).await.ok();
    assert_eq!(patch(json!({ "draft": null })).await.ok()["state"], json!({ "theme": "dark" }));
    assert_eq!(socket.event("state_changed").await["patch"], json!({ "theme": "dark", "draft": "Dear" }));
    assert_eq!(socket.event("state_changed").await["patch"], json!({ "draft": null }));

    let refused = patch(json!({ "theme": "light", "role": "admin" })).await;
    assert!(refused.refusal() == 400 && refused.message().contains("\"role\""), "{}", refused.json);
    assert_eq!(patch(json!({ "draft": "x".repeat(256 << 10) })).await.code(), (413, "state_too_large"));
    assert_eq!(thread.get("/_state").await.ok()["state"], json!({ "theme": "dark" }));
}

#[tokio::test]
async fn a_repeated_request_that_changes_the_state_is_sent_all_of_it() {
    let app = app().agent("chat", "client_state: [theme]").with_users().start().await;
    for theme in ["dark", "light"] {
        let more = json!({ "state": { "theme": theme, "role": "admin" } });
        let stream = ag_ui(&app.user("alice"), json!([from_user("m", "Hello")]), more).await;
        assert_eq!(each(&stream.all("STATE_SNAPSHOT"), "/snapshot"), json!([{ "theme": theme }]));
    }
}
