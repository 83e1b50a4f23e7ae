//! The example's client, which has nothing but Node's own `fetch` and `WebSocket`.

use tokio::process::Command;

use super::*;

#[tokio::test]
async fn a_client_that_follows_appendix_a_gets_its_answer_in_chunks() {
    needs!("python3", "node");
    let folder = Folder::example("support");
    let (_server, client) = folder.serve("start").await;
    let ask = async |token: &str, text: &str| {
        let mut node = Command::new("node");
        node.args(["--experimental-websocket", "--no-warnings", "client.mjs", text]).current_dir(folder.path());
        node.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        run_to_end(node.env("EVERTHREAD_URL", &client.url).env("EVERTHREAD_TOKEN", token)).await
    };
    let token = folder.read(".everthread/local-token");

    let (code, printed) = ask(token.trim(), "Where is my order?").await;
    assert!(code == 0 && printed.matches("I found your order").count() == 1 && printed.contains("teapot"), "{printed}");
    let (code, printed) = ask(token.trim(), "My teapot is broken").await;
    assert!(code == 0 && printed.contains("awaiting_human"), "{printed}");
    let (code, printed) = ask("wrong", "Hello").await;
    assert!(code == 1 && printed.contains("401"), "{printed}");
}
