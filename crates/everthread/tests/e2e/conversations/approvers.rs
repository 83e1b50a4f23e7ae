//! What approvers are shown, what an owner may do about their interrupts, and clients that miss an answer.

use super::*;

fn gated() -> Step {
    call("gated", json!({ "label": "a" }))
}

#[tokio::test]
async fn the_inbox_shares_the_visible_text_of_the_turn_and_what_the_owner_has_queued() {
    needs!("python3");
    let receiver = Receiver::start(Manner::Accepts).await;
    let unshared = "tools: [gated]\napprove: { gated: { by: [staff] } }";
    let (app, thread) =
        started(with_approvals().agent("shy", unshared).webhook(&receiver, "events = ['interrupt.raised']")).await;
    thread.turn("An earlier matter").await;
    let script = app.script([gated().after_delta(json!({ "content": "Let me ask" })).thinking("Secret")]);
    thread.park(&script).await;
    let (sam, raised) = (app.user("acme/sam"), receiver.events(1).await.remove(0));
    assert_eq!(raised["data"], sam.inbox().await[0]);

    thread.say("Please hurry").await;
    thread.through(&app.user("acme/root")).say("Not the owner's").await;
    let entry = sam.inbox().await.remove(0);
    assert_eq!(
        lines(entry["messages"].as_array().unwrap()),
        [format!("user: {}", &*script), "assistant: Let me ask".into(), "user: Please hurry".into()]
    );
    assert!(entry["asked_at"].as_str().unwrap().ends_with('Z') && !entry.to_string().contains("Secret"), "{entry}");
    thread.client.create("shy").await.park(&app.script([gated()])).await;
    assert!(sam.inbox().await[1].get("messages").is_none());
}

#[tokio::test]
async fn the_owner_withdraws_an_approvers_interrupt_by_denying_it_and_need_not_answer_it() {
    needs!("python3");
    let (app, thread) = started(with_approvals()).await;
    let script =
        app.script([calls([("gated", json!({ "label": "a" })), ("work", json!({ "label": "b" }))]), say("Done")]);
    let asked = thread.park(&script).await;
    assert_eq!(thread.resume([answer(&asked[0], "once")]).await.code(), (403, "approver_required"));
    assert_eq!(thread.through(&app.user("acme/bob")).resume([answer(&asked[0], "deny")]).await.refusal(), 403);
    thread.resume([answer(&asked[0], "deny")]).await.ok();
    assert!(app.user("acme/sam").inbox().await.is_empty());
    thread.resume([answer(&asked[1], "once")]).await.ok();
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert!(script.results()[0].ends_with("The user withdrew the request."), "{:?}", script.results());
    assert_eq!([app.starts("a"), app.starts("b")], [0, 1]);
    assert_eq!(each(&thread.client.list("/api/decisions", "decisions").await, "/withdrawn"), json!([false, true]));
}

#[tokio::test]
async fn an_interrupt_is_answered_on_another_replica_while_an_approved_call_runs() {
    needs!("python3");
    needs_postgres!();
    let (app, thread) = started(with_approvals().on_postgres()).await;
    let (_process, other) = app.replica().await;
    let script = app.script([
        calls([("gated", json!({ "label": "a" })), ("work", json!({ "label": "b", "hold": true }))]),
        say("Done"),
    ]);
    let asked = thread.park(&script).await;
    thread.resume([answer(&asked[1], "once")]).await.ok();
    app.until_started("b").await;
    let sam = other.user("acme/sam");
    thread.through(&sam).resume([answer(&sam.inbox().await[0], "once")]).await.ok();
    app.let_go("b");
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(script.results(), ["did a", "did b"]);
}

#[tokio::test]
async fn cancelling_a_run_that_works_beside_an_interrupt_ends_both() {
    needs!("python3");
    let (app, thread) = started(with_approvals()).await;
    let script =
        app.script([calls([("gated", json!({ "label": "a" })), ("work", json!({ "label": "b", "hold": true }))])]);
    let run = thread.client.start_run(&script, json!({ "thread_id": thread.id })).await;
    thread.resume([answer(&run.rested().await["interrupts"][1], "once")]).await.ok();
    app.until_started("b").await;
    assert_has(&run.cancel().await.ok(), json!({ "status": "cancelled", "interrupts": [] }));
    assert!(app.user("acme/sam").inbox().await.is_empty());
    assert_has(
        &thread.client.list("/api/decisions", "decisions").await[0],
        json!({ "tool": "gated", "by": null, "reason": "cancelled" }),
    );
}

#[tokio::test]
async fn an_ag_ui_client_catches_up_or_goes_on_after_staff_have_answered() {
    needs!("python3");
    let app = with_approvals().with_users().start().await;
    let (alice, script) = (app.user("alice"), app.script([gated(), say("Refunded")]));
    let first = from_user("m", &script);
    let asked =
        ag_ui(&alice, json!([first]), json!({})).await.all("RUN_FINISHED")[0]["outcome"]["interrupts"][0].take();
    app.user("sam").thread("t").resume([answer(&asked["metadata"], "once")]).await.ok();
    alice.settled("t").await;

    let late =
        |status: &str| json!({ "resume": [{ "interruptId": asked["id"], "status": status, "payload": "once" }] });
    for status in ["cancelled", "resolved"] {
        let missed = ag_ui(&alice, json!([first]), late(status)).await;
        assert_eq!(
            (&missed.all("TOOL_CALL_RESULT")[0]["content"], &missed.all("TEXT_MESSAGE_CONTENT")[0]["delta"]),
            (&json!("did a"), &json!("Refunded"))
        );
        assert_eq!(missed.all("RUN_FINISHED")[0]["outcome"], json!({ "type": "success" }));
    }
    ag_ui(&alice, json!([first, from_user("n", &app.script([say("Next")]))]), late("cancelled")).await;
    let transcript = alice.thread("t").transcript().await;
    assert_eq!((transcript.len(), &*transcript[5], app.starts("a")), (6, "assistant: Next", 1));
}

#[tokio::test]
async fn a_rule_is_listed_for_its_owner_alone_and_asks_again_once_it_is_removed() {
    needs!("python3");
    let (app, thread) = started(with_approvals()).await;
    let work = || app.script([call("work", json!({ "label": "a" })), say("Done")]);
    let asked = thread.park(&work()).await;
    thread.resume([answer(&asked[0], "always")]).await.ok();
    thread.settled().await;
    let rules = thread.client.get("/api/rules").await.ok();
    assert_has(&rules["rules"][0], json!({ "key": "tool", "pattern": "work" }));
    let path = format!("/api/rules/{}", rules["rules"][0]["id"].as_str().unwrap());
    assert_eq!(app.user("zeta/alice").delete(&path).await.code(), (404, "rule_not_found"));
    assert_eq!(thread.turn(&work()).await, "idle stop_on_response");

    thread.client.delete(&path).await.ok();
    assert_eq!(thread.client.get("/api/rules").await.ok(), json!({ "rules": [], "next_cursor": null }));
    thread.park(&work()).await;
}
