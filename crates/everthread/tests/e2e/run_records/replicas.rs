//! Runs that one replica works on and another is asked about.

use super::*;

async fn pair(builder: AppBuilder) -> (TestApp, Process, Client) {
    let app = builder.on_postgres().start().await;
    let (process, other) = app.replica().await;
    (app, process, other.user("alice"))
}

#[tokio::test]
async fn runs_are_queued_awaited_cancelled_and_interrupted_from_the_other_replica() {
    needs_postgres!();
    let (app, _process, far) = pair(app().with_users()).await;
    let (near, slow) = (app.user("alice"), app.script([say("So |far")]));
    let first = near.start_run_on_t(&slow, "reject").await;
    slow.until_paused(1).await;
    let (unwanted, second) = (far.start_run_on_t("never", "enqueue").await, far.start_run_on_t(&slow, "enqueue").await);
    let near_unwanted = unwanted.through(&near);
    let (waited, cancelled) = tokio::join!(unwanted.rested(), async {
        unwanted.get("wait=0.1").await.ok();
        near_unwanted.cancel().await
    });
    assert_eq!((&waited["status"], cancelled.ok()), (&json!("cancelled"), waited.clone()));

    let (waited, urgent) = tokio::join!(second.rested(), async {
        assert_eq!(first.through(&far).cancel().await.ok()["status"], "cancelled");
        far.start_run_on_t("hi", "interrupt").await
    });
    assert_eq!((&waited["status"], &urgent.rested().await["output"]), (&json!("cancelled"), &json!("ok")));
}

#[tokio::test]
async fn a_wait_outlasts_the_replica_that_held_the_run() {
    needs_postgres!();
    let (app, _process, far) = pair(app().with_users()).await;
    let script = app.script([say("So |far").then(say("Taken over."))]);
    let run = app.user("alice").start_run_on_t(&script, "reject").await.through(&far);
    let queued = far.start_run_on_t("hi", "enqueue").await;
    script.until_paused(1).await;
    let (first, second, ()) = tokio::join!(run.rested(), queued.rested(), async {
        run.get("wait=0.1").await.ok();
        app.process.signal(Signal::KILL);
    });
    assert_has(&first, json!({ "status": "completed", "output": "Taken over.", "attempt": 1 }));
    assert_eq!(second["output"], "ok");
}

#[tokio::test]
async fn one_key_sent_to_both_replicas_makes_one_run() {
    needs_postgres!();
    let (app, _process, far) = pair(app().with_users()).await;
    let near = app.user("alice");
    for key in ["a", "b", "c", "d", "e"] {
        let [near, far] = [&near, &far].map(|client| client.with_header("idempotency-key", key));
        let (here, there) = tokio::join!(near.start_run("hi", json!({})), far.start_run("hi", json!({})));
        assert_eq!(here.id, there.id);
    }
    assert_eq!(near.list("/api/threads", "threads").await.len(), 5);
}

#[tokio::test]
async fn a_wait_answers_when_its_server_stops() {
    needs!("python3");
    let app = with_workflow("await ctx.sleep(3600)").start().await;
    let run = start_workflow(&app.user("alice"), json!({})).await;
    run.until("sleeping").await;
    let (waited, ()) = tokio::join!(run.get("wait=3600"), async {
        run.get("wait=0.1").await.ok();
        app.process.signal(Signal::TERM);
    });
    assert_eq!(waited.ok()["status"], "sleeping");
}
