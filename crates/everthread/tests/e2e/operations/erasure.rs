//! `DELETE /api/users/{id}`.

use super::*;
use crate::memory::{fact, recall, result_of};

#[tokio::test]
async fn nothing_that_is_stored_names_an_erased_user_and_their_spending_still_counts() {
    needs!("python3");
    let receiver = Receiver::start(Manner::Refuses).await;
    let app = app().with_tenants().with_work().agent("chat", "memory: { writes: auto }\napprove: [work]");
    let app =
        app.webhook(&receiver, "").config("[[budgets]]\nper = 'user'\nperiod = 'month'\ntokens = 70").start().await;
    let key =
        async |tenant| app.bearer(&app.folder.printed_by(&format!("keys create --user zelda --tenant {tenant}")).await);
    let (zelda, namesake) = (key("acme").await, app.user("zeta/alice"));
    for client in [&zelda, &namesake] {
        result_of(&app, client, fact("Ann", "tea")).await;
        add_schedule(client, json!({})).await.ok();
    }
    let thread = zelda.create("chat").await;
    thread
        .resume([answer(&thread.park(&app.script([call("work", json!({ "label": "a" }))])).await[0], "always")])
        .await
        .ok();
    thread.settled().await;
    zelda.post("/api/session", json!({})).await;
    let held = app.script([say("Some more words than the rest of her budget |")]);
    let (mut socket, keyed) = (thread.watch("").await, zelda.with_header("idempotency-key", "k"));
    keyed.start_run(&held, json!({ "thread_id": thread.id })).await;
    socket.until("message_chunk").await;

    assert_eq!(zelda.delete("/api/users/zelda").await.ok(), json!({ "deleted_threads": 2, "kept": [] }));
    assert_eq!(zelda.get("/api/me").await.status, 401);
    let root = app.user("acme/root");
    eventually("the last call is in the ledger", async || usage(&root, "").await[0]["estimated_tokens"] != 0).await;
    assert_eq!(each(&usage(&root, "group_by=user").await, "/user"), json!([null]));
    let backup = app.folder.printed_by("export").await;
    assert_eq!(Vec::from_iter(backup.lines().filter(|line| line.contains("zelda"))), [""; 0]);

    assert_eq!(key("acme").await.wait("new", "hi").await.code(), (429, "budget_exceeded"));
    key("zeta").await.wait("other", "hi").await.ok();
    assert_eq!((recall(&app, &namesake, json!({})).await.len(), schedules(&namesake).await.len()), (1, 1));
    app.user("root").until_metrics(&["users_erased_total 1"]).await;
}

#[tokio::test]
async fn a_user_is_erased_by_their_own_tenants_administrator_or_by_an_operator_who_names_it() {
    let app = app().with_tenants().start().await;
    for (name, query, erased) in
        [("acme/root", "", "acme/alice"), ("root", "", "alice"), ("root", "?tenant=zeta", "zeta/alice")]
    {
        for owner in ["alice", "acme/alice", "zeta/alice"] {
            app.user(owner).wait(&owner.replace('/', "-"), "hi").await.ok();
        }
        assert_eq!(app.user(name).delete(&format!("/api/users/alice{query}")).await.ok()["deleted_threads"], 1);
        assert_eq!(app.user(erased).runs("").await.len(), 0, "{erased}");
    }
    assert_eq!(app.user("acme/sam").delete("/api/users/alice").await.refusal(), 403);
}

#[tokio::test]
async fn a_thread_that_the_policy_protects_stays_and_is_listed() {
    needs!("python3");
    let hold = "if request.action == 'delete' and request.thread.id == 'held':\n    return False";
    let app = app().with_users().policy("thread_access", hold, "").start().await;
    let alice = app.user("alice");
    for id in ["held", "free"] {
        alice.wait(id, "hi").await.ok();
    }
    assert_eq!(alice.delete("/api/users/alice").await.ok(), json!({ "deleted_threads": 1, "kept": ["held"] }));
    assert_eq!(each(&alice.runs("").await, "/thread_id"), json!(["held"]));
}

#[tokio::test]
async fn erasing_the_holder_of_the_last_key_does_not_open_the_server() {
    let mut app = app().start().await;
    let key = app.folder.printed_by("keys create --user ann").await;
    app.crash().await;
    app.bearer(&key).delete("/api/users/ann").await.ok();
    app.crash().await;
    assert_eq!([app.get("/api/me").await.status, app.bearer(&key).get("/api/me").await.status], [401, 401]);
    assert!(!app.folder.succeeds("keys list").await.contains("ann"));
}

#[tokio::test]
async fn an_erasure_that_is_cut_off_finishes_by_itself_after_a_crash() {
    let mut app = app().with_users().agent("chat", "memory: { writes: auto }").start().await;
    result_of(&app, &app.user("alice"), fact("Ann", "tea")).await;
    let fault = app.folder.database().fail("DELETE ON memories");
    assert!(app.user("alice").delete("/api/users/alice").await.status >= 500);
    app.process.signal(Signal::KILL);
    app.process.exited().await;
    drop(fault);
    app.restart().await;
    until_no_job_is_left(&app).await;
    assert!(!app.folder.printed_by("export").await.contains("alice"));
}

#[tokio::test]
async fn the_event_of_a_tenants_budget_outlives_the_user_who_used_that_up() {
    let receiver = Receiver::start(Manner::Refuses).await;
    let app = app().with_tenants().webhook(&receiver, "events = ['budget.exceeded']");
    let app = app.config("[[budgets]]\nper = 'tenant'\nperiod = 'month'\ntokens = 1").start().await;
    app.user("acme/alice").wait("t", "hi").await.ok();
    app.user("acme/alice").delete("/api/users/alice").await.ok();
    assert!(!app.folder.printed_by("export").await.contains("alice"));
    let refused = receiver.attempts().len();
    receiver.from_now_on(Manner::Accepts);
    assert_eq!(receiver.events(refused + 1).await[refused]["data"]["tenant"], "acme");
}

#[tokio::test]
async fn a_reply_in_flight_on_another_replica_counts_against_the_erased_users_budget() {
    needs_postgres!();
    let app = app()
        .with_users()
        .config("[[budgets]]\nper = 'user'\nperiod = 'month'\ntokens = 5")
        .on_postgres()
        .start()
        .await;
    let (_process, other) = app.replica().await;
    let mut stream = app.user("alice").stream("t", &app.script([say("Some words so far |never")])).await;
    stream.until("chunk").await;
    other.user("alice").delete("/api/users/alice").await.ok();
    eventually("the call is in the ledger", async || !usage(&app.user("root"), "").await.is_empty()).await;
    assert_eq!(other.user("alice").wait("new", "hi").await.code(), (429, "budget_exceeded"));
}
