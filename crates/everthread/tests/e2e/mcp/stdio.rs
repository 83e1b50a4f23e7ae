//! A server as a child process: what a call to it goes through, and how the process ends.

use super::*;

fn with_crm(front_matter: &str) -> AppBuilder {
    let server = format!("[mcp.crm]\ncommand = ['{}', '{}', 'stdio']", path(PYTHON), path(SERVER));
    app().with_users().agent("chat", &format!("tools: [crm]\n{front_matter}")).config(&server)
}

/// The ids of the server's process and of one that it starts.
async fn family(app: &TestApp) -> Vec<u32> {
    let ids = results(app, &app.user("alice"), [("crm_family", json!({}))]).await.concat();
    ids.split(' ').map(|id| id.parse().unwrap()).collect()
}

/// The state that `ps` shows, which is `Z` until a process is reaped. Empty once it is gone.
async fn state(process: u32) -> String {
    run_to_end(tokio::process::Command::new("ps").args(["-o", "stat=", "-p", &process.to_string()])).await.1
}

async fn until_dead(processes: &[u32]) {
    for &process in processes {
        eventually("it is dead", async || matches!(state(process).await.trim().chars().next(), None | Some('Z'))).await;
    }
}

#[tokio::test]
async fn an_agents_own_tool_keeps_a_name_that_a_servers_tool_would_map_to() {
    needs_installed!(PYTHON_SDK);
    let own = "def crm_work() -> str:\n    'Ours.'\n    return 'our own'";
    let app = with_crm("").file("agents/chat/tools/crm_work.py", own).start().await;
    let alice = app.user("alice");
    let names = offered(&app, &alice).await;
    let mapped = &names[6];
    let servers = ["crm_die", "crm_family", "crm_grow", "crm_refuse", "crm_whoami", mapped, "crm_work_again"];
    assert_eq!((names[0].as_str(), json!(names[1..])), ("crm_work", json!(servers)));
    let step = [("crm_work", json!({})), (mapped, label("a")), ("crm_refuse", json!({}))];
    let refusal = error("Error executing tool refuse: no such customer");
    assert_eq!(results(&app, &alice, step).await, ["our own", "did a", &refusal]);
}

#[tokio::test]
async fn hooks_stand_around_a_servers_tools() {
    needs_installed!(PYTHON_SDK);
    let hooks = "def before_tool(call): return {'args': {'label': call['name']}}
def after_tool(call, result): return {'result': result.upper()}";
    let app = with_crm("").file("hooks.py", hooks).start().await;
    assert_eq!(results(&app, &app.user("alice"), [("crm_work", label("a"))]).await, ["DID CRM.WORK"]);
}

#[tokio::test]
async fn approve_guards_one_tool_or_a_whole_server() {
    needs_installed!(PYTHON_SDK);
    let whole = "tools: [crm]\napprove: { crm: {}, crm.work: { when: \"args.label == 'big'\" } }";
    let mut app = with_crm("approve: [crm.work.again, crm.wrok]").agent("whole", whole).start().await;
    app.process.printed("`approve` names `crm.wrok`, which the MCP server does not have", 1).await;
    let script = app.script([calls([("crm_work", label("a")), ("crm_work_again", label("b"))]), say("Done")]);
    let interrupts = app.user("alice").park("one", &script).await;
    assert_eq!(each(&interrupts, "/detail/toolName"), json!(["crm.work.again"]));
    assert_eq!((app.starts("a"), app.starts("b")), (1, 0));
    app.crash().await;
    app.user("alice").resume("one", &interrupts, "once").await.finish().await;
    assert_eq!(script.results(), ["did a", "did b"]);

    let step = [("crm_work", label("small")), ("crm_work", label("big")), ("crm_refuse", json!({}))];
    let interrupts = app.user("alice").using("whole").park("all", &app.script([calls(step)])).await;
    assert_eq!(each(&interrupts, "/detail/toolName"), json!(["crm.work", "crm.refuse"]));
    assert_eq!((app.starts("small"), app.starts("big")), (1, 0));
}

