//! How an event reaches a webhook, whatever the receiver or the server does meanwhile.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use tokio::process::Command;

use super::*;

const VERIFY: &str = "const [secret, body, headers] = process.argv.slice(1);
console.log(new (require('standardwebhooks').Webhook)(secret).verify(body, JSON.parse(headers)).type);";

/// What the `standardwebhooks` package says of an attempt, with this body.
async fn verify(secret: &str, attempt: &Attempt, body: &str) -> (i32, String) {
    let headers =
        Value::from_iter(attempt.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())));
    let mut node = Command::new("node");
    run_to_end(node.current_dir(repository()).args(["-e", VERIFY, secret, body, &headers.to_string()])).await
}

fn ids(events: &[Value]) -> BTreeSet<&str> {
    events.iter().map(|event| text(&event["id"])).collect()
}

#[tokio::test]
async fn the_standardwebhooks_package_verifies_each_attempt_under_each_secret() {
    needs!("node");
    if !repository().join("node_modules/standardwebhooks").exists() && !skip("standardwebhooks is not installed") {
        return;
    }
    let (receiver, older) = (Receiver::start(Manner::Refuses).await, "whsec_YW4gb2xkZXIgc2VjcmV0IG9mIHRoZXNl");
    let webhook = format!("[[webhooks]]\nurl = '{}'\nsecret = ['{WEBHOOK_SECRET}', '{older}']", receiver.url);
    let app = app().config(&webhook).start().await;
    app.wait("t", &app.script([say("Søt 🧵")])).await.ok();
    receiver.events(2).await;
    let attempts = receiver.attempts();
    for (attempt, secret) in attempts.iter().zip([WEBHOOK_SECRET, older]) {
        assert_eq!(verify(secret, attempt, &attempt.body).await, (0, "run.completed\n".into()));
        assert_eq!(attempt.headers["webhook-id"], text(&attempts[0].event["id"]));
    }
    assert_ne!(attempts[0].headers["webhook-timestamp"], attempts[1].headers["webhook-timestamp"]);
    assert_ne!(verify(WEBHOOK_SECRET, &attempts[0], &attempts[0].body.replace("Søt", "Sur")).await.0, 0);
}

#[tokio::test]
async fn a_delivery_survives_a_crash_and_the_deletion_of_its_thread() {
    let receiver = Receiver::start(Manner::Hangs).await;
    let mut app = app().with_users().webhook(&receiver, "").start().await;
    app.user("alice").wait("t", "hi").await.ok();
    receiver.events(1).await;
    app.user("alice").delete("/threads/t").await.ok();
    receiver.from_now_on(Manner::Accepts);
    app.crash().await;
    until_no_job_is_left(&app).await;
    let events = receiver.events(2).await;
    assert_eq!((events.len(), &events[0]), (2, &events[1]));
}

#[tokio::test]
async fn a_run_does_not_end_without_its_event() {
    let receiver = Receiver::start(Manner::Accepts).await;
    let mut app = app().with_users().webhook(&receiver, "").start().await;
    let fault = app.folder.database().fail("INSERT ON jobs");
    let run = app.user("alice").start_run("hi", json!({})).await;
    app.process.printed("cannot end the run", 1).await;
    assert_eq!(run.status().await, "running");
    drop(fault);
    app.crash().await;
    assert_eq!(receiver.events(1).await[0]["data"], run.through(&app.user("alice")).rested().await);
}

#[tokio::test]
async fn a_receiver_that_hangs_or_redirects_fails_one_attempt_and_one_that_rambles_has_accepted() {
    for (manner, error) in [(Manner::Hangs, "did not answer within"), (Manner::Redirects, "303 See Other")] {
        let receiver = Receiver::start(manner).await;
        let app = app().with_users().webhook(&receiver, "timeout = '2s'").start().await;
        app.user("alice").wait("t", "hi").await.ok();
        let job = failed_job(&app).await;
        assert!(text(&job["error"]).contains(error), "{job}");
        assert!(!job.to_string().contains("hush") && !app.process.output().contains("hush"), "{job}");
        receiver.from_now_on(Manner::Rambles);
        until_no_job_is_left(&app).await;
        let delivered = format!(r#"deliveries_total{{outcome="delivered",receiver={}}} 1"#, job["target"]);
        app.user("root").until_metrics(&[&delivered]).await;
    }
}

#[tokio::test]
async fn a_stuck_delivery_holds_up_no_run_no_other_receiver_and_no_other_queue() {
    let (stuck, quick) = (Receiver::start(Manner::Hangs).await, Receiver::start(Manner::Accepts).await);
    let app = app().with_users().webhook(&stuck, "timeout = '10m'").webhook(&quick, "").start().await;
    for _ in 0..20 {
        app.user("alice").wait("t", "hi").await.ok();
    }
    assert_eq!(ids(&quick.events(20).await).len(), 20);
    app.user("bob").wait("u", "hi").await.ok();
    assert!(stuck.events(17).await.iter().any(|event| event["data"]["user_id"] == "bob"));
    assert_eq!(jobs(&app, "status=pending").await.iter().filter(|job| job["user_id"] == "alice").count(), 4);
    let is_behind = async || !app.user("root").metrics().await.contains("oldest_due_job_seconds 0\n");
    eventually("the oldest due job has an age", is_behind).await;
}

#[tokio::test]
async fn an_operator_lists_a_failed_job_and_retries_it_at_a_corrected_address() {
    let (wrong, right) = (Receiver::start(Manner::Refuses).await, Receiver::start(Manner::Accepts).await);
    let mut app = app().with_tenants().webhook(&wrong, "").start().await;
    app.user("acme/alice").wait("t", "hi").await.ok();
    let job = failed_job(&app).await;
    assert_has(&job, json!({ "kind": "delivery", "tenant": "acme", "user_id": "alice", "thread_id": "t" }));
    let retry = format!("/api/jobs/{}/retry", text(&job["id"]));
    assert_eq!(app.user("acme/root").post(&retry, json!({})).await.refusal(), 403);

    app.folder.edit("everthread.toml", &wrong.url, &right.url);
    app.crash().await;
    eventually("the retry is taken", async || app.user("root").post(&retry, json!({})).await.status == 202).await;
    assert_eq!(right.events(1).await[0]["id"], job["event"]["id"]);
    until_no_job_is_left(&app).await;
    assert_eq!(app.user("root").post(&retry, json!({})).await.refusal(), 404);
}

#[tokio::test]
async fn two_replicas_deliver_each_event_once() {
    needs_postgres!();
    let receiver = Receiver::start(Manner::Accepts).await;
    let app = app().with_users().webhook(&receiver, "").on_postgres().lease("30s").start().await;
    let (_process, other) = app.replica().await;
    let clients = [app.user("root"), other.user("root")];
    let turn = async |n: usize| clients[n % 2].wait(&format!("t{n}"), "hi").await.ok();
    join_all((0..30).map(turn)).await;
    until_no_job_is_left(&app).await;
    let events = receiver.events(30).await;
    assert_eq!((events.len(), ids(&events).len()), (30, 30));
}
