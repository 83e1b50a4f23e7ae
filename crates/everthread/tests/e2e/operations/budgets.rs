//! Budgets. Each model call is 15 tokens, and with [`PRICE`] costs 0.02.

use super::*;

const EXCEEDED: (u16, &str) = (429, "budget_exceeded");

fn budget(per: &str, keys: &str) -> String {
    format!("[[budgets]]\nper = '{per}'\nperiod = 'month'\n{keys}")
}

/// How many turns the caller gets, up to five.
async fn turns_of(client: &Client) -> usize {
    for taken in 0..5 {
        let thread = client.create("chat").await;
        let reply = thread.try_say("hi").await;
        if reply.status >= 400 {
            assert_eq!(reply.code(), EXCEEDED);
            return taken;
        }
        assert_eq!(thread.settled().await, "idle stop_on_response");
    }
    5
}

#[tokio::test]
async fn a_tenants_budget_binds_all_of_its_users_and_its_event_is_sent_once() {
    let receiver = Receiver::start(Manner::Accepts).await;
    let app = app().with_tenants().config(PRICE).webhook(&receiver, "events = ['budget.exceeded']");
    let mut app = app
        .config(&budget("tenant", "cost = 0.04"))
        .config(&budget("tenant", "cost = 0.06\nid = 'zeta'"))
        .start()
        .await;
    for (name, turns) in [("acme/alice", 2), ("acme/root", 0), ("zeta/alice", 3), ("alice", 5)] {
        assert_eq!(turns_of(&app.user(name)).await, turns, "{name}");
    }
    until_no_job_is_left(&app).await;
    app.crash().await;
    assert_eq!(turns_of(&app.user("acme/bob")).await, 0);
    until_no_job_is_left(&app).await;
    let events = receiver.events(2).await;
    assert_eq!(each(&events, "/data/tenant"), json!(["acme", "zeta"]));
    assert_has(&events[0]["data"], json!({ "per": "tenant", "limit": { "cost": 0.04 }, "spent": { "cost": 0.04 } }));
    app.user("root").until_metrics(&[r#"budget_refusals_total{per="tenant"} 1"#]).await;
}

#[tokio::test]
async fn a_users_budget_is_their_own_and_the_apps_binds_even_the_operator() {
    let app =
        app().with_tenants().config(&budget("user", "tokens = 30")).config(&budget("app", "tokens = 75")).start().await;
    for (name, turns) in [("acme/alice", 2), ("zeta/alice", 2), ("root", 1), ("bob", 0)] {
        assert_eq!(turns_of(&app.user(name)).await, turns, "{name}");
    }
}

#[tokio::test]
async fn every_way_to_start_a_turn_is_refused_and_no_read_or_answer() {
    needs!("python3");
    let app = app().with_users().with_work().agent("chat", "approve: [work]").config(&budget("user", "tokens = 1"));
    let app = app.start().await;
    let (alice, script) = (app.user("alice"), app.script([call("work", json!({ "label": "a" }))]));
    let run = alice.start_run_on_t(&script, "reject").await;
    let prompt = run.rested().await["interrupts"][0].take();

    let agui = json!({ "threadId": "u", "runId": "r", "messages": [{ "id": "m", "role": "user", "content": "hi" }] });
    let schedule = add_schedule(&alice, json!({})).await.ok();
    for reply in [
        alice.wait("u", "hi").await,
        alice.post("/api/runs", alice.run_body("hi")).await,
        alice.post("/agui/%2Fchat%23agent", agui).await,
        alice.post(&format!("/api/schedules/{}/run", text(&schedule["id"])), json!({})).await,
    ] {
        assert_eq!(reply.code(), EXCEEDED, "{}", reply.json);
        assert_eq!(reply.header("retry-after"), "", "a client must not be told to try again at once");
    }
    alice.thread("t").get("/messages").await.ok();
    alice.thread("t").resume([answer(&prompt, "once")]).await.ok();
    run.until("failed").await;
    assert_eq!(
        (&run.rested().await["error"]["code"], app.starts("a"), script.requests().len()),
        (&json!(EXCEEDED.1), 1, 1)
    );
    assert_eq!(run.retry().await.code(), EXCEEDED);
}

#[tokio::test]
async fn a_run_that_passes_its_budget_inside_a_subagent_fails_and_goes_on_once_that_is_raised() {
    let app = app().with_users().agent("chat/subagents/helper", "description: Helps.");
    let mut app = app.config(&budget("user", "tokens = 30")).start().await;
    let helper = app.script([call("none", json!({})), say("Helped")]);
    let script =
        app.script([call("task", json!({ "subagent": "helper", "input": &*helper })), say("Done"), say("Done")]);
    let run = app.user("alice").start_run(&script, json!({})).await;
    assert_eq!((&run.rested().await["error"]["code"], helper.requests().len()), (&json!(EXCEEDED.1), 1));
    app.folder.edit("everthread.toml", "tokens = 30", "tokens = 300");
    app.crash().await;
    let note = json!({ "role": "assistant", "content": "A note since" });
    app.user("alice").thread(text(&run.first["thread_id"])).send(note).await.ok();
    let run = run.through(&app.user("alice"));
    run.retry().await.ok();
    assert_eq!((&run.rested().await["output"], script.results()), (&json!("Done"), vec!["Helped".into()]));
}

#[tokio::test]
async fn what_one_replica_has_spent_counts_on_the_other() {
    needs_postgres!();
    let app = app().with_tenants().config(&budget("tenant", "tokens = 30")).on_postgres().start().await;
    let (_process, other) = app.replica().await;
    app.user("acme/alice").wait("t", "hi").await.ok();
    assert_eq!([turns_of(&other.user("acme/bob")).await, turns_of(&app.user("acme/alice")).await], [1, 0]);
}

#[tokio::test]
async fn a_turn_that_no_budget_binds_does_not_read_the_ledger() {
    let app = app().with_tenants().config(&budget("tenant", "tokens = 99\nid = 'acme'")).start().await;
    app.folder.database().execute("ALTER TABLE spending RENAME TO elsewhere");
    app.user("zeta/alice").wait("t", "hi").await.ok();
    assert!(app.user("acme/alice").wait("u", "hi").await.status >= 500);
}

#[tokio::test]
async fn a_workflow_that_meets_a_budget_lets_its_other_calls_finish() {
    needs!("python3");
    let flow = "
        async def ask():
            await ctx.agent('helper', 'one')
            await trace('asked')
            return await ctx.agent('helper', 'two')
        return await asyncio.gather(ctx.tools.work(label='pay', hold=True), ask())";
    let app = app().with_users().shared_tools(&["work"]).workflow("flow", "tools: [work]", flow, "");
    let mut app =
        app.agent("flow/subagents/helper", "description: Helps.").config(&budget("user", "tokens = 1")).start().await;
    let run = app.user("alice").using_workflow("flow").start_run("", json!({})).await;
    app.user("root").until_metrics(&[r#"budget_refusals_total{per="user"} 1"#]).await;
    app.let_go("pay");
    assert_eq!(run.rested().await["error"]["code"], EXCEEDED.1);
    app.folder.edit("everthread.toml", "tokens = 1", "tokens = 99");
    app.crash().await;
    let run = run.through(&app.user("alice"));
    run.retry().await.ok();
    assert_eq!((&run.rested().await["output"], app.starts("pay")), (&json!(["did pay", "ok"]), 1));
}

#[tokio::test]
async fn each_caller_lists_the_budgets_of_those_whom_they_reach_the_most_used_first() {
    let budgets = [("user", "tokens = 100"), ("tenant", "tokens = 1000"), ("app", "tokens = 10000")];
    let budgets = budgets.into_iter().chain([("tenant", "id = 'idle'\ntokens = 5")]);
    let app = budgets.fold(app().with_tenants(), |app, (per, keys)| app.config(&budget(per, keys))).start().await;
    for (thread, user) in ["acme/alice", "acme/alice", "acme/bob", "zeta/alice"].into_iter().enumerate() {
        app.user(user).wait(&thread.to_string(), "hi").await.ok();
    }
    let listed = async |user, query| {
        let line = |it: &Value| {
            let [tenant, user] = ["tenant", "user_id"].map(|key| it[key].as_str().unwrap_or(""));
            format!("{tenant}/{user} {} of {}", it["spent"]["tokens"], it["limit"]["tokens"])
        };
        Vec::from_iter(app.user(user).list(&format!("/api/budgets?{query}"), "budgets").await.iter().map(line))
    };
    assert_eq!(listed("acme/bob", "").await, ["acme/bob 15 of 100"]);
    let of_acme = ["acme/alice 30 of 100", "acme/bob 15 of 100", "acme/ 45 of 1000", "acme/root 0 of 100"];
    assert_eq!(listed("acme/root", "").await, of_acme);
    assert_eq!(listed("acme/root", "limit=1").await, of_acme[..1]);
    let all = listed("root", "").await;
    assert_eq!(all[4..], ["zeta/ 15 of 1000", "/ 60 of 10000", "idle/ 0 of 5", "/root 0 of 100"]);
}
