//! `init`, `check`, `dev` and `start`.

use everthread_testkit::*;
use tokio::process::Command;

#[tokio::test]
async fn init_writes_an_app_that_runs_a_tool_and_overwrites_nothing() {
    needs!("python3");
    let folder = Folder::default();
    folder.write(".gitignore", "build");
    assert_eq!(run_to_end(&mut everthread(["init", folder.arg()])).await.0, 0);
    assert_eq!(folder.read(".gitignore"), "build\n.env\n.everthread/\n");
    let (_server, client) = folder.serve("dev").await;
    let output = client.using("assistant").wait("t", "What time is it?").await.ok();
    assert_eq!(output["messages"][2]["kwargs"]["status"], "success");

    folder.write("everthread.toml", "# mine");
    let (code, said) = run_to_end(&mut everthread(["init", folder.arg()])).await;
    assert!(code == 1 && said.contains("already exists"), "{said}");
    assert_eq!(folder.read("everthread.toml"), "# mine");
}

#[tokio::test]
async fn the_example_serves_with_no_key_and_prints_a_curl_line_that_works() {
    needs!("python3", "node", "curl");
    let folder = Folder::example("support");
    let (server, client) = folder.serve("dev").await;
    server.printed("curl", 1).await;
    let banner = server.output();
    assert!(banner.contains("No model is connected"));
    let line = banner.lines().find(|line| line.contains("curl")).unwrap();
    let (code, frames) = run_to_end(Command::new("sh").args(["-c", line]).env("no_proxy", "*")).await;
    assert!(code == 0 && frames.contains("event: chunk") && frames.contains("event: done"), "{frames}");

    let address = |name| banner.lines().find_map(|line| line.trim().strip_prefix(name)).unwrap().trim();
    let card = Client::new(address("A2A")).get(".well-known/agent-card.json").await.ok();
    let agent = card["skills"][0]["id"].as_str().unwrap();
    Client::new(address("OpenAI")).get(&format!("/models/{agent}")).await.ok();
    Client::new(address("LangGraph")).get("/info").await.ok();
    Client::new(address("AI SDK")).get("/t/messages").await.ok();
    assert_eq!(Client::new(address("MCP")).get("").await.status, 405);

    let support = client.using("support");
    assert!(support.stream("t", "Where is my order?").await.finish().await.text().contains("teapot"));
    assert!(support.stream("t", "A refund, please").await.finish().await.text().contains(r#""refunded":"A-1002""#));
}

#[tokio::test]
async fn check_lists_every_mistake_with_its_place() {
    needs!("python3", "node");
    let folder = Folder::default();
    folder.write("everthread.toml", "[server]\nheartbeet = '1s'\n");
    folder.write(".env", "GOOD=1\nnot a setting\n");
    folder.write("agents/a/agent.md", "---\ntitel: A\n---\nHello");
    folder.write("agents/a/tools/broken.py", "\nimport no_such_module\n");
    folder.write(
        "agents/a/tools/odd.mjs",
        "export const parameters = { type: 'object', required: 7 };\nexport default () => 1;",
    );
    let (code, said) = run_to_end(&mut everthread(["check", folder.arg()])).await;
    assert_eq!(code, 1);
    let places =
        ["everthread.toml:2", "`heartbeat`", ".env:2", "agent.md:2", "`title`", "broken.py:2", "odd.mjs", "5 errors"];
    for expected in places {
        assert!(said.contains(expected), "{expected} is not in:\n{said}");
    }
}

#[tokio::test]
async fn check_names_a_missing_runtime_and_needs_none_without_code() {
    let folder = Folder::default();
    folder.write("agents/a/agent.md", "Hello");
    let check = async || run_to_end(everthread(["check", folder.arg()]).env("PATH", "/nowhere")).await;
    assert_eq!(check().await.0, 0);
    folder.write("agents/a/tools/work.py", traced_tool("work"));
    let (code, said) = check().await;
    assert!(code == 1 && said.contains("work.py") && said.to_lowercase().contains("python"), "{said}");
}

#[tokio::test]
async fn dev_reloads_on_save_and_keeps_the_last_good_app_and_the_runs_in_flight() {
    needs!("python3");
    let app = app().with_work().dev().start().await;
    let held = app.script([call("work", json!({ "label": "old", "hold": true }))]);
    let stream = app.stream("held", &held).await;
    app.until_started("old").await;

    app.folder.write("agents/chat/tools/work.py", traced_tool("work").replace("did ", "redid "));
    app.process.printed("Reloaded", 1).await;
    app.folder.write("agents/new/agent.md", "New prompt");
    app.process.printed("/new#agent", 1).await;
    app.folder.write("agents/new/agent.md", "---\nmodle: x\n---\nBroken");
    app.process.printed("still serving", 1).await;

    let (new, work) = (app.script([]), app.script([call("work", json!({ "label": "new" }))]));
    app.using("new").wait("a", &new).await.ok();
    app.wait("b", &work).await.ok();
    app.let_go("old");
    stream.finish().await;
    assert_eq!(new.history()[0], "system: New prompt");
    assert_eq!([held.results(), work.results()].concat(), ["did old", "redid new"]);
}

#[tokio::test]
async fn start_logs_json_and_refuses_what_would_be_unsafe() {
    let app = app().on_sqlite().start().await;
    assert!(app.process.output().lines().all(|line| line.parse::<Value>().is_ok_and(|log| log["level"].is_string())));

    let elsewhere = Folder::default();
    elsewhere.write("agents/a/agent.md", "Hello");
    let port = app.url.rsplit(':').next().unwrap();
    for (args, hint) in [
        (["start", app.folder.arg(), "--port", "0"], "another server is using"),
        (["start", elsewhere.arg(), "--host", "0.0.0.0"], "--no-auth"),
        (["start", elsewhere.arg(), "--host", "127.0.0.1"], &format!("port {port}")),
    ] {
        let (code, said) = run_to_end(everthread(args).env("PORT", port)).await;
        assert!(code == 1 && said.contains(hint), "{said}");
    }
}
