//! Finding threads by their words.

use super::*;

async fn search(client: &Client, text: &str, more: &str) -> Reply {
    let encoded: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
    client.get(&format!("/api/threads?search={encoded}&{more}")).await
}

async fn found(client: &Client, text: &str) -> Value {
    each(search(client, text, "").await.ok()["threads"].as_array().unwrap(), "/id")
}

#[tokio::test]
async fn a_thread_is_found_by_all_the_words_of_its_title_and_visible_messages() {
    needs!("python3");
    let (app, thread) = started(app().with_work()).await;
    let script =
        app.script([call("work", json!({ "label": "toolword" })).thinking("Thoughtword"), say("We replace teapots.")]);
    thread.turn(&format!("{} {} Der ÄRGER mit 東京都", &*script, "filler ".repeat(100))).await;
    thread.patch(json!({ "title": "Refund" })).await.ok();
    thread.client.create("chat").await.turn("A teapot").await;

    for text in ["ärger TEAPOT refunds", "東京", "\"ärger\" -teapot* (%_'"] {
        assert_eq!(found(&thread.client, text).await, json!([thread.id]), "{text}");
    }
    for text in ["ärger kettle", "ärger OR kettle", "thoughtword", "toolword", "*", "\0"] {
        assert_eq!(found(&thread.client, text).await, json!([]), "{text}");
    }
    let snippet = search(&thread.client, "ärger", "").await.ok()["threads"][0]["snippet"].take();
    assert!(
        snippet.as_str().is_some_and(|it| it.contains("Der ÄRGER mit") && it.starts_with('…') && it.len() < 300),
        "{snippet}"
    );
    assert_has(&search(&thread.client, "teapot", "limit=1").await.ok(), json!({ "total": 2, "hasMore": true }));
    assert_eq!(search(&thread.client, &"a ".repeat(501), "").await.refusal(), 400);
}

#[tokio::test]
async fn a_search_stays_within_the_callers_reach() {
    let (app, ours) = started(app()).await;
    let theirs = app.user("zeta/alice").create("chat").await;
    for thread in [&ours, &theirs] {
        thread.turn("A teapot").await;
    }
    for (caller, ids) in [
        ("acme/alice", json!([ours.id])),
        ("acme/root", json!([ours.id])),
        ("zeta/alice", json!([theirs.id])),
        ("acme/bob", json!([])),
        ("alice", json!([])),
        ("root", json!([theirs.id, ours.id])),
    ] {
        assert_eq!(found(&app.user(caller), "teapot").await, ids, "{caller}");
    }
    assert_eq!(search(&app.user("zeta/root"), "teapot", "tenant=acme").await.ok()["total"], 0);
}

#[tokio::test]
async fn what_is_edited_deleted_or_forked_is_found_as_it_is_now() {
    let (_app, thread) = started(app()).await;
    let alice = &thread.client;
    thread.turn("A teapot").await;
    let copy = fork(&thread, json!({})).await;
    assert_eq!(found(alice, "teapot").await, json!([copy.id, thread.id]));
    rested(&thread, edit(&thread, &id_at(&thread, 0).await, "A kettle").await).await;
    assert_eq!([found(alice, "teapot").await, found(alice, "kettle").await], [json!([copy.id]), json!([thread.id])]);
    copy.delete_message(&id_at(&copy, 0).await).await.ok();
    assert_eq!(found(alice, "teapot").await, json!([]));
}

#[tokio::test]
async fn neither_a_page_nor_its_total_tells_of_a_thread_that_the_policy_refuses() {
    needs!("python3");
    let policy = "if request.thread and 'hidden' in request.thread.tags: return False";
    let (_app, open) = started(app().policy("thread_access", policy, "")).await;
    open.turn("A teapot").await;
    let hidden = open.client.create("chat").await;
    hidden.turn("A teapot, and a secret").await;
    hidden.patch(json!({ "tags": ["hidden"] })).await.ok();
    let page = search(&open.client, "teapot", "limit=1").await.ok();
    assert_eq!(
        (&page["threads"][0]["id"], &page["total"], &page["hasMore"]),
        (&json!(open.id), &json!(1), &json!(false))
    );
    assert_eq!(search(&open.client, "secret", "limit=0").await.ok()["total"], 0);
}
