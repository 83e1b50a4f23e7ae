//! `runs`, `usage`, `schedules` and `jobs`, and the same records in a backup.

use super::*;
use crate::backup::move_to;

/// Two tenants' runs, a schedule, and a delivery that fails.
async fn busy(builder: AppBuilder) -> (TestApp, Receiver) {
    let receiver = Receiver::start(Manner::Refuses).await;
    let app = builder.with_tenants().config(PRICE).webhook(&receiver, "events = ['run.failed']").start().await;
    app.user("acme/alice").wait("a", "hi").await.ok();
    app.user("zeta/bob").wait("b", &app.script([fail(401, "No \u{1b}[2J")])).await;
    add_schedule(&app.user("acme/alice"), json!({ "timezone": "Europe/Oslo" })).await.ok();
    failed_job(&app).await;
    (app, receiver)
}

#[tokio::test]
async fn the_commands_print_what_the_api_has_as_json_or_as_a_table() {
    let (app, _receiver) = busy(app()).await;
    let root = app.user("root");
    for (command, path, list, in_table) in [
        ("runs", "/api/runs", "runs", "0.020000"),
        ("runs list --tenant zeta --status failed", "/api/runs?tenant=zeta", "runs", "bob"),
        ("usage --group-by tenant,model", "/api/usage?group_by=tenant,model", "groups", "mock/m"),
        ("schedules --user alice", "/api/schedules", "schedules", "Europe/Oslo"),
    ] {
        assert_eq!(app.folder.json(command).await[list], json!(root.list(path, list).await), "{command}");
        let table = app.folder.succeeds(command).await;
        assert!(table.contains(in_table), "{table}");
    }
    assert_eq!(
        each(app.folder.json("jobs").await["jobs"].as_array().unwrap(), "/kind"),
        json!(["delivery", "schedule"])
    );
    assert_eq!(app.folder.json("runs --tenant=").await["runs"], json!([]));
    let failed = root.runs("status=failed").await.remove(0);
    let show = format!("runs show {}", text(&failed["id"]));
    assert_eq!(app.folder.json(&show).await, failed);
    assert!(!app.folder.succeeds(&show).await.contains('\u{1b}'));
    assert!(app.folder.succeeds("runs --limit 1").await.contains("raise --limit"));
}

#[tokio::test]
async fn the_commands_change_jobs_and_name_what_is_wrong() {
    let (app, receiver) = busy(app()).await;
    for (command, hint) in [
        ("runs --status lost", "must be one of"),
        ("usage --since soon", "such as 2026-01-31"),
        ("usage --group-by colour", "must be one of"),
    ] {
        let (code, said) = app.folder.run(command).await;
        assert!(code == 2 && said.contains(hint), "{said}");
    }
    for command in ["runs show none", "jobs retry none", "schedules remove none"] {
        app.folder.fails(command, "not found").await;
    }
    let schedule = schedules(&app.user("root")).await.remove(0);
    app.folder.fails(&format!("jobs retry {}", text(&schedule["id"])), "pending").await;
    app.folder.succeeds(&format!("schedules remove {}", text(&schedule["id"]))).await;
    receiver.from_now_on(Manner::Accepts);
    app.folder.succeeds("jobs retry-all").await;
    until_no_job_is_left(&app).await;
}

#[tokio::test]
async fn tenants_schedules_deliveries_and_the_ledger_move_between_the_stores() {
    needs_postgres!();
    let (mut app, receiver) = busy(app().on_sqlite()).await;
    let all = async |app: &TestApp| {
        let admin = app.user("acme/root");
        [admin.runs("").await, schedules(&admin).await, usage(&admin, "group_by=tenant,user,agent,model,day").await]
    };
    let before = all(&app).await;
    for switch in [Folder::switch_to_postgres, Folder::switch_to_sqlite] {
        move_to(&mut app, switch).await;
        assert_eq!(all(&app).await, before);
    }
    let refused = receiver.attempts().len();
    receiver.from_now_on(Manner::Accepts);
    app.folder.succeeds("jobs retry-all").await;
    let events = receiver.events(refused + 1).await;
    assert_eq!(events.first(), events.last());
}