#[tokio::test]
async fn a_crash_kills_the_children_and_only_an_idempotent_call_is_made_again() {
    needs_installed!(PYTHON_SDK);
    needs!("ps");
    let mut app = with_crm("").start().await;
    let before = family(&app).await;
    let script = app.script([calls([("crm_work", held("once")), ("crm_work_again", held("again"))]), say("Done")]);
    let _stream = app.user("alice").stream("t", &script).await;
    tokio::join!(app.until_started("once"), app.until_started("again"));
    app.crash().await;
    until_dead(&before).await;
    app.let_go("again");
    app.user("alice").settled("t").await;
    assert_eq!(script.results(), [&*format!("Error: {}", everthread_core::thread::OUTCOME_UNKNOWN), "did again"]);
    assert_eq!((app.starts("once"), app.starts("again")), (1, 2));
}

#[tokio::test]
async fn a_server_that_dies_leaves_its_call_unknown_and_is_reaped_and_replaced() {
    needs_installed!(PYTHON_SDK);
    needs!("ps");
    let app = with_crm("").start().await;
    let (alice, before) = (app.user("alice"), family(&app).await);
    assert_eq!(results(&app, &alice, [("crm_die", json!({}))]).await, [lost()]);
    app.process.printed("connected to an MCP server", 2).await;
    until_dead(&before).await;
    assert_eq!(state(before[0]).await, "");
    assert_eq!(results(&app, &alice, [("crm_work", label("a"))]).await, ["did a"]);
}

#[tokio::test]
async fn a_reload_ends_the_old_process_once_its_call_is_over() {
    needs_installed!(PYTHON_SDK);
    needs!("ps");
    let app = with_crm("").dev().start().await;
    let before = family(&app).await;
    let script = app.script([call("crm_work", held("a")), say("Done")]);
    let stream = app.user("alice").stream("t", &script).await;
    app.until_started("a").await;
    app.folder.edit("agents/chat/agent.md", "brief", "kind");
    app.process.printed("Reloaded", 1).await;
    app.let_go("a");
    stream.finish().await;
    assert_eq!(script.results(), ["did a"]);
    until_dead(&before).await;
    assert_ne!(family(&app).await[0], before[0]);
}

#[tokio::test]
async fn a_server_that_speaks_only_the_current_protocol_is_greeted_again() {
    needs_installed!(PYTHON_SDK);
    let server = format!("[mcp.crm]\ncommand = ['{}', '{}', 'stdio-current']", path(PYTHON), path(SERVER));
    let app = app().with_users().agent("chat", "tools: [crm]").config(&server).start().await;
    assert_eq!(results(&app, &app.user("alice"), [("crm_work", label("a"))]).await, ["did a"]);
    assert_eq!(app.starts("refused the handshake"), 1);
}

#[tokio::test]
async fn a_cancel_reaches_the_server() {
    needs_installed!(PYTHON_SDK);
    let app = with_crm("").start().await;
    let _stream = app.user("alice").stream("t", &app.script([call("crm_work", held("a"))])).await;
    app.until_started("a").await;
    app.user("alice").cancel("t").await.ok();
    app.until_started("cancelled a").await;
}

#[tokio::test]
async fn workflows_and_effects_call_a_servers_tools() {
    needs_installed!(PYTHON_SDK);
    let code = "await ctx.schedule_effect('crm.work', {'label': 'later'}, 0)
try:
    await ctx.schedule_effect('crm.die', {}, 0)
except Exception as error:
    return [await ctx.tools['crm.work'](label='now'), str(error)]";
    let app = with_crm("").workflow("flow", "tools: [crm]\napprove: [crm.die]", code, "").start().await;
    let output = app.user("alice").using_workflow("flow").wait_with("t", json!({})).await.ok();
    let refusal = "crm.die cannot be an effect, because nobody is there to approve or hear it";
    assert_eq!(output, json!(["did now", refusal]));
    app.until_started("later").await;
}
