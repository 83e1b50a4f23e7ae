//! The example against a real model: `scripts/test --model-url URL`.

use everthread_testkit::*;

#[tokio::test]
#[ignore = "needs a model: scripts/test --model-url URL"]
async fn a_tool_round_works_over_openai_chat() {
    tool_round_that_survives_a_kill("openai-chat").await;
}

#[tokio::test]
#[ignore = "needs a model: scripts/test --model-url URL"]
async fn a_tool_round_works_over_anthropic() {
    tool_round_that_survives_a_kill("anthropic").await;
}

#[tokio::test]
#[ignore = "needs a model: scripts/test --model-url URL"]
async fn a_tool_round_works_over_openai_responses() {
    tool_round_that_survives_a_kill("openai-responses").await;
}

#[tokio::test]
#[ignore = "needs a model: scripts/test --model-url URL"]
async fn a_checked_object_comes_over_openai_chat() {
    checked_objects("openai-chat").await;
}

#[tokio::test]
#[ignore = "needs a model: scripts/test --model-url URL"]
async fn a_checked_object_comes_over_anthropic() {
    checked_objects("anthropic").await;
}

#[tokio::test]
#[ignore = "needs a model: scripts/test --model-url URL"]
async fn a_checked_object_comes_over_openai_responses() {
    checked_objects("openai-responses").await;
}

/// The support example, on the real model.
fn example_on(api: &str) -> Folder {
    let url = std::env::var("EVERTHREAD_TEST_MODEL_URL").expect("run this through scripts/test --model-url URL");
    let name = std::env::var("EVERTHREAD_TEST_MODEL").unwrap_or_else(|_| "default".into());
    let folder = Folder::example("support");
    let provider = format!("[providers.real]\napi = '{api}'\nbase_url = '{url}'\nextra_body = {{ temperature = 0 }}\n");
    folder.write("everthread.toml", format!("model = 'real/{name}'\n{provider}"));
    folder
}

/// From an agent without tools, and from one that must call its tool to know the answer.
async fn checked_objects(api: &str) {
    let folder = example_on(api);
    folder.write("agents/plain/agent.md", "You read orders.");
    let (_server, client) = folder.serve("dev").await;
    let client = client.bearer(folder.read(".everthread/local-token").trim());
    let properties =
        json!({ "item": { "type": "string" }, "total": { "type": "number" }, "note": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": properties, "required": ["item", "total"] });
    for (agent, text) in [
        ("plain", "I ordered a teapot, for a total of 89."),
        ("support", "Look up order A-1001. Which item is it, and what is its total?"),
    ] {
        let run = client.using(agent).start_run(text, json!({ "output_schema": schema })).await;
        while run.get("wait=30").await.ok()["status"] == "running" {}
        let over = run.rested().await;
        println!("{agent}: {}", over["output"]);
        assert!(over["output"]["item"].as_str().is_some_and(|item| item.to_lowercase().contains("teapot")), "{over}");
        assert_eq!(over["output"]["total"].as_f64(), Some(89.0));
    }
}

async fn tool_round_that_survives_a_kill(api: &str) {
    let folder = example_on(api);
    let (mut server, client) = folder.serve("start").await;

    let body = client.using("support").run_body("What is the status of order A-1001?").to_string();
    let address = format!("{}/threads/real/runs/stream", client.url);
    let curl = tokio::process::Command::new("curl")
        .args(["-sSN", "--noproxy", "*", "-m", "900", &address, "-d", &body])
        .output();
    let frames = String::from_utf8(curl.await.unwrap().stdout).unwrap();
    println!("{frames}");
    let said = client.transcript("real").await;
    assert!(said.iter().any(|line| line.starts_with("Tool: ") && line.contains("teapot")), "{said:#?}");
    assert!(frames.rfind("event: chunk") > frames.rfind("event: tool_result"), "no answer was streamed");

    server.signal(Signal::KILL);
    server.exited().await;
    let (_server, client) = folder.serve("start").await;
    assert_eq!(client.transcript("real").await, said);
    println!("After kill -9 and a restart:\n{}", said.join("\n"));
}
