//! Schedules, in the front matter and through the API.

use std::{collections::BTreeSet, time::Duration};

use futures_util::future::join_all;

use super::*;

const EVERY_SECOND: &str = "* * * * * *";

async fn until_runs(client: &Client, query: &str, count: usize) -> Vec<Value> {
    eventually(&format!("there are {count} runs"), async || client.runs(query).await.len() >= count).await;
    client.runs(query).await
}

async fn run_now(client: &Client, schedule: &Value) -> Reply {
    client.post(&format!("/api/schedules/{}/run", text(&schedule["id"])), json!({})).await
}

/// Makes a schedule tick, and waits until it has.
async fn tick(app: &TestApp, schedule: &Value) {
    app.folder.succeeds(&format!("schedules run {}", text(&schedule["id"]))).await;
    let is_done = |job: &Value| job["id"] != schedule["id"] || job["next_at"] == schedule["next_at"];
    eventually("it has ticked", async || jobs(app, "").await.iter().all(is_done)).await;
}

#[tokio::test]
async fn each_tick_starts_a_run_on_a_new_thread_as_the_user_that_the_entry_names() {
    needs!("python3");
    let named = format!("schedule: {{ cron: '{EVERY_SECOND}', user: alice, tenant: acme, input: {{ day: today }} }}");
    let app = app().with_tenants().agent("chat", &format!("schedule: {{ cron: '{EVERY_SECOND}', input: Report }}"));
    let app = app.workflow("nightly", &named, "return [input, ctx.user.id, ctx.user.tenant]", "").start().await;
    let (alice, root) = (app.user("acme/alice"), app.user("root"));
    let (runs, schedule) = (until_runs(&alice, "status=completed", 2).await, schedules(&alice).await.remove(0));
    assert_has(
        &runs[0],
        json!({ "output": [{ "day": "today" }, "alice", "acme"], "metadata": { "schedule": schedule["id"] } }),
    );
    assert_ne!(runs[0]["thread_id"], runs[1]["thread_id"]);
    let run = until_runs(&root, "status=completed&user_id=schedule", 1).await.remove(0);
    assert_eq!(root.thread(text(&run["thread_id"])).transcript().await, ["user: Report", "assistant: ok"]);
    assert_eq!(alice.delete(&format!("/api/schedules/{}", text(&schedule["id"]))).await.refusal(), 409);
    assert_eq!(run_now(&alice, &schedule).await.refusal(), 403);
}

#[tokio::test]
async fn an_agent_whose_schedule_has_no_input_is_still_sent_a_message() {
    let app = app().with_users().start().await;
    let alice = app.user("alice");
    let run = run_now(&alice, &add_schedule(&alice, json!({})).await.ok()).await.ok();
    let thread = alice.thread(text(&run["thread_id"]));
    thread.settled().await;
    assert_eq!(each(&thread.messages("includeSilent=true").await, "/role"), json!(["user", "assistant"]));
}

#[tokio::test]
async fn two_replicas_start_one_run_for_each_tick() {
    needs_postgres!();
    let agent = format!("schedule: {{ cron: '{EVERY_SECOND}' }}");
    let app = app().with_users().agent("chat", &agent).on_postgres().start().await;
    let (_process, other) = app.replica().await;
    let earlier = other.user("root").runs("").await.len();
    let runs = until_runs(&other.user("root"), "", earlier + 5).await;
    assert_eq!(BTreeSet::from_iter(runs.iter().map(|run| &text(&run["created_at"])[..19])).len(), runs.len());
    assert_eq!(schedules(&other.user("root")).await.len(), 1);
}

#[tokio::test]
async fn a_tick_that_was_missed_becomes_one_run_unless_the_timetable_has_been_edited() {
    let mut app = app().with_users().agent("chat", &format!("schedule: {{ cron: '{RARELY}' }}")).start().await;
    let schedule = schedules(&app.user("root")).await.remove(0);
    for (cron, runs) in [(RARELY, 1), ("1 0 29 2 *", 1)] {
        app.process.signal(Signal::KILL);
        app.process.exited().await;
        app.folder.succeeds(&format!("schedules run {}", text(&schedule["id"]))).await;
        app.folder.edit("agents/chat/agent.md", RARELY, cron);
        app.restart().await;
        let root = app.user("root");
        eventually("its next tick is far off", async || {
            text(&schedules(&root).await[0]["next_at"]).contains("-02-29T")
        })
        .await;
        assert_eq!((root.runs("").await.len(), each(&schedules(&root).await, "/cron")), (runs, json!([cron])));
    }
    app.folder.write("agents/chat/agent.md", "Be brief.");
    app.crash().await;
    assert_eq!(schedules(&app.user("root")).await.len(), 0);
}

