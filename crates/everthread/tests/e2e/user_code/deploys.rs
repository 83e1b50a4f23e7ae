//! The recorded clock, and changing a workflow's code while its runs wait.

use super::*;

scenarios!(with sync_python: the_clock_is_recorded, a_version_is_false_only_in_a_run_that_was_past_it, changed_code_uses_nothing_up);

/// Edits the workflow `flow`, and restarts the server.
async fn deploy(app: &mut TestApp, language: Language, old: &str, new: &str) {
    let without_await =
        |code: &str| if language == Language::SyncPython { code.replace("await ", "") } else { code.into() };
    app.folder.edit(&language.file("agents/flow/workflow"), &without_await(old), &without_await(new));
    app.process.signal(Signal::TERM);
    app.restart().await;
}

async fn answer_all(client: &Client, payload: &str) {
    for asked in client.inbox().await {
        client.thread(asked["threadId"].as_str().unwrap()).resume([answer(&asked, payload)]).await.ok();
    }
}

async fn the_clock_is_recorded(language: Language) {
    let app = app_in(language).workflow(
        "flow",
        "",
        "began = await ctx.now()\nawait trace(str(began))\nawait ctx.sleep_until(began + 500_000)\nawait ctx.ask('Well?')\nreturn [began, await ctx.now()]",
        "const began = await ctx.now(); await trace(String(began)); await ctx.sleepUntil(began + 500_000);
        await ctx.ask('Well?'); return [began, await ctx.now()];",
    );
    let app = app.with_users().start().await;
    let run = submit_flow(&app, json!({})).await;
    run.until("waiting").await;
    let asked_at = app.user("alice").thread("t").messages("").await[0]["created_at"].as_i64().unwrap();
    answer_all(&app.user("alice"), "Yes").await;
    let times = run.rested().await["output"].take();
    let (began, ended) = (times[0].as_i64().unwrap(), times[1].as_i64().unwrap());
    assert!(began + 500_000 <= asked_at && asked_at < ended, "{times} {asked_at}");
    assert!(
        app.starts(&began.to_string()) >= 2
            && app.folder.read("trace.log").lines().all(|line| line == began.to_string())
    );
}

async fn a_version_is_false_only_in_a_run_that_was_past_it(language: Language) {
    let app = app_in(language).workflow(
        "flow",
        TOOLS,
        "if input == 'early': await ctx.ask('First?')\nlabel = 'old'\nawait ctx.tools.work(label=label)\nawait ctx.ask('Last?')\nawait ctx.sleep(0.1)\nreturn label",
        "if (input === 'early') await ctx.ask('First?');
        const label = 'old'; await ctx.tools.work({ label }); await ctx.ask('Last?'); await ctx.sleep(0.1); return label;",
    );
    let mut app = app.with_users().start().await;
    let start = async |app: &TestApp, input: &str| {
        let run = app.user("alice").submit_run(json!({ "route": "/flow#workflow", "input": input })).await;
        run.until("waiting").await;
        run
    };
    let mut runs = vec![start(&app, "past").await, start(&app, "early").await];
    let new = language
        .pick("'new' if await ctx.version('labels') else 'old'", "(await ctx.version('labels')) ? 'new' : 'old'");
    deploy(&mut app, language, "'old'", new).await;
    runs.push(start(&app, "fresh").await);

    let alice = app.user("alice");
    eventually("all are over", async || {
        answer_all(&alice, "Yes").await;
        alice.runs("").await.iter().all(|run| run["ended_at"].is_string())
    })
    .await;
    assert_eq!(each(&alice.runs("").await, "/output"), json!(["new", "new", "old"]));
    assert_eq!([app.starts("old"), app.starts("new")], [1, 2]);
}

async fn changed_code_uses_nothing_up(language: Language) {
    let app = app_in(language).workflow(
        "flow",
        TOOLS,
        "await ctx.tools.work(label='first')\nreturn await ctx.tools.gated(label='approved')",
        "await ctx.tools.work({ label: 'first' }); return ctx.tools.gated({ label: 'approved' });",
    );
    let mut app = app.with_users().start().await;
    let run = submit_flow(&app, json!({})).await;
    run.until("waiting").await;
    deploy(&mut app, language, "'first'", "'other'").await;
    answer_all(&app.user("alice"), "once").await;
    let run = run.through(&app.user("alice"));
    assert_eq!(run.rested().await["error"]["code"], "workflow_changed");
    run.retry().await.ok();
    assert_eq!(run.rested().await["error"]["code"], "workflow_changed");

    deploy(&mut app, language, "'other'", "'first'").await;
    let (alice, run) = (app.user("alice"), run.through(&app.user("alice")));
    run.retry().await.ok();
    assert_has(&run.rested().await, json!({ "status": "completed", "output": "did approved", "attempt": 3 }));
    assert_eq!(["first", "other", "approved"].map(|label| app.starts(label)), [1, 0, 1]);
    assert_eq!(each(&alice.list("/api/decisions", "decisions").await, "/outcome"), json!(["completed"]));
}

#[tokio::test]
async fn check_names_the_runs_that_a_deploy_would_strand() {
    needs!("python3");
    let body = "if input == 'asks': await ctx.ask('Well?')\nif input == 'sleeps': await ctx.sleep(3600)";
    let app = app().workflow("flow", "", body, "").with_users().start().await;
    let mut runs = Vec::new();
    for (input, status) in [("asks", "waiting"), ("sleeps", "sleeping"), ("ends", "completed")] {
        let run = app.user("alice").submit_run(json!({ "route": "/flow#workflow", "input": input })).await;
        run.until(status).await;
        runs.push((run, status));
    }
    app.folder.succeeds("check --store").await;

    std::fs::rename(app.folder.path().join("agents/flow"), app.folder.path().join("agents/renamed")).unwrap();
    app.folder.succeeds("check").await;
    let (code, said) = app.folder.run("check --store").await;
    assert!(code == 1 && said.contains("/flow#workflow") && said.contains("strand 2 unfinished runs"), "{said}");
    let named = Vec::from_iter(runs.iter().map(|(run, status)| said.contains(&format!("{} is {status}", run.id))));
    assert_eq!(named, [true, true, false]);
}
