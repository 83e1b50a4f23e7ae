//! Subagents that run in child threads.

use super::*;

const SCOUT: &str = "title: Scout\ndescription: Looks around.\nbackground: true";

scenarios![s10_2_deleting_a_tree_takes_the_children_that_are_being_spawned];

pub(super) fn scout(input: &str) -> Step {
    call("task", json!({ "subagent": "scout", "input": input }))
}

async fn only_child(thread: &ApiThread) -> ApiThread {
    let mut children = thread.children().await;
    assert_eq!(children.len(), 1);
    children.remove(0)
}

#[tokio::test]
async fn a_task_returns_the_childs_id_at_once_and_its_result_comes_as_a_silent_message() {
    let (app, thread) = started(app().agent("chat/subagents/scout", SCOUT), "chat").await;
    let report = app.script([say("All |clear")]);
    let parent = app.script([scout(&report), say("Sent"), say("Good news")]);
    assert_eq!(thread.turn(&parent).await, "idle stop_on_response");
    let child = only_child(&thread).await;
    assert!(parent.results()[0].contains(&child.id));
    assert_has(&child.get("").await.ok()["thread"], json!({ "parent": thread.id, "user_id": "alice" }));
    assert_eq!(thread.client.list("/api/threads", "threads").await.len(), 2);
    assert_eq!(app.user("bob").thread(&child.id).get("").await.refusal(), 403);

    report.release();
    thread.until_message("Good news").await;
    let text = format!("Subagent (reference: {}) has returned the following result:\n\nAll clear", child.id);
    let expected = json!({
        "role": "user", "content": text, "silent": true, "depth": 0, "subagent_id": child.id,
        "subagent_relationship": "scout", "subagent_title": "Scout", "subagent_description": "Looks around.",
        "subagent_blocking": false,
    });
    assert_has(&thread.until_message("All clear").await, expected);
    assert_eq!(parent.history().pop().unwrap(), format!("user: {text}"));
    assert!(!thread.transcript().await.concat().contains("All clear"));
    assert_eq!(child.transcript().await, [&format!("user: {}", &*report), "assistant: All clear"]);
}

#[tokio::test]
async fn a_child_that_fails_tells_its_parent_and_can_be_given_another_message() {
    let (app, thread) = started(app().agent("chat/subagents/scout", SCOUT), "chat").await;
    thread.turn(&app.script([scout(&app.script([fail(400, "out of order")]))])).await;
    let child = only_child(&thread).await;
    assert_has(&thread.until_message("out of order").await, json!({ "silent": true, "subagent_id": child.id }));
    assert_eq!(child.turn(&app.script([say("Mended")])).await, "idle stop_on_response");
    thread.until_message("Mended").await;
}

#[tokio::test]
async fn a_child_continues_after_a_crash_and_reports_once() {
    let (mut app, thread) = started(app().agent("chat/subagents/scout", SCOUT), "chat").await;
    let report = app.script([say("Lo|st").then(say("Found"))]);
    thread.turn(&app.script([scout(&report), say("Sent"), say("Good news")])).await;
    report.until_paused(1).await;
    let thread = after_crash(&mut app, &thread).await;
    thread.until_message("Good news").await;
    let silent: Vec<_> =
        thread.messages("includeSilent=true").await.into_iter().filter(|m| m["silent"] == true).collect();
    assert_eq!((silent.len(), thread.children().await.len()), (1, 1));
    assert_says(&silent[0]["content"], "Found");
}

#[tokio::test]
async fn a_childs_prompt_is_answered_on_the_child() {
    let asking = format!("{SCOUT}\ntools: [writeTodos]\napprove: [writeTodos]");
    let (app, thread) = started(app().agent("chat/subagents/scout", &asking), "chat").await;
    let report = app.script([call("writeTodos", json!({ "todos": [] })), say("Planned")]);
    thread.turn(&app.script([scout(&report)])).await;
    let child = only_child(&thread).await;
    assert_eq!([child.settled().await, thread.settled().await], ["idle awaiting_human", "idle stop_on_response"]);
    child.resume([answer(&child.interrupts().await[0], "once")]).await.ok();
    thread.until_message("Planned").await;
}

#[tokio::test]
async fn a_child_can_be_deleted_alone() {
    let (app, thread) = started(app().agent("chat/subagents/scout", SCOUT), "chat").await;
    let report = app.script([say("Half|")]);
    thread.turn(&app.script([scout(&report)])).await;
    let child = only_child(&thread).await;
    assert_eq!(child.delete("").await.ok()["deletedThreadIds"], json!([child.id]));
    assert_eq!(thread.turn("hi").await, "idle stop_on_response");
    assert_eq!(thread.delete("").await.ok()["deletedThreadIds"], json!([thread.id]));
}

async fn s10_2_deleting_a_tree_takes_the_children_that_are_being_spawned(language: Language) {
    let python = "
        try:
            for _ in range(100):
                await trace(await ctx.spawn('scout', 'Look'))
        except ContextError:
            pass";
    let javascript = "
        try {
          for (let n = 0; n < 100; n++) await trace(await ctx.spawn('scout', 'Look'));
        } catch (error) {
          if (!(error instanceof ContextError)) throw error;
        }";
    let app = app_in(language).agent("chat/subagents/scout", SCOUT).endpoint("swarm", python, javascript);
    let (app, thread) = started(app, "chat").await;
    let deleting = async {
        eventually("children are being spawned", async || traces(&app).len() >= 3).await;
        thread.delete("").await.ok()
    };
    let (deleted, ..) = tokio::join!(deleting, thread.get("/swarm"), thread.get("/swarm"));
    let ids = deleted["deletedThreadIds"].as_array().unwrap();
    assert!(traces(&app).into_iter().all(|spawned| ids.contains(&spawned.into())), "{deleted}");
    assert_eq!(app.folder.database().number("SELECT count(*) FROM threads"), 0);
}