#[tokio::test]
async fn a_tick_is_skipped_while_the_last_run_runs_and_on_a_named_thread_while_any_waits() {
    needs!("python3");
    let app = app().with_users().with_work().agent("chat", "approve: [work]").start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("|"), call("work", json!({ "label": "a" }))]));
    let asking = app.script([call("work", json!({ "label": "a" }))]);
    for (fields, rest, runs) in [
        (json!({ "input": &*slow }), "running", 1),
        (json!({ "input": &*asking, "thread_id": "t" }), "waiting", 1),
        (json!({ "input": &*asking }), "waiting", 2),
    ] {
        let schedule = add_schedule(&alice, fields).await.ok();
        tick(&app, &schedule).await;
        eventually("its run has got there", async || alice.runs("").await[0]["status"] == rest).await;
        tick(&app, &schedule).await;
        let started = alice.runs("").await.into_iter().filter(|run| run["metadata"]["schedule"] == schedule["id"]);
        assert_eq!(started.count(), runs, "{schedule}");
    }
    app.user("root").until_metrics(&[r#"schedule_ticks_total{outcome="skipped"} 2"#]).await;
    alice.delete("/threads/t").await.ok();
    assert_eq!(each(&schedules(&alice).await, "/thread_id"), json!([null, null]));
}

#[tokio::test]
async fn a_schedule_is_added_in_its_time_zone_run_and_removed() {
    let app = app().with_tenants().start().await;
    let alice = app.user("acme/alice");
    let schedule =
        add_schedule(&alice, json!({ "timezone": "Asia/Kolkata", "input": "Hi", "thread_id": "t" })).await.ok();
    assert!(text(&schedule["next_at"]).contains("-02-28T18:30:00"), "{schedule}");
    assert_eq!(schedules(&app.user("acme/root")).await, std::slice::from_ref(&schedule));
    assert_eq!(app.user("zeta/bob").wait("t", "hi").await.status, 403);
    let run = run_now(&app.user("acme/root"), &schedule).await.ok();
    assert_has(&run, json!({ "user_id": "alice", "tenant": "acme", "thread_id": "t" }));
    assert_has(&schedules(&alice).await[0], json!({ "next_at": schedule["next_at"], "last_run_id": run["id"] }));
    alice.delete(&format!("/api/schedules/{}", text(&schedule["id"]))).await.ok();
    assert_eq!((run_now(&alice, &schedule).await.refusal(), alice.runs("").await.len()), (404, 1));
}

#[tokio::test]
async fn a_wrong_request_is_refused_with_its_cause() {
    let app = app().with_users().agent("till", "roles: [staff]").start().await;
    let alice = app.user("alice");
    for (fields, status, cause) in [
        (json!({ "cron": "at seven" }), 400, "not a cron expression"),
        (json!({ "cron": "0 0 31 4 *" }), 400, "never comes"),
        (json!({ "cron": 7 }), 400, "cron"),
        (json!({ "cron": EVERY_SECOND }), 400, "once a minute"),
        (json!({ "timezone": "Mars/Olympus" }), 400, "not a time zone"),
        (json!({ "time_zone": "UTC" }), 400, "time_zone"),
        (json!({ "input": "x".repeat(70_000) }), 400, "`input`"),
        (json!({ "route": "/none#agent" }), 404, "/none#agent"),
        (json!({ "route": "/till#agent" }), 403, "role"),
    ] {
        let reply = add_schedule(&alice, fields).await;
        assert!(reply.refusal() == status && reply.message().contains(cause), "{} {}", reply.status, reply.json);
    }
    assert_eq!(schedules(&alice).await.len(), 0);
}

#[tokio::test]
async fn of_many_requests_at_once_a_user_gets_a_hundred_schedules() {
    let app = app().with_tenants().start().await;
    let alice = app.user("acme/alice");
    let mut added = 0;
    for _ in 0..13 {
        let replies = join_all((0..8).map(|_| add_schedule(&alice, json!({})))).await;
        assert!(replies.iter().all(|reply| reply.status == 201 || reply.message().contains("100")), "{replies:?}");
        added += replies.iter().filter(|reply| reply.status == 201).count();
    }
    let first = alice.get("/api/schedules?limit=60").await.ok();
    let rest = alice.get(&format!("/api/schedules?cursor={}", text(&first["next_cursor"]))).await.ok();
    assert_eq!((added, rest["schedules"].as_array().unwrap().len(), &rest["next_cursor"]), (100, 40, &Value::Null));
    add_schedule(&app.user("zeta/alice"), json!({})).await.ok();
}

#[tokio::test]
async fn each_tick_has_the_stored_context_and_passes_the_middleware_again() {
    needs!("python3");
    let gate = "
        if os.path.exists('unpaid'):
            return {'status': 402}
        return {'context': {'plan': request.headers.get('x-plan')}}";
    let app = app().with_users().file("agents/chat/agent.md", "Plan {{ context.plan }}").policy("middleware", gate, "");
    let app = app.start().await;
    let (alice, script) = (app.user("alice"), app.script([]));
    let schedule = add_schedule(&alice.with_header("x-plan", "gold"), json!({ "input": &*script })).await.ok();
    tick(&app, &schedule).await;
    until_runs(&alice, "status=completed", 1).await;
    assert_eq!(script.history()[0], "system: Plan gold");

    app.folder.write("unpaid", "");
    tick(&app, &schedule).await;
    assert_eq!((alice.runs("").await.len(), schedules(&alice).await[0]["error"].is_string()), (1, true));
    assert_eq!([add_schedule(&alice, json!({})).await.status, run_now(&alice, &schedule).await.status], [402, 402]);
}

#[tokio::test]
async fn a_schedule_ends_with_the_key_or_the_token_that_made_it() {
    let mut app = app().with_users().start().await;
    let key = app.folder.printed_by("keys create --user ann").await;
    let mut made = Vec::new();
    for maker in [app.bearer(&key), app.user("alice"), app.user("bob")] {
        made.push(add_schedule(&maker, json!({})).await.ok());
    }
    let keys = app.folder.printed_by("keys list").await;
    app.folder.succeeds(&format!("keys revoke {}", keys.lines().last().unwrap().split(' ').next().unwrap())).await;
    app.folder.edit("everthread.toml", "signs-in-alice", "signs-in-nobody");
    app.crash().await;
    assert_eq!(schedules(&app.user("root")).await, made[2..]);
    app.folder.succeeds(&format!("schedules run {}", text(&made[1]["id"]))).await;
    assert!(text(&failed_job(&app).await["error"]).contains("token"));
    assert_eq!(app.user("root").runs("").await.len(), 0);

    // A token that was only mistyped, or that an older replica lacks, has not lost its schedule.
    app.folder.edit("everthread.toml", "signs-in-nobody", "signs-in-alice");
    app.crash().await;
    until_runs(&app.user("alice"), "", 1).await;
}

#[tokio::test]
async fn nobody_signs_in_as_the_user_schedule_once_the_app_has_had_a_schedule() {
    needs!("python3");
    let mut app = app().policy("authenticate", "return {'id': 'schedule'}", "").start().await;
    app.get("/api/me").await.ok();
    for agent in [format!("---\nschedule: {{ cron: '{RARELY}' }}\n---\nHi"), "Hi".into()] {
        app.folder.write("agents/chat/agent.md", agent);
        app.crash().await;
        assert_eq!(app.get("/api/me").await.status, 401);
    }
}

#[tokio::test]
async fn a_caller_runs_their_schedule_only_with_the_rights_that_they_have_now() {
    needs!("python3");
    let by_header = "rank = request.headers['x-rank']\nreturn {'id': 'ann', 'roles': [rank], 'admin': rank == 'boss'}";
    let app = app().agent("till", "roles: [staff]").policy("authenticate", by_header, "").start().await;
    let ann = |rank| app.with_header("x-rank", rank);
    let schedule = add_schedule(&ann("staff"), json!({ "route": "/till#agent" })).await.ok();
    assert_eq!(
        [run_now(&ann("guest"), &schedule).await.status, run_now(&ann("staff"), &schedule).await.status],
        [403, 202]
    );
}

#[tokio::test]
async fn the_replica_that_remains_of_a_deploy_has_its_own_schedules_in_the_end() {
    needs_postgres!();
    let app =
        app().with_users().agent("chat", &format!("schedule: {{ cron: '{RARELY}' }}")).on_postgres().start().await;
    app.folder.write("agents/chat/agent.md", "Be brief.");
    let (other, _) = app.replica().await;
    assert_eq!(schedules(&app.user("root")).await.len(), 0);
    other.signal(Signal::TERM);
    eventually("the schedule is back", async || schedules(&app.user("root")).await.len() == 1).await;
}

#[tokio::test]
async fn an_old_replica_that_saw_another_stop_leaves_the_schedules_to_one_that_started_since() {
    /// How often a replica looks for others that are gone.
    const ROUND: Duration = Duration::from_secs(1);
    needs_postgres!();
    let app =
        app().with_users().agent("chat", &format!("schedule: {{ cron: '{RARELY}' }}")).on_postgres().start().await;
    let (mut other, _) = app.replica().await;
    app.folder.write("agents/chat/agent.md", "Be brief.");
    other.signal(Signal::TERM);
    other.exited().await;
    tokio::time::sleep(ROUND).await;
    let _newest = app.replica().await;
    tokio::time::sleep(2 * ROUND).await;
    assert_eq!(schedules(&app.user("root")).await.len(), 0);
}

#[tokio::test]
async fn a_schedule_whose_token_has_long_been_gone_is_removed() {
    let mut app = app().with_users().start().await;
    let tick = format!("schedules run {}", text(&add_schedule(&app.user("alice"), json!({})).await.ok()["id"]));
    app.folder.edit("everthread.toml", "signs-in-alice", "signs-in-nobody");
    app.crash().await;
    app.folder.succeeds(&tick).await;
    failed_job(&app).await;
    app.process.signal(Signal::KILL);
    app.process.exited().await;
    app.folder.database().execute(r#"UPDATE jobs SET body = replace(body, '"missed_since":', '"missed_since":-')"#);
    app.restart().await;
    until_no_job_is_left(&app).await;
    app.process.printed("removing a schedule whose token is gone", 1).await;
}
